"""Finding the passage that answers a question, or that none does."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core.knowledge.cross_encoder import CrossEncoder
from core.knowledge.questions import Query
from core.knowledge.search_index import Hit, SearchIndex, as_prose, texts_to_encode
from core.listening.encoder import SentenceEncoder
from core.listening.reading import VECTOR_SIZE
from core.passages import Passage
from core.text.markup import without_markup
from core.text.words import keywords

Vectors = Mapping[bytes, NDArray[np.float16]]
"""By a digest of the text."""
View = tuple[SearchIndex, Callable[[Passage], bool]]
"""An index, and which of its passages the asker may be shown."""

_PASSAGE_TOKENS = 128
_TEXTS_AT_ONCE = 16
_CANDIDATES = 6
# These were tuned on the questions about Debian's FAQ and the demo's manual.
_WORTH_RANKING, _WORTH_CHECKING = 0.4, -1.0
_RANK_WEIGHT, _MEANING_WEIGHT, _CHECK_WEIGHT, _BIAS = 0.3, 10.2, 0.3, -3.6
_LEAST_COVERAGE, _SURE_CHECK = 0.12, 2.0
_OFF_THE_POINT = -6.0


@dataclass(frozen=True)
class Finding:
    passage: Passage
    sureness: float
    """Above zero, it is taken to answer the question."""

    @property
    def answers(self) -> bool:
        return self.sureness > 0


class Finder:
    """Each model is loaded when it is first needed."""

    def __init__(self, encoder: Path | None, reranker: str, checker: str) -> None:
        self._encoder_folder, self._reranker_name, self._checker_name = encoder, reranker, checker

    def load(self) -> None:
        """All of them now, so that a failure comes at the start."""
        _ = self.encoder, self.reranker, self.checker

    @cached_property
    def encoder(self) -> SentenceEncoder:
        return SentenceEncoder(self._encoder_folder, _PASSAGE_TOKENS)

    @cached_property
    def reranker(self) -> CrossEncoder:
        """It orders passages well, but is as pleased by a shared topic as by an answer."""
        return CrossEncoder(self._reranker_name, "reranker")

    @cached_property
    def checker(self) -> CrossEncoder:
        """It was trained to tell whether a text holds the answer to a question."""
        return CrossEncoder(self._checker_name, "checker")

    def index(self, passages: Sequence[Passage], known: Vectors) -> tuple[SearchIndex, Vectors]:
        """Only new text is encoded. The vectors returned are those of these passages alone."""
        texts = texts_to_encode(passages)
        digests = [
            hashlib.blake2b(t.encode(errors="replace"), digest_size=16).digest() for t in texts
        ]
        new = {d: text for d, text in zip(digests, texts, strict=True) if d not in known}
        # A few at a time, since the listener's messages wait for the same threads.
        wanted, step = list(new.values()), _TEXTS_AT_ONCE
        runs = (self.encoder.encode(wanted[n : n + step]) for n in range(0, len(wanted), step))
        encoded = [vector for run in runs for vector in run.astype(np.float16)]
        vectors = {d: known[d] for d in digests if d in known} | dict(
            zip(new, encoded, strict=True)
        )
        matrix = np.array([vectors[digest] for digest in digests], np.float32).reshape(
            -1, VECTOR_SIZE
        )
        return SearchIndex(passages, matrix), vectors

    def search(self, query: Query, views: Sequence[View]) -> list[Hit]:
        """By meaning and by keyword, best first."""
        (vector,) = self.encoder.encode([query.text])
        hits = [
            hit
            for index, admits in views
            for hit in index.search(query.text, vector, 4 * _CANDIDATES, admits)
        ]
        if query.required:
            hits = [h for h in hits if not query.required.isdisjoint(keywords(as_prose(h.passage)))]
        return sorted(hits, key=lambda hit: -hit.score)[:_CANDIDATES]

    def find(self, queries: Sequence[Query], views: Sequence[View]) -> Finding | None:
        """The first query's answer that passes the check, or else the nearest miss."""
        findings = []
        for query in queries if any(index.passages for index, _ in views) else ():
            findings += self._judged(query.text, self.search(query, views))
            if any(finding.answers for finding in findings):
                break
        return max(findings, key=lambda finding: finding.sureness, default=None)

    def is_to_the_point(self, queries: Sequence[Query], passage: Passage, wording: str) -> bool:
        """A model that obeys a planted order uses the source's words, but not on the question."""
        texts = [without_markup(wording), without_markup(passage.text)]
        scores = (self.reranker.scores(query.text, texts) for query in queries)
        return any(ours > max(_OFF_THE_POINT, theirs - 5) for ours, theirs in scores)

    def _judged(self, question: str, hits: Sequence[Hit]) -> list[Finding]:
        """Each model reads only what the cheaper one before it leaves in the running."""
        if not (hits := [hit for hit in hits if hit.score >= _WORTH_RANKING]):
            return []
        ranks = self.reranker.scores(question, [as_prose(hit.passage) for hit in hits])
        sureness, best = max(
            (
                (_RANK_WEIGHT * rank + _MEANING_WEIGHT * hit.meaning + _BIAS, hit)
                for hit, rank in zip(hits, ranks, strict=True)
            ),
            key=lambda pair: pair[0],
        )
        if sureness > _WORTH_CHECKING:
            (check,) = self.checker.scores(question, [as_prose(best.passage)])
            sureness += _CHECK_WEIGHT * check
            # A product's name alone makes every question seem near to every page about it.
            if best.coverage < _LEAST_COVERAGE and check < _SURE_CHECK:
                sureness = min(sureness, 0)
        return [Finding(best.passage, sureness)]
