"""The listener on disk: one checkpoint with its vocabulary, graphs and character model."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from safetensors.numpy import save

from core.files import replacing
from core.listening.character_model import CharacterModel
from core.networks.checkpoint_header import metadata_for, read_checked

SHIPPED = Path(__file__).parents[1] / "weights" / "listener.safetensors"
KIND, ENGLISH_KIND = "multilingual-listener", "listener"


class EncoderWeights(NamedTuple):
    tokenizer: str
    """As JSON."""
    table: NDArray[np.int8]
    scales: NDArray[np.float32]
    """[pieces, 1]. A piece's vector is its row of the table times this."""
    graph: bytes
    ranks: Mapping[str, int]
    characters: CharacterModel | None = None
    """Training fits it last."""


class ListenerWeights(NamedTuple):
    encoder: EncoderWeights
    graph: bytes
    training: Mapping[str, Any]


def save_weights(path: Path, weights: ListenerWeights) -> None:
    encoder = weights.encoder
    files = {
        "tokenizer": encoder.tokenizer.encode(),
        "encoder": encoder.graph,
        "network": weights.graph,
    }
    tensors: dict[str, NDArray[Any]] = {
        name: np.frombuffer(file, np.uint8) for name, file in files.items()
    }
    tensors |= {"table": encoder.table, "scales": encoder.scales}
    tensors |= encoder.characters._asdict() if encoder.characters else {}
    details = {"ranks": encoder.ranks, "training": weights.training}
    with replacing(path) as scratch:
        scratch.write_bytes(save(tensors, metadata_for(KIND, tensors, details, np.ndarray.tobytes)))


def load_weights(path: Path) -> ListenerWeights | None:
    """None for the English listener of the first release, which `english.py` runs."""
    held, details, kind = read_checked(path, [KIND, ENGLISH_KIND], "np", np.ndarray.tobytes)
    if kind == ENGLISH_KIND:
        return None
    tokenizer, graph = held["tokenizer"].tobytes().decode(), held["encoder"].tobytes()
    parts = [held[name] for name in CharacterModel._fields if name in held]
    characters = CharacterModel(*parts) if parts else None
    encoder = EncoderWeights(
        tokenizer, held["table"], held["scales"], graph, details["ranks"], characters
    )
    return ListenerWeights(encoder, held["network"].tobytes(), details["training"])


def session_of(graph: bytes) -> onnxruntime.InferenceSession:
    """On one thread: each step is too small to share."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    onnxruntime.disable_telemetry_events()
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
