"""A trained generator on held-out examples: perplexity, recall at 1, and overlap."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from core.corpus.examples import Example
from core.errors import CorpusError
from core.evaluation.overlap import bleu_1, distinct, rouge_l, tokens_of
from core.evaluation.scorers import Scorer
from core.evaluation.scores import Row, percent
from core.generators.base import Generator, Request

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
    """Recall at 1 ranks the true reply against nine from other days, drawn with seed 0.

    A reply's score is log p(reply | context) less log p(reply | no context). A tie is a miss.
    """
    candidates = _candidates(examples)
    blank = [replace(examples[0], context=())]
    bland: dict[int, float] = {}
    hits, surprise = 0, 0.0
    for cases in _batches(chosen, batch):
        new = sorted({n for case in cases for n in candidates[case]} - bland.keys())
        if new:
            blanks = scorer.surprises(blank, [[examples[n] for n in new]])[0].tolist()
            bland |= zip(new, blanks, strict=True)
        replies = [[examples[n] for n in candidates[case]] for case in cases]
        rows = scorer.surprises([examples[case] for case in cases], replies).tolist()
        for case, row in zip(cases, rows, strict=True):
            true, *rivals = (bland[n] - s for n, s in zip(candidates[case], row, strict=True))
            hits += true > max(rivals)
            surprise += row[0]
        advance(len(cases))
    tokens = sum(scorer.length(examples[case]) for case in chosen)
    words = sum(len(tokens_of(examples[case].reply)) + (not examples[case].cut) for case in chosen)
    return {
        "perplexity": round(math.exp(surprise / tokens), 1),
        "word_perplexity": round(math.exp(surprise / words), 1),
        "recall_at_1": percent(hits, len(chosen)),
    }


def written_for(
    generator: Generator, examples: Sequence[Example], batch: int, advance: Advance
) -> list[str]:
    requests = [request_of(example, seed) for seed, example in enumerate(examples)]
    texts = []
    for some in _batches(requests, batch):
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


def _batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))
