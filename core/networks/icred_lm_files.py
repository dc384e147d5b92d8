"""Saving and loading what `icred-lm` adds to its base model."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from core.errors import CheckpointError
from core.networks.checkpoint import Checkpoint, halved, load_checkpoint, save_checkpoint
from core.networks.icred_lm import IcredLm
from core.networks.pretrained import load_causal
from core.networks.shapes import IcredShape
from core.text.vocabulary import Vocabulary

KIND = "icred-lm"
SHIPPED = Path(__file__).parents[1] / "weights" / "icred-lm-smollm2-135m.safetensors"


def save_icred_lm(path: Path, model: IcredLm, base: str, training: Mapping[str, Any]) -> None:
    details = {
        "base": base,
        "shape": asdict(model.shape),
        "vocabulary": model.vocabulary.to_json(),
        "rank": model.rank,
        "interlocutors": model.interlocutors,
        "training": training,
    }
    save_checkpoint(path, KIND, Checkpoint(halved(model.adapter()), details))


def base_of(path: Path) -> str:
    return str(load_checkpoint(path, KIND).details["base"])


def load_icred_lm(path: Path, base: str | None = None) -> IcredLm:
    """In float32 on the CPU, with LoRA merged. `base` says where the base model now lies."""
    checkpoint = load_checkpoint(path, KIND)
    details = checkpoint.details
    base = base or details["base"]
    model = IcredLm(
        *load_causal(base, torch.float32),
        IcredShape(**details["shape"]),
        Vocabulary.from_json(details["vocabulary"]),
        details["rank"],
        details["interlocutors"],
    )
    wanted = {name: tensor.shape for name, tensor in model.adapter().items()}
    if wanted != {name: tensor.shape for name, tensor in checkpoint.tensors.items()}:
        raise CheckpointError(
            f"{path} was trained on {details['base']} and does not fit {base}; "
            "give that base, or train an adapter for this one."
        )
    model.load_state_dict(checkpoint.tensors, strict=False)
    model.merge()
    return model.eval()
