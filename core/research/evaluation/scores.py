"""Counting right and wrong, and the tables that show it."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")

Row = dict[str, Any]


@dataclass(frozen=True)
class Table:
    key: str
    title: str
    rows: list[Row]


def percent(part: float, whole: float) -> float:
    return round(100 * part / whole, 1) if whole else 0.0


def overlap(predicted: Set[T], right: Set[T]) -> Row:
    hits = len(predicted & right)
    return {
        "precision": percent(hits, len(predicted)),
        "recall": percent(hits, len(right)),
        "f1": percent(2 * hits, len(predicted) + len(right)),
    }


def calibration_error(claims: Sequence[tuple[float, bool]]) -> float:
    """How far stated chances lie from how often they come true, in points, over ten bands."""
    chances, truths = np.array(claims, float).reshape(-1, 2).T
    bands = np.minimum((chances * 10).astype(int), 9)
    return percent(float(np.abs(np.bincount(bands, chances - truths)).sum()), len(claims))
