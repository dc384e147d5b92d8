"""Scores of written replies against real ones, as pycocoevalcap defines them. All in percent."""

import math
import re
import statistics
from collections import Counter
from collections.abc import Sequence

Tokens = Sequence[str]

_TOKEN = re.compile(r"\w+(?:'\w+)?|[^\w\s]")
_RECALL_WEIGHT = 1.2


def tokens_of(text: str) -> list[str]:
    return _TOKEN.findall(text.casefold())


def bleu_1(written: Sequence[Tokens], real: Sequence[Tokens]) -> float:
    """Over the whole set: clipped unigram precision, with the penalty for brevity."""
    matched = sum(matches(*pair) for pair in zip(written, real, strict=True))
    return bleu_of_counts(matched, sum(map(len, written)), sum(map(len, real)))


def matches(ours: Tokens, theirs: Tokens) -> int:
    return (Counter(ours) & Counter(theirs)).total()


def bleu_of_counts(matched: float, length: float, real_length: float) -> float:
    return 100 * matched / length * math.exp(min(1 - real_length / length, 0)) if length else 0.0


def rouge_l(written: Sequence[Tokens], real: Sequence[Tokens]) -> float:
    """The mean F-score of each pair's longest common subsequence."""
    weight = _RECALL_WEIGHT**2
    return 100 * statistics.fmean(
        (1 + weight) * _common_length(ours, theirs) / (len(ours) + weight * len(theirs) or 1)
        for ours, theirs in zip(written, real, strict=True)
    )


def distinct(written: Sequence[Tokens], size: int) -> float:
    """The share of all runs of `size` tokens that differ (Li et al., 2016)."""
    runs = [tuple(r[start : start + size]) for r in written for start in range(len(r) - size + 1)]
    return 100 * len(set(runs)) / len(runs) if runs else 0.0


def _common_length(one: Tokens, other: Tokens) -> int:
    above = [0] * (len(other) + 1)
    for token in one:
        row = [0]
        for column, candidate in enumerate(other):
            row.append(above[column] + 1 if token == candidate else max(above[column + 1], row[-1]))
        above = row
    return above[-1]
