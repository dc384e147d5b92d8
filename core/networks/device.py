"""Choosing where a network runs."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from core.errors import ChimeinError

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
    """`auto` takes CUDA or MPS where there is one, else the CPU."""
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available(),
        "cpu": True,
    }
    if name == "auto":
        name = next(kind for kind, found in present.items() if found)
    if not present.get(name):
        usable = ", ".join(kind for kind, found in present.items() if found)
        raise ChimeinError(f"torch finds no '{name}' device here; choose from auto, {usable}.")
    return torch.device(name)


def inference_dtype(device: torch.device) -> torch.dtype:
    """bfloat16 on CUDA, or float16 where the card lacks it. Most CPUs are faster in float32."""
    if device.type == "cpu":
        return torch.float32
    native = device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.bfloat16 if native else torch.float16
