"""Choosing where a network runs."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import torch

from core.errors import ChimeinError

_log = logging.getLogger(__name__)

CORES = torch.get_num_threads()


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    """For this thread's work. torch's threads spin between steps, so small ones want just one."""
    torch.get_num_threads()  # A thread's first use takes the last count set by any thread.
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(CORES)


def pick_device(name: str = "auto") -> torch.device:
    """`auto` takes CUDA or MPS where there is one that works, else the CPU."""
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if name == "auto":
        name = next(kind for kind, found in present.items() if found and not _fault_of(kind))
    if not present.get(name):
        usable = ", ".join(kind for kind, found in present.items() if found)
        raise ChimeinError(f"torch finds no '{name}' device here; choose from auto, {usable}.")
    if fault := _fault_of(name):
        raise ChimeinError(f'{fault} Install a torch that supports it, or set device = "cpu".')
    return torch.device(name)


@cache
def _fault_of(kind: str) -> str | None:
    """torch reports a card as available even if it has no code for it, so each is tried once."""
    if kind == "cpu":
        return None
    try:
        ones = torch.ones(8, 8, device=kind)
        (ones @ ones).sum().item()
    except (RuntimeError, AssertionError) as error:
        fault = f"torch finds a {kind} device, but cannot run on it ({str(error).splitlines()[0]})."
        _log.warning('%s With device = "auto" the CPU is used instead.', fault)
        return fault
    _log.info("Local models run on %s, which passed a trial calculation.", kind)
    return None


def inference_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 on CUDA, or float16 where the card lacks it. Most CPUs are faster in float32."""
    if device.type == "cpu":
        return torch.float32
    native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float16


def batch_size_on(device: torch.device) -> int:
    """On a CPU, a language model's batch would keep the first asker waiting for the last."""
    return 1 if device.type == "cpu" else 16
