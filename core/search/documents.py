"""Finding the passage that answers a question, or that none does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from core.listening.encoder import SentenceEncoder
from core.listening.line_encoder import LineEncoder
from core.passages import Passage
from core.search.cross_encoder import CrossEncoder
from core.search.document_index import Hit, SearchIndex, Vectors, as_prose
from core.search.excerpts import platforms_in
from core.search.query import Query
from core.search.rewording import glossed, with_typos_mended
from core.text.markup import without_markup
from core.text.words import keywords

View = tuple[SearchIndex, Callable[[Passage], bool]]
"""An index, and which of its passages the asker may be shown."""

_PASSAGE_TOKENS = 128
_CANDIDATES, _RERANKED = 6, 3
# These were fitted to the dev questions that docs/sources.md names.
_WORTH_RANKING, _WORTH_CHECKING = 0.4, -0.9
_PLATFORM_WEIGHT, _WHOLE_BONUS = 0.2, 0.05
_RANK_WEIGHT, _CHECK_WEIGHT, _BIAS = 0.08, 0.16, -3.4
_UNASKED, _NEAR, _MAY_ANSWER = 1.3, -1.3, -2.2
_LEAST_COVERAGE, _SURE_CHECK = 0.12, 2.0
_OFF_THE_POINT = -6.0


@dataclass(frozen=True)
class Finding:
    passage: Passage
    sureness: float
    """Above zero, it is taken to answer the question."""
    question: str = ""
    """As it was searched for."""
    others: Sequence["Finding"] = ()
    """The next best, each from another section."""
    is_second_answer: bool = False
    """It answers another question of the same message."""

    @property
    def answers(self) -> bool:
        return self.sureness > 0

    @property
    def answers_unasked(self) -> bool:
        return self.sureness > _UNASKED

    @property
    def is_near(self) -> bool:
        """Near enough to point to."""
        return self.sureness > _NEAR

    @property
    def may_answer(self) -> bool:
        """Worth a large model's reading."""
        return self.sureness > _MAY_ANSWER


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

    def index(
        self, passages: Sequence[Passage], known: Vectors, earlier: SearchIndex | None = None
    ) -> tuple[SearchIndex, Vectors]:
        """Only new text is encoded. The vectors returned are those of these passages alone."""
        index = SearchIndex(passages, self.encoder.encode, known, earlier)
        return index, index.vectors

    def search(self, query: Query, views: Sequence[View]) -> list[Hit]:
        """By meaning and by keyword, best first, and one passage of each section."""
        (vector,) = self.encoder.encode([query.text])
        hits = [
            replace(hit, score=hit.score + _PLATFORM_WEIGHT * _suits(hit.passage, query.text))
            for index, admits in views
            for hit in index.search(query.text, vector, 4 * _CANDIDATES, admits)
        ]
        if query.required:
            hits = [h for h in hits if not query.required.isdisjoint(keywords(as_prose(h.passage)))]
        best: dict[object, Hit] = {}
        for hit in sorted(hits, key=lambda hit: -hit.score):
            best.setdefault(hit.passage.section_key, hit)
        return list(best.values())[:_CANDIDATES]

    def find(
        self, queries: Sequence[Query], views: Sequence[View], glossing: LineEncoder | None = None
    ) -> Finding | None:
        """The first query's answer that passes the check, or else the nearest miss."""
        findings: list[Finding] = []
        for given in queries if any(index.passages for index, _ in views) else ():
            findings += self._for_each_question(self._reworded(given, views, glossing), views)
            if any(finding.answers for finding in findings):
                break
        best: dict[object, Finding] = {}
        for finding in sorted(findings, key=lambda each: (each.is_second_answer, -each.sureness)):
            best.setdefault(finding.passage.section_key, finding)
        ranked = sorted(best.values(), key=lambda each: (not each.answers, each.is_second_answer))
        return replace(ranked[0], others=ranked[1:]) if ranked else None

    def is_to_the_point(self, queries: Sequence[Query], passage: Passage, wording: str) -> bool:
        """A model that obeys a planted order uses the source's words, but not on the question."""
        texts = [without_markup(wording), without_markup(passage.text)]
        scores = (self.reranker.scores(query.text, texts) for query in queries)
        return any(ours > max(_OFF_THE_POINT, theirs - 5) for ours, theirs in scores)

    def _reworded(self, query: Query, views: Sequence[View], glossing: LineEncoder | None) -> Query:
        largest = max((index for index, _ in views), key=lambda index: len(index.passages))
        if glossing and query.language != "en" and largest.language == "en":
            return Query(glossed(query.text, largest, glossing))

        def is_a_word(word: str) -> bool:
            return self.encoder.rank(word) is not None or any(word in i.words for i, _ in views)

        text, *clauses = (
            with_typos_mended(t, largest.words, is_a_word) for t in (query.text, *query.clauses)
        )
        return replace(query, text=text, clauses=tuple(clauses))

    def _for_each_question(self, query: Query, views: Sequence[View]) -> list[Finding]:
        """A chatty message is searched whole, or by the clause that asks, whichever fits best."""
        searched = {
            text: self.search(replace(query, text=text), views)
            for text in (query.text, *query.clauses)
        }
        searched = {text: hits for text, hits in searched.items() if hits}
        if len(query.clauses) == 2 and searched.keys() >= set(query.clauses):
            one, other = (searched[text][: _CANDIDATES // 2] for text in query.clauses)
            if one[0].passage.section_key != other[0].passage.section_key:
                first, second = (
                    self._judged(*pair) for pair in zip(query.clauses, (one, other), strict=True)
                )
                if first and second and first[0].answers and second[0].answers:
                    return [*first, replace(second[0], is_second_answer=True)]
                if any(finding.answers for finding in (*first, *second)):
                    return [*first, *second]
        text = max(
            searched,
            key=lambda t: searched[t][0].score + _WHOLE_BONUS * (t == query.text),
            default="",
        )
        return self._judged(text, searched.get(text, []))

    def _judged(self, question: str, hits: Sequence[Hit]) -> list[Finding]:
        """Best first. Each model reads only what the cheaper one before it has kept."""
        if not (hits := [hit for hit in hits if hit.score >= _WORTH_RANKING]):
            return []
        hits = [_with_its_parent(hit, hits, question) for hit in hits]
        hits.sort(key=lambda hit: -_promise(hit, question))
        ranks = self.reranker.scores(question, [as_prose(hit.passage) for hit in hits[:_RERANKED]])
        best, _ = max(
            zip(hits, ranks, strict=False),
            key=lambda pair: _promise(pair[0], question) + _RANK_WEIGHT * pair[1],
        )
        sureness = _sureness(best, question)
        if sureness > _WORTH_CHECKING:
            (check,) = self.checker.scores(question, [as_prose(best.passage)])
            sureness += _CHECK_WEIGHT * check
            # A product's name alone makes every question seem near to every page about it.
            if best.coverage < _LEAST_COVERAGE and check < _SURE_CHECK:
                sureness = min(sureness, 0)
        # Only the best is checked, so no other counts as an answer.
        others = (
            Finding(hit.passage, min(_sureness(hit, question), sureness, 0), question)
            for hit in hits
            if hit is not best
        )
        return [Finding(best.passage, sureness, question), *others]


def _with_its_parent(hit: Hit, hits: Sequence[Hit], question: str) -> Hit:
    """A section called "On Windows" has its subject in the section above it."""
    own = hit.passage
    for other in hits if _suits(own, question) > 0 else ():
        if (other.passage.origin, other.passage.heading) == (own.origin, own.parent):
            figures = ("meaning", "title_meaning", "coverage")
            return replace(hit, **{n: max(getattr(hit, n), getattr(other, n)) for n in figures})
    return hit


def _promise(hit: Hit, question: str) -> float:
    """Which of a question's passages is the likeliest."""
    suits = _suits(hit.passage, question)
    return 10 * hit.meaning + 2.8 * hit.title_meaning + 1.9 * hit.coverage + 3 * suits


def _sureness(hit: Hit, question: str) -> float:
    """Whether it answers at all. For that, its heading and its words tell more than its subject."""
    suits = _suits(hit.passage, question)
    return 1.6 * hit.meaning + 3.8 * hit.title_meaning + 2.2 * hit.coverage + suits / 2 + _BIAS


def _suits(passage: Passage, question: str) -> int:
    """1 if its heading names the asker's platform, and -1 if it names only another."""
    if not (asked := platforms_in(question)) or not (own := platforms_in(passage.title)):
        return 0
    return 1 if own & asked else -1
