"""Telling a full memory from a generator's other faults, and freeing the GPU after it."""

import sys
from collections.abc import Sequence

from core.errors import GeneratorError, OutOfMemory
from core.generators.base import Generator, Written
from core.prompts.request import Request


def generate_within_memory(generator: Generator, requests: Sequence[Request]) -> list[Written]:
    """Raises `OutOfMemory`, whichever library ran out."""
    try:
        return generator.generate(requests)
    except Exception as error:
        if not _is_out_of_memory(error):
            raise
    # Only here, past the handler, has the traceback let go of the batch's tensors.
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.empty_cache()
    raise OutOfMemory(
        "The generator ran out of memory; choose a smaller model, or lower prompt_tokens."
    )


def _is_out_of_memory(error: Exception) -> bool:
    """CUDA, MPS, torch's CPU allocator and ONNX Runtime each have their own words for it."""
    signs = ("out of memory", "allocate memory", "bad_alloc", "alloc_failed")
    said = "" if isinstance(error, GeneratorError) else str(error).lower()
    return isinstance(error, MemoryError) or any(sign in said for sign in signs)
