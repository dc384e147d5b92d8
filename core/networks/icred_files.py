"""Saving and loading a trained ICRED with its vocabulary."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from core.errors import CheckpointError
from core.networks.checkpoint import Checkpoint, halved, load_checkpoint, save_checkpoint
from core.networks.icred import Icred, IcredShape
from core.text.vocabulary import Vocabulary

KIND = "icred"
SHIPPED = Path(__file__).parents[1] / "weights" / "icred-small.safetensors"


def save_icred(
    path: Path, model: Icred, vocabulary: Vocabulary, training: Mapping[str, Any]
) -> None:
    details = {
        "shape": asdict(model.shape),
        "vocabulary": vocabulary.to_json(),
        "training": training,
    }
    save_checkpoint(path, KIND, Checkpoint(halved(model.state_dict()), details))


def load_icred(path: Path) -> tuple[Icred, Vocabulary]:
    """The model comes on the CPU, in float32, ready for inference."""
    checkpoint = load_checkpoint(path, KIND)
    try:
        model = Icred(IcredShape(**checkpoint.details["shape"]))
        model.load_state_dict(checkpoint.tensors)
    except (KeyError, TypeError, RuntimeError) as error:
        raise CheckpointError(f"{path} does not fit the ICRED network; train it again.") from error
    return model.eval(), Vocabulary.from_json(checkpoint.details["vocabulary"])
