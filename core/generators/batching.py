"""Running a batch so that one request's failure, or a full GPU, does not take the rest with it."""

import logging
import sys
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from core.errors import GeneratorError

_log = logging.getLogger(__name__)

Q = TypeVar("Q")
R = TypeVar("R")

_SUCCESSES_BEFORE_GROWING = 50


class Batcher(Generic[Q, R]):
    """Out of memory halves `size`. It grows back slowly, as the cause may have been a neighbour."""

    def __init__(self, work: Callable[[Sequence[Q]], Sequence[R]], size: int) -> None:
        self._work = work
        self._most = self.size = size
        self._successes = 0

    def run(self, items: Sequence[Q]) -> list[R | Exception]:
        results: list[R | Exception] = []
        while batch := items[len(results) :][: self.size]:
            outcome = self._try(batch)
            if not isinstance(outcome, Exception):
                results += outcome
                self._note_success()
            elif len(batch) == 1:
                results.append(outcome)
            elif isinstance(outcome, OutOfMemory):
                self.size, self._successes = len(batch) // 2, 0
                _log.warning("The generator ran out of memory; batches shrink to %d.", self.size)
            else:
                results += [result for item in batch for result in self.run([item])]
        return results

    def _try(self, batch: Sequence[Q]) -> Sequence[R] | Exception:
        try:
            return self._work(batch)
        except Exception as error:
            if not _is_out_of_memory(error):
                return error
        # Only here, past the handler, has the traceback let go of the batch's tensors.
        if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
            torch.cuda.empty_cache()
        return OutOfMemory(
            "The generator ran out of memory; choose a smaller model, or lower prompt_tokens."
        )

    def _note_success(self) -> None:
        self._successes += 1
        if self._successes >= _SUCCESSES_BEFORE_GROWING:
            self.size, self._successes = min(2 * self.size, self._most), 0


class OutOfMemory(GeneratorError):
    pass


def _is_out_of_memory(error: Exception) -> bool:
    """CUDA, MPS, torch's CPU allocator and ONNX Runtime each have their own words for it."""
    signs = ("out of memory", "allocate memory", "bad_alloc", "alloc_failed")
    said = "" if isinstance(error, GeneratorError) else str(error).lower()
    return isinstance(error, MemoryError) or any(sign in said for sign in signs)
