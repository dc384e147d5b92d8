"""What makes a safetensors file a checkpoint: its kind, details and digest. It needs no torch."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from safetensors import SafetensorError, safe_open

from core.errors import CheckpointError

FORMAT = 1

BytesOf = Callable[[Any], bytes]


def metadata_for(
    kind: str, tensors: Mapping[str, Any], details: Mapping[str, Any], bytes_of: BytesOf
) -> dict[str, str]:
    written = json.dumps(details, sort_keys=True, ensure_ascii=False)
    # One key, because safetensors writes several in an order that varies from run to run.
    header = {"format": FORMAT, "kind": kind, "sha256": _digest(tensors, written, bytes_of)}
    return {"chimein": f"{json.dumps(header)}\n{written}"}


def read_checked(
    path: Path, kinds: Sequence[str], framework: str, bytes_of: BytesOf
) -> tuple[dict[str, Any], dict[str, Any], str]:
    """The tensors, the details and the kind."""
    if not path.is_file():
        raise CheckpointError(f"There are no weights at {path}; check the path.")
    damaged = f"{path} is damaged or is not a Chimein checkpoint; copy or train it again."
    try:
        with safe_open(path, framework=framework) as file:
            first_line, details = (file.metadata() or {})["chimein"].split("\n", 1)
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        header = json.loads(first_line)
    except (SafetensorError, OSError, KeyError, TypeError, ValueError) as error:
        raise CheckpointError(damaged) from error
    if header.get("format", 0) > FORMAT:
        raise CheckpointError(f"{path} was written by a newer Chimein; upgrade to use it.")
    if header.get("sha256") != _digest(tensors, details, bytes_of):
        raise CheckpointError(damaged)
    if (kind := header["kind"]) not in kinds:
        wanted = " or ".join(f"'{name}'" for name in kinds)
        raise CheckpointError(f"{path} holds '{kind}'; give a file of {wanted} weights.")
    return tensors, json.loads(details), kind


def _digest(tensors: Mapping[str, Any], details: str, bytes_of: BytesOf) -> str:
    digest = hashlib.sha256(details.encode())
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(bytes_of(tensors[name]))
    return digest.hexdigest()
