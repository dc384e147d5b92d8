"""A set of passages, searchable by meaning and by keyword. It lives in memory only."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.listening.reading import VECTOR_SIZE
from core.passages import Passage
from core.search.encoders import Encoders, are_foreign
from core.search.results import Result
from core.search.terms import terms_in
from core.text.markup import without_markup
from core.text.words import words

Vectors = Mapping[bytes, NDArray[np.float16]]
"""By a digest of the text."""

_KEYWORD_WEIGHT, _TITLE_WEIGHT = 0.2, 0.9
_HALF_SURE_BM25 = 5.0
_FULL_SECTION = 400
_NEARLY_THE_SAME, _AS_A_TASK = (0.7, 1.0), (0.6, 0.92)
"""Cosines with a heading, from none to all. "Clearing the cache" is never quite a question."""
_SATURATION, _LENGTH_WEIGHT = 1.5, 0.75
_TEXTS_AT_ONCE, _TEXTS_THAT_VOTE = 16, 7


class _Row(NamedTuple):
    digests: tuple[bytes, bytes]
    """Of the passage under its heading, and of the heading alone."""
    terms: NDArray[np.int64]
    counts: NDArray[np.float32]
    is_foreign: bool


def as_prose(passage: Passage) -> str:
    return f"{passage.path} {without_markup(passage.text)}".strip()


class SearchIndex:
    """It never changes, so any thread may search it."""

    def __init__(
        self,
        passages: Sequence[Passage],
        encoders: Encoders,
        known: Vectors,
        earlier: "SearchIndex | None" = None,
    ) -> None:
        """Only text that is not `known` is encoded, and only what `earlier` lacks is read."""
        self.passages = passages
        self.words: set[str] = set(earlier.words if earlier else ())
        done = dict(zip(map(id, earlier.passages), earlier._rows, strict=True)) if earlier else {}
        foreign = _foreign_origins([p for p in passages if id(p) not in done], encoders)
        texts: dict[bool, dict[bytes, str]] = {False: {}, True: {}}
        self._rows: list[_Row] = [
            done.get(id(p)) or self._row(p, p.origin in foreign, texts) for p in passages
        ]
        found = dict(known)
        for is_foreign, own in texts.items():
            new = [digest for digest in own if digest not in known]
            # A few at a time, since questions wait for the same threads.
            for some in (new[n : n + _TEXTS_AT_ONCE] for n in range(0, len(new), _TEXTS_AT_ONCE)):
                vectors = encoders.encode([own[digest] for digest in some], is_foreign)
                found.update(zip(some, vectors.astype(np.float16), strict=True))
        self.vectors: Vectors = {d: found[d] for row in self._rows for d in row.digests}
        self.state = hash(frozenset(self.vectors))
        self._wholes, self._titles = (
            np.array([found[row.digests[n]] for row in self._rows], np.float32).reshape(
                -1, VECTOR_SIZE
            )
            for n in (0, 1)
        )
        # In an FAQ, a heading is the question asked another way.
        # It speaks for the passage that follows it, and hardly for later ones.
        self._title_weights = _TITLE_WEIGHT * np.array(
            [1.0 if p.is_opening else 0.8 for p in passages]
        )
        self._terms = np.concatenate([np.zeros(0, np.int64), *(row.terms for row in self._rows)])
        counts = np.concatenate([np.zeros(0, np.float32), *(row.counts for row in self._rows)])
        self._owners = np.arange(len(passages), dtype=np.int32).repeat(
            [len(r.terms) for r in self._rows]
        )
        lengths = (
            np.bincount(self._owners, counts)[self._owners] * len(passages) / max(counts.sum(), 1)
        )
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * lengths)
        self._bm25 = (counts / (counts + damping)).astype(np.float32)

    def search(
        self,
        question: str,
        vector: NDArray[np.float32],
        count: int,
        admits: Callable[[Passage], bool],
    ) -> list[Result[Passage]]:
        """The best `count` that `admits` accepts, best first."""
        total, weight = len(self.passages), 0.0
        matches, covered = np.zeros(total), np.zeros(total)
        for word in (terms := dict.fromkeys(terms_in(question))):
            places = np.flatnonzero(self._terms == hash(word))
            rarity = math.log((total + 1) / (len(places) + 0.5))
            matches[self._owners[places]] += rarity * self._bm25[places]
            covered[self._owners[places]] += rarity
            weight += rarity
        meanings, titles = self._wholes @ vector, self._titles @ vector
        scores = np.maximum(meanings, titles * self._title_weights)
        scores = scores + _KEYWORD_WEIGHT * (keywords := matches / (matches + _HALF_SURE_BM25))
        results: list[Result[Passage]] = []
        for row in np.argsort(-scores):
            if len(results) == count:
                break
            if admits(passage := self.passages[row]):
                signals = {
                    "score": float(scores[row]),
                    "meaning": float(meanings[row]),
                    "keywords": float(keywords[row]),
                    "is_foreign": self._rows[row].is_foreign,
                    "title_meaning": float(titles[row]),
                    "is_its_question": _is_its_question(passage, float(titles[row]), terms),
                    # The share of the question's keywords that it holds, rare ones counting more.
                    "coverage": float(covered[row] / (weight or 1)),
                    # A few words under a heading are near to all that the heading is near to.
                    "size": min(len(passage.section or passage.text) / _FULL_SECTION, 1.0),
                }
                results.append(Result(passage, signals, question))
        return results

    def _row(self, passage: Passage, is_foreign: bool, texts: dict[bool, dict[bytes, str]]) -> _Row:
        whole = as_prose(passage)
        self.words.update(words(whole))
        title = passage.title or whole
        digests = (_digest(whole, is_foreign), _digest(title, is_foreign))
        texts[is_foreign].update(zip(digests, (whole, title), strict=True))
        counts = Counter(map(hash, terms_in(f"{passage.title} {without_markup(passage.text)}")))
        terms = np.array(list(counts), np.int64)
        return _Row(digests, terms, np.array(list(counts.values()), np.float32), is_foreign)


def _foreign_origins(passages: Sequence[Passage], encoders: Encoders) -> set[object]:
    """A whole document is judged, since a passage that is mostly code looks like any language."""
    texts: defaultdict[object, list[str]] = defaultdict(list)
    for passage in passages:
        texts[passage.origin].append(f"{passage.heading} {passage.text}")
    foreign = {
        origin
        for origin, own in texts.items()
        if are_foreign(own[:: max(len(own) // _TEXTS_THAT_VOTE, 1)])
    }
    return foreign if foreign and encoders.multilingual() else set()


def _is_its_question(passage: Passage, nearness: float, terms: Iterable[str]) -> float:
    """From 0 to 1: how nearly the question is the very one that heads the section."""
    asks = passage.heading.endswith(("?", "？"))
    least, whole = _NEARLY_THE_SAME if asks else _AS_A_TASK
    own = set(terms_in(passage.heading))
    # "Next steps" is near to a question only through the heading above it.
    is_borrowed = passage.title.startswith(f"{passage.parent}: ") and own.isdisjoint(terms)
    is_telling = passage.is_opening and (asks or (len(own) > 1 and not is_borrowed))
    return is_telling * min(max(nearness - least, 0) / (whole - least), 1.0)


def _digest(text: str, is_foreign: bool) -> bytes:
    person = b"multilingual" * is_foreign
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16, person=person).digest()
