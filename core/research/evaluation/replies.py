"""A trained generator on held-out examples: perplexity, recall at 1, and overlap."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from core.errors import CorpusError
from core.generators.base import Generator
from core.prompts.request import Request
from core.research.corpus.examples import Example
from core.research.evaluation.overlap import bleu_1, distinct, rouge_l, tokens_of
from core.research.evaluation.scorers import Scorer
from core.research.evaluation.scores import Row, percent

T = TypeVar("T")
Advance = Callable[[int], None]

FIXED_SENTENCE = "i don't know, you can try to use the ubuntu live cd and see if it is a problem."
"""Made of common words, to show how much overlap is had for nothing."""

_RIVALS = 9


def sample_of(examples: Sequence[Example], size: int | None) -> list[int]:
    """The same size picks the same examples for every model."""
    return sorted(random.Random(0).sample(range(len(examples)), min(size or 10**9, len(examples))))


def likelihood_row(
    scorer: Scorer, examples: Sequence[Example], chosen: Sequence[int], batch: int, advance: Advance
) -> Row:
    surprises, hits = rank_each(scorer, examples, chosen, batch, advance)
    tokens = sum(scorer.length(examples[case]) for case in chosen)
    words = sum(words_in(examples[case]) for case in chosen)
    return {
        "perplexity": round(math.exp(sum(surprises) / tokens), 1),
        "word_perplexity": round(math.exp(sum(surprises) / words), 1),
        "recall_at_1": percent(sum(hits), len(chosen)),
    }


def words_in(example: Example) -> int:
    """Marks of punctuation count, and so does the reply's end."""
    return len(tokens_of(example.reply)) + (not example.cut)


def rank_each(
    scorer: Scorer, examples: Sequence[Example], chosen: Sequence[int], batch: int, advance: Advance
) -> tuple[list[float], list[bool]]:
    """Each true reply's surprise, and whether it beats nine from other days, drawn with seed 0.

    A reply's score is log p(reply | context) less log p(reply | no context). A tie is a miss.
    """
    candidates = _candidates(examples)
    blank = [replace(examples[0], context=(), people=())]
    bland: dict[int, float] = {}
    surprises, hits = [], []
    for cases in batches_of(chosen, batch):
        new = sorted({n for case in cases for n in candidates[case]} - bland.keys())
        if new:
            blanks = scorer.surprises(blank, [[examples[n] for n in new]])[0].tolist()
            bland |= zip(new, blanks, strict=True)
        replies = [[examples[n] for n in candidates[case]] for case in cases]
        rows = scorer.surprises([examples[case] for case in cases], replies).tolist()
        for case, row in zip(cases, rows, strict=True):
            true, *rivals = (bland[n] - s for n, s in zip(candidates[case], row, strict=True))
            hits.append(true > max(rivals))
            surprises.append(row[0])
        advance(len(cases))
    return surprises, hits


def written_for(
    generator: Generator, examples: Sequence[Example], batch: int, advance: Advance
) -> list[str]:
    requests = [request_of(example, seed) for seed, example in enumerate(examples)]
    texts = []
    for some in batches_of(requests, batch):
        texts += [written.text for written in generator.generate(some)]
        advance(len(some))
    return texts


def overlap_row(texts: Sequence[str], examples: Sequence[Example]) -> Row:
    written, real = list(map(tokens_of, texts)), [tokens_of(e.reply) for e in examples]
    return {
        "bleu_1": round(bleu_1(written, real), 1),
        "rouge_l": round(rouge_l(written, real), 1),
        "distinct_2": round(distinct(written, 2), 1),
    }


def request_of(example: Example, seed: int) -> Request:
    focus = max(n for n, turn in enumerate(example.context) if turn.speaker == example.addressee)
    return Request(example.context, example.speaker, example.addressee, focus, seed=seed)


def _candidates(examples: Sequence[Example]) -> list[list[int]]:
    """For each example, itself and then its rivals."""
    days = {example.day for example in examples}
    others = {day: [n for n, e in enumerate(examples) if e.day != day] for day in days}
    if min(map(len, others.values()), default=0) < _RIVALS:
        raise CorpusError(
            "Ranking needs nine replies from other days for each example; give logs of more days."
        )
    lots = random.Random(0)
    return [[n, *lots.sample(others[e.day], _RIVALS)] for n, e in enumerate(examples)]


def batches_of(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
