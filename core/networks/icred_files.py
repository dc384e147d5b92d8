"""Saving and loading a trained ICRED with its vocabulary."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from core.networks.checkpoint import Checkpoint, halved, load_network, save_checkpoint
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
    model, details = load_network(path, KIND, lambda shape: Icred(IcredShape(**shape)))
    return model, Vocabulary.from_json(details["vocabulary"])
