"""Which model suits this machine."""

from contextlib import suppress
from pathlib import Path

import psutil

GB_FOR_THE_DEFAULT = 5.5
_GB_FOR_A_LARGE_MODEL = 20
_CONTAINERS_LIMIT = Path("/sys/fs/cgroup/memory.max")


def memory_gb() -> float:
    """In a container, as much as it may use."""
    sizes = [psutil.virtual_memory().total]
    with suppress(OSError, ValueError):
        sizes.append(int(_CONTAINERS_LIMIT.read_text(encoding="ascii")))
    return float(min(sizes)) / 1e9


def too_small(memory: float) -> str:
    return (
        f"With {memory:.1f} GB of memory this machine is too small for the default model, which "
        f"needs {GB_FOR_THE_DEFAULT} GB. The bot runs with no model, and shows what its search "
        "finds. For written answers, use --generator endpoint."
    )


def advice(memory: float, gpu_gb: float) -> str:
    if gpu_gb >= _GB_FOR_A_LARGE_MODEL:
        return (
            "This GPU has room for a chat model of seven billion weights, which would answer from "
            "the documents too; name one as model in [instruct]. For tools, images and the best "
            "answers, serve a model with Ollama or vLLM."
        )
    if max(memory, gpu_gb) < GB_FOR_THE_DEFAULT:
        return too_small(memory)
    return "The default model suits this machine. An endpoint gives longer and better answers."


def gpu_gb() -> float:
    import torch

    has_one = torch.cuda.is_available()
    return torch.cuda.get_device_properties(0).total_memory / 1e9 if has_one else 0.0


def advice_for_this_machine() -> str:
    return advice(memory_gb(), gpu_gb())
