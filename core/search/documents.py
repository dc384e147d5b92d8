"""Searching documents, pins and saved answers, by meaning and by keyword."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from core.listening.encoder import SentenceEncoder
from core.listening.line_encoder import LineEncoder
from core.passages import Passage
from core.search.document_index import SearchIndex, Vectors, as_prose
from core.search.excerpts import platforms_in
from core.search.query import Query
from core.search.results import Result
from core.search.rewording import glossed, with_typos_mended
from core.text.words import keywords

OpenIndex = tuple[SearchIndex, Callable[[Passage], bool]]
"""An index, and which of its passages the asker may be shown."""

_PASSAGE_TOKENS = 128
_MOST_SECTIONS = 20
_PLATFORM_WEIGHT = 0.2


class DocumentSearch:
    def __init__(self, encoder: Path | None) -> None:
        self._encoder_folder = encoder

    @cached_property
    def encoder(self) -> SentenceEncoder:
        """It is loaded when it is first needed."""
        return SentenceEncoder(self._encoder_folder, _PASSAGE_TOKENS)

    def index(
        self, passages: Sequence[Passage], known: Vectors, earlier: SearchIndex | None = None
    ) -> tuple[SearchIndex, Vectors]:
        """Only new text is encoded. The vectors returned are those of these passages alone."""
        index = SearchIndex(passages, self.encoder.encode, known, earlier)
        return index, index.vectors

    def search(
        self, query: Query, indexes: Sequence[OpenIndex], glossing: LineEncoder | None = None
    ) -> list[Result[Passage]]:
        """For the whole query and for each of its parts, the best passage of the best sections.

        `glossing` is the listener's encoder, for a question in another language.
        """
        if not query.text or not any(index.passages for index, _ in indexes):
            return []
        query = self._reworded(query, indexes, glossing)
        # One sentence of several is a poorer guide than the whole, unless there are two questions.
        lesser = query.parts if len(query.parts) == 1 else ()
        return [
            replace(result, signals={**result.signals, "is_for_a_part": text in lesser})
            for text in dict.fromkeys((query.text, *query.parts))
            for result in self._search(text, query.added, indexes)
        ]

    def _search(
        self, text: str, added: frozenset[str], indexes: Sequence[OpenIndex]
    ) -> list[Result[Passage]]:
        (vector,) = self.encoder.encode([text])
        results = [
            _for_platform(result)
            for index, admits in indexes
            for result in index.search(text, vector, 3 * _MOST_SECTIONS, admits)
        ]
        if added:
            results = [r for r in results if not added.isdisjoint(keywords(as_prose(r.found)))]
        best: dict[object, Result[Passage]] = {}
        for result in sorted(results, key=lambda result: -result.score):
            best.setdefault(result.found.section_key, result)
        kept = list(best.values())[:_MOST_SECTIONS]
        return [_with_its_parent(result, kept) for result in kept]

    def _reworded(
        self, query: Query, indexes: Sequence[OpenIndex], glossing: LineEncoder | None
    ) -> Query:
        largest = max((index for index, _ in indexes), key=lambda index: len(index.passages))
        if glossing and query.language != "en" and largest.language == "en":
            return Query(glossed(query.text, largest, glossing))

        def is_a_word(word: str) -> bool:
            return self.encoder.rank(word) is not None or any(word in i.words for i, _ in indexes)

        text, *parts = (
            with_typos_mended(each, largest.words, is_a_word) for each in (query.text, *query.parts)
        )
        return replace(query, text=text, parts=tuple(parts))


def _for_platform(result: Result[Passage]) -> Result[Passage]:
    """A heading that names the asker's platform counts for it, and one for another against it."""
    asked, own = platforms_in(result.asked), platforms_in(result.found.title)
    if not (asked and own):
        return result
    bonus = _PLATFORM_WEIGHT if own & asked else -_PLATFORM_WEIGHT
    signals = {**result.signals, "score": result.score + bonus, "suits_platform": bonus}
    return replace(result, signals=signals)


def _with_its_parent(result: Result[Passage], others: Sequence[Result[Passage]]) -> Result[Passage]:
    """A section called "On Windows" has its subject in the section above it."""
    own = result.found
    for other in others if result.signals.get("suits_platform", 0) > 0 else ():
        if (other.found.origin, other.found.heading) == (own.origin, own.parent):
            best = {n: max(value, other.signals.get(n, 0)) for n, value in result.signals.items()}
            return replace(result, signals=best)
    return result
