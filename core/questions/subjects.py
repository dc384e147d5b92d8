"""Grouping questions by what they mean, which tells a maintainer what to document."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_ALIKE = 0.43
_ROOMS_OWN_SHARE, _A_ROOMFUL = 0.7, 15
"""All of a room's questions are about its product, so what they all share counts for less."""
_GOOD_NAME, _FOR_EACH_HUNDRED = 90, 0.1
"""In characters. A longer question counts for less as a subject's name."""


class Grouped(NamedTuple):
    """Questions are given by their places."""

    subjects: list[list[int]]
    """Largest first. Each has two questions or more, and opens with the one that names it."""
    rest: list[int]


def grouped(texts: Sequence[str], meanings: Sequence[NDArray[np.float32]]) -> Grouped:
    if not texts:
        return Grouped([], [])
    vectors = np.array(meanings, np.float32)
    vectors -= _ROOMS_OWN_SHARE * min(len(texts) / _A_ROOMFUL, 1) ** 2 * vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-6)
    likeness = vectors @ vectors.T
    near = np.where(likeness >= _ALIKE, likeness, 0)
    clumsiness = np.array([_clumsiness(text) for text in texts])
    subjects, is_left = [], np.ones(len(texts), bool)
    while len(own := np.flatnonzero(near[near.sum(axis=1).argmax()])) > 1:
        fitness = likeness[np.ix_(own, own)].mean(axis=1) - clumsiness[own]
        subjects.append(own[np.argsort(-fitness, kind="stable")].tolist())
        near[own], near[:, own], is_left[own] = 0, 0, False
    return Grouped(sorted(subjects, key=len, reverse=True), np.flatnonzero(is_left).tolist())


def _clumsiness(text: str) -> float:
    return _FOR_EACH_HUNDRED * (max(len(text) - _GOOD_NAME, 0) / 100 + ("?" not in text))
