"""Each local generator on a GPU, held against itself in float32 on the CPU."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from core.batching import Batcher
from core.generators.base import Generator, Written
from core.generators.drafting import window_for
from core.generators.icred import IcredGenerator
from core.generators.icred_lm import IcredLmGenerator
from core.generators.instruct import InstructGenerator
from core.generators.options import GeneratorName, IcredLmOptions, IcredOptions, InstructOptions
from core.generators.out_of_memory import generate_within_memory
from core.networks.likelihood import surprises
from core.networks.pretrained import plain_tokens
from core.prompts.request import Request
from core.research.corpus.examples import Example
from core.research.corpus.splits import Split
from core.research.evaluation.random_bases import LIKE_SMOLLM2_135M, write_random_base
from core.research.evaluation.scenes import load_scenes
from core.research.evaluation.scorers import IcredLmScorer, IcredScorer
from core.research.evaluation.scores import Row

Maker = Callable[[str, torch.dtype], Generator]

TOLERANCE_PERCENT = 3.0
"""bfloat16 keeps under three digits. A wrong mask or kernel is off by far more."""

_CASES = 4
_REPLY = "it depends on which one you have, so check the label first"


def makers(folder: Path) -> dict[GeneratorName, Maker]:
    base = write_random_base(folder, LIKE_SMOLLM2_135M)
    chat = InstructOptions(base, prompt_tokens=512, reply_tokens=32)
    return {
        GeneratorName.ICRED: lambda *place: IcredGenerator(IcredOptions(), *place),
        GeneratorName.ICRED_LM: lambda *place: IcredLmGenerator(IcredLmOptions(base=base), *place),
        GeneratorName.INSTRUCT: lambda *place: InstructGenerator(chat, *place),
    }


def check(make: Maker, device: str, dtype: torch.dtype, batch_sizes: Sequence[int]) -> Row:
    """The largest error in -log p of a reply, and the replies a second at each batch size."""
    requests = [scene.request(None) for scene in load_scenes(Split.DEV)]
    cases = requests[:: len(requests) // _CASES][:_CASES]
    # The CPU takes them one at a time, so that padding is checked too.
    reference = make("cpu", torch.float32)
    expected = torch.cat([_surprises(reference, [case]) for case in cases])
    generator = make(device, dtype)
    error = 100 * float((_surprises(generator, cases) / expected - 1).abs().max())
    row: Row = {"error_percent": round(error, 2), "agrees": error <= TOLERANCE_PERCENT}
    generator.generate(requests[:1])
    for size in batch_sizes:
        started = time.perf_counter()
        asyncio.run(_write_all(generator, list(_cycle(requests, size))))
        row[f"replies_a_second_at_{size}"] = round(size / (time.perf_counter() - started), 1)
    return row


async def _write_all(generator: Any, requests: Sequence[Request]) -> None:
    """As one batch, or in smaller ones if memory runs out."""

    async def work(batch: Sequence[Request]) -> list[Written]:
        return generate_within_memory(generator, batch)

    await asyncio.gather(*map(Batcher(work, len(requests)).submit, requests))


@torch.inference_mode()
def _surprises(generator: Any, requests: Sequence[Request]) -> Tensor:
    if isinstance(generator, InstructGenerator):
        embed, device = generator.model.get_input_embeddings(), generator.device
        ids = [
            torch.tensor(generator.tokens_of(generator.chat(r)), device=device) for r in requests
        ]
        replies = [[plain_tokens(generator.tokenizer, _REPLY)]] * len(ids)
        return surprises(generator.model, list(map(embed, ids)), replies).cpu()
    is_small = isinstance(generator, IcredGenerator)
    words = generator.vocabulary if is_small else generator.model.vocabulary
    scorer = IcredScorer(generator.model, words) if is_small else IcredLmScorer(generator.model)
    cases = [
        Example("", tuple(window_for(r, words)), r.speaker, r.addressee, _REPLY, False, False)
        for r in requests
    ]
    return scorer.surprises(cases, [[case] for case in cases]).cpu()


def _cycle(requests: Sequence[Request], count: int) -> Iterator[Request]:
    return (replace(requests[n % len(requests)], seed=n) for n in range(count))
