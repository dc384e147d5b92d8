"""Weights on disk: one safetensors file that also holds whatever is needed to use them."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor

from core.errors import CheckpointError
from core.files import replacing

FORMAT = 1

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
    details = json.dumps(checkpoint.details, sort_keys=True, ensure_ascii=False)
    # One key, because safetensors writes several in an order that varies from run to run.
    header = {"format": FORMAT, "kind": kind, "sha256": _digest(tensors, details)}
    metadata = {"chimein": f"{json.dumps(header)}\n{details}"}
    with replacing(path) as scratch:
        scratch.write_bytes(save(tensors, metadata))


def load_checkpoint(path: Path, *kinds: str) -> Checkpoint:
    if not path.is_file():
        raise CheckpointError(f"There are no weights at {path}; check the path.")
    damaged = f"{path} is damaged or is not a Chimein checkpoint; copy or train it again."
    try:
        with safe_open(path, framework="pt") as file:
            first_line, details = (file.metadata() or {})["chimein"].split("\n", 1)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        header = json.loads(first_line)
    except (SafetensorError, OSError, KeyError, ValueError) as error:
        raise CheckpointError(damaged) from error
    if header.get("format", 0) > FORMAT:
        raise CheckpointError(f"{path} was written by a newer Chimein; upgrade to use it.")
    if header.get("sha256") != _digest(tensors, details):
        raise CheckpointError(damaged)
    if (kind := header["kind"]) not in kinds:
        wanted = " or ".join(f"'{name}'" for name in kinds)
        raise CheckpointError(f"{path} holds '{kind}'; give a file of {wanted} weights.")
    return Checkpoint(tensors, json.loads(details), kind)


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


def _digest(tensors: Mapping[str, Tensor], details: str) -> str:
    digest = hashlib.sha256(details.encode())
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].reshape(-1).view(torch.uint8).numpy().tobytes())
    return digest.hexdigest()
