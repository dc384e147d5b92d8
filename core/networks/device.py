"""Choosing where a network runs."""

import torch

from core.errors import ChimeinError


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
