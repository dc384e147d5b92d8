"""A local chat model's speed as the bot runs it, beside plain transformers."""

import math
import statistics
import sys
import time
from collections.abc import Callable, Sequence

import torch

from core.generators.instruct import InstructGenerator
from core.networks.likelihood import surprises
from core.networks.pretrained import plain_tokens
from core.prompts.request import Request
from core.research.evaluation.scenes import Scene
from core.research.evaluation.scores import Row

Timing = tuple[float, int]
"""Seconds, and the tokens written."""


def time_as_served(
    generator: InstructGenerator, requests: Sequence[Request], advance: Callable[[], None]
) -> list[Timing]:
    generator.generate(requests[:1])
    timings = []
    for request in requests:
        started = time.perf_counter()
        (written,) = generator.generate([request])
        seconds = time.perf_counter() - started
        timings.append((seconds, len(plain_tokens(generator.tokenizer, written.text)) + 1))
        advance()
    return timings


@torch.inference_mode()
def time_plain_generate(
    generator: InstructGenerator,
    requests: Sequence[Request],
    lengths: Sequence[int],
    advance: Callable[[], None],
) -> list[Timing]:
    """The same prompts, and replies held to the same lengths."""

    def timed(request: Request, length: int) -> Timing:
        ids = torch.tensor([generator.tokens_of(generator.chat(request))], device=generator.device)
        started = time.perf_counter()
        generator.model.generate(ids, min_new_tokens=length, max_new_tokens=length, do_sample=False)
        return time.perf_counter() - started, length

    timed(requests[0], 1)
    timings = []
    for request, length in zip(requests, lengths, strict=True):
        timings.append(timed(request, length))
        advance()
    return timings


@torch.inference_mode()
def perplexity_on(generator: InstructGenerator, scenes: Sequence[Scene]) -> float:
    """Per token of the scenes' own talk, read as plain text."""
    surprise, count = 0.0, 0
    for scene in scenes:
        text = "\n".join(f"{message.author.name}: {message.text}" for message in scene.messages)
        first, *rest = plain_tokens(generator.tokenizer, text)
        start = generator.model.get_input_embeddings()(
            torch.tensor([first], device=generator.device)
        )
        surprise += float(surprises(generator.model, [start], [[rest]]))
        count += len(rest)
    return math.exp(surprise / count)


def speed_row(timings: Sequence[Timing]) -> Row:
    """Memory is the process's peak so far, so the smaller model must be measured first."""
    return {
        "median_seconds": round(statistics.median(seconds for seconds, _ in timings), 2),
        "slowest_seconds": round(max(seconds for seconds, _ in timings), 2),
        "peak_gb": _peak_gb(),
    }


def _peak_gb() -> float | None:
    if sys.platform == "win32":  # It has no `resource`.
        return None
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return round(peak * (1 if sys.platform == "darwin" else 1024) / 1e9, 2)
