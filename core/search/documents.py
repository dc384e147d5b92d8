"""Searching documents, pins and saved answers, by meaning and by keyword."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from core.evidence import Post
from core.passages import Passage
from core.search.close_reading import compared, quoted_share
from core.search.document_index import SearchIndex, Vectors, as_prose
from core.search.encoders import Encoders, is_foreign
from core.search.excerpts import platforms_in
from core.search.query import Query
from core.search.results import Result
from core.search.typos import with_typos_mended
from core.text.words import keywords

OpenIndex = tuple[SearchIndex, Callable[[Passage], bool]]
"""An index, and which of its passages the asker may be shown."""

_MOST_SECTIONS = 20
_PLATFORM_WEIGHT, _OVERLAP_WEIGHT = 0.2, 0.6


class DocumentSearch:
    def __init__(self, encoder_folder: Path | None) -> None:
        self.encoders = Encoders(encoder_folder)

    def index(
        self, passages: Sequence[Passage], known: Vectors, earlier: SearchIndex | None = None
    ) -> tuple[SearchIndex, Vectors]:
        """Only new text is encoded. The vectors returned are those of these passages alone."""
        index = SearchIndex(passages, self.encoders, known, earlier)
        return index, index.vectors

    def search(self, query: Query, indexes: Sequence[OpenIndex]) -> list[Result[Passage]]:
        """For the whole query and for each of its parts, the best passage of the best sections."""
        if not query.text or not any(index.passages for index, _ in indexes):
            return []
        if not (foreign := is_foreign(query.text)):
            query = self._with_typos_mended(query, indexes)
        # One sentence of several is a poorer guide than the whole, unless there are two questions.
        lesser = query.parts if len(query.parts) == 1 else ()
        return [
            replace(result, signals={**result.signals, "is_for_a_part": text in lesser})
            for text in dict.fromkeys((query.text, *query.parts))
            for result in self._search(text, foreign, query.added, indexes)
        ]

    def _search(
        self, text: str, foreign: bool, added: frozenset[str], indexes: Sequence[OpenIndex]
    ) -> list[Result[Passage]]:
        (vector,) = self.encoders.encode([text], foreign)
        results = [
            result
            for index, admits in indexes
            for result in index.search(text, vector, 3 * _MOST_SECTIONS, admits)
        ]
        results = _for_platform(results, platforms_in(text))
        if added:
            results = [r for r in results if not added.isdisjoint(keywords(as_prose(r.found)))]
        best: dict[object, Result[Passage]] = {}
        for result in sorted(results, key=lambda result: -result.score):
            best.setdefault(result.found.section_key, result)
        kept = self._read_again(text, foreign, list(best.values())[:_MOST_SECTIONS])
        return [_with_its_parent(result, kept) for result in kept]

    def _read_again(
        self, text: str, foreign: bool, results: Sequence[Result[Passage]]
    ) -> list[Result[Passage]]:
        """If any is in another language, all are read by the encoder that knows it."""
        foreign = foreign or any(result.signals["is_foreign"] for result in results)
        prose, found = [as_prose(result.found) for result in results], []
        origins = (result.found.origin for result in results)
        lasting = {t for t, at in zip(prose, origins, strict=True) if not isinstance(at, Post)}
        comparison = compared(text, prose, self.encoders, foreign, lasting)
        for place, result in enumerate(results):
            own, overlap = result.signals, comparison.overlap(comparison.matches[place])
            meaning = float(comparison.meanings[place])
            signals = {
                "score": own["score"] + meaning - own["meaning"] + _OVERLAP_WEIGHT * overlap,
                "meaning": meaning,
                "overlap": overlap,
                "quoted": quoted_share(text, prose[place]),
                "is_foreign": foreign,
            }
            found.append(replace(result, signals={**own, **signals}))
        return found

    def _with_typos_mended(self, query: Query, indexes: Sequence[OpenIndex]) -> Query:
        largest = max((index for index, _ in indexes), key=lambda index: len(index.passages))

        def is_a_word(word: str) -> bool:
            is_known = self.encoders.english.rank(word) is not None
            return is_known or any(word in index.words for index, _ in indexes)

        text, *parts = (
            with_typos_mended(each, largest.words, is_a_word) for each in (query.text, *query.parts)
        )
        return replace(query, text=text, parts=tuple(parts))


def _for_platform(results: list[Result[Passage]], asked: set[int]) -> list[Result[Passage]]:
    """Where headings tell platforms apart, the asker's counts for a section, others against."""
    owns = [platforms_in(result.found.heading) for result in results]
    if not asked or len({frozenset(own) for own in owns if own}) < 2:
        return results
    found = []
    for result, own in zip(results, owns, strict=True):
        bonus = 0.0 if not own else _PLATFORM_WEIGHT if own & asked else -_PLATFORM_WEIGHT
        signals = {**result.signals, "score": result.score + bonus, "suits_platform": bonus}
        found.append(replace(result, signals=signals))
    return found


def _with_its_parent(result: Result[Passage], others: Sequence[Result[Passage]]) -> Result[Passage]:
    """A section called "On Windows" has its subject in the section above it."""
    own = result.found
    for other in others if result.signals.get("suits_platform", 0) > 0 else ():
        if (other.found.origin, other.found.heading) == (own.origin, own.parent):
            best = {n: max(value, other.signals.get(n, 0)) for n, value in result.signals.items()}
            best["score"] = max(result.score, other.score + _PLATFORM_WEIGHT)
            return replace(result, signals=best)
    return result
