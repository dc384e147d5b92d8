"""Cells of the tables: a measure with its interval, and a claim with its verdict."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from core.research.evaluation.scores import Row
from core.research.papers.results import Result
from core.research.papers.tallies import Estimate, estimates

Results = Mapping[str, Result]

_LOWER_IS_BETTER = ("perplexity",)
_DECIMALS = {"bleu_1": 2, "rouge_l": 2, "nouns": 2}


@dataclass(frozen=True)
class Figure:
    """For people it is written `10.4 ±0.3`, with half the width of the interval."""

    value: float
    low: float
    high: float
    decimals: int
    verdict: str | None = None

    def __str__(self) -> str:
        sign = "+" if self.verdict else ""
        value, margin = self.value, (self.high - self.low) / 2
        return (
            f"{value:{sign}.{self.decimals}f} ±{margin:.{self.decimals}f} {self.verdict or ''}"
        ).strip()


def measures(result: Result, part: str = "all") -> dict[str, Estimate]:
    found = estimates(result["tallies"][part])
    return {name: estimate for name, estimate in found.items() if math.isfinite(estimate.value)}


def count(result: Result, part: str = "all") -> int:
    return int(sum(result["tallies"][part]["examples"]))


def figures(result: Result, names: Sequence[str], part: str = "all") -> Row:
    """A measure that the system lacks is None."""
    found = measures(result, part)
    whole = {name: result[name] for name in names if name in result}
    return {n: whole.get(n, _figure(n, found[n]) if n in found else None) for n in names}


def gap(better: Mapping[str, Estimate], worse: Mapping[str, Estimate]) -> dict[str, Estimate]:
    return {name: better[name].minus(worse[name]) for name in better if name in worse}


def verdicts(
    difference: Mapping[str, Estimate], names: Sequence[str], noise: Mapping[str, Estimate]
) -> Row:
    """A claim holds or fails only if the difference's interval leaves out zero, and the
    difference is more than the `noise` that another seed made.
    """
    row: Row = dict.fromkeys(names)
    for name in row.keys() & difference.keys():
        estimate = difference[name]
        low, high = estimate.interval
        if low <= 0 <= high or (name in noise and abs(estimate.value) <= abs(noise[name].value)):
            verdict = "unclear"
        else:
            verdict = "holds" if (high < 0) == (name in _LOWER_IS_BETTER) else "fails"
        row[name] = _figure(name, estimate, verdict)
    return row


def _figure(name: str, estimate: Estimate, verdict: str | None = None) -> Figure:
    value, low, high = (round(number, 3) for number in (estimate.value, *estimate.interval))
    return Figure(value, low, high, _DECIMALS.get(name, 1), verdict)
