"""Weights on disk: one safetensors file that also holds whatever is needed to use them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors.torch import save
from torch import Tensor

from core.errors import CheckpointError
from core.files import replacing
from core.networks.checkpoint_header import metadata_for, read_checked

M = TypeVar("M", bound=torch.nn.Module)


@dataclass(frozen=True)
class Checkpoint:
    tensors: Mapping[str, Tensor]
    details: Mapping[str, Any]
    """Anything that JSON can hold: the shape, the vocabulary, how it was trained."""
    kind: str = ""
    """What a loaded file says that it holds."""


def save_checkpoint(path: Path, kind: str, checkpoint: Checkpoint) -> None:
    tensors = {name: t.detach().cpu().contiguous() for name, t in checkpoint.tensors.items()}
    metadata = metadata_for(kind, tensors, checkpoint.details, _bytes_of)
    with replacing(path) as scratch:
        scratch.write_bytes(save(tensors, metadata))


def load_checkpoint(path: Path, *kinds: str) -> Checkpoint:
    return Checkpoint(*read_checked(path, kinds, "pt", _bytes_of))


def load_network(
    path: Path, kinds: Sequence[str], build: Callable[[str, Mapping[str, Any]], M]
) -> tuple[M, Mapping[str, Any]]:
    """The network, made by `build` from its kind and shape, on the CPU and ready for inference."""
    checkpoint = load_checkpoint(path, *kinds)
    try:
        network = build(checkpoint.kind, checkpoint.details["shape"])
        network.load_state_dict(checkpoint.tensors)
    except (KeyError, TypeError, ValueError, RuntimeError) as error:
        raise CheckpointError(
            f"{path} does not fit the {checkpoint.kind} network; train it again."
        ) from error
    return network.eval(), checkpoint.details


def halved(tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """Finished weights are stored in float16, which halves the file."""
    return {name: t.half() if t.is_floating_point() else t for name, t in tensors.items()}


def _bytes_of(tensor: Tensor) -> bytes:
    return tensor.reshape(-1).view(torch.uint8).numpy().tobytes()
