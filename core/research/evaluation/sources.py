"""Answering from documents: the right source, or silence."""

import re
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from core.conversation.turns import Turn
from core.errors import CorpusError
from core.knowledge.finder import Finder, Finding, Vectors
from core.knowledge.questions import Query, queries_for
from core.knowledge.search_index import SearchIndex
from core.passages import Passage
from core.prompts.request import Request
from core.research.evaluation.scores import Row, percent

SHIPPED = Path(__file__).with_name("questions")
"""Written and labelled by a language model."""

_KINDS = ("answered", "same_topic", "other_topic")
_LARGE = 10_000


@dataclass(frozen=True)
class Question:
    kind: str
    text: str
    headings: Sequence[str] = ()
    """Part of the heading of each section that answers it."""

    def is_answered_by(self, passage: Passage) -> bool:
        # A short part such as "APT" must be a word of its own.
        parts = (re.escape(p) if len(p) > 8 else rf"\b{re.escape(p)}\b" for p in self.headings)
        return any(re.search(part, passage.heading, re.IGNORECASE) for part in parts)


def questions_in(path: Path, text: str) -> list[Question]:
    """Tab-separated: the kind, the question, and for `answered` the headings, parted by " | "."""
    questions = []
    for number, line in enumerate(text.splitlines(), 1):
        kind, asked, headings, *_ = (*map(str.strip, line.split("\t")), "", "")
        if kind in _KINDS and asked and (headings or kind != "answered"):
            questions.append(Question(kind, asked, headings.split(" | ") if headings else ()))
        elif line.strip():
            raise CorpusError(
                f"{path}, line {number}: write one of {', '.join(_KINDS)}, a tab and the question, "
                "and after an answered one a tab and part of its heading."
            )
    return questions


def results(
    finder: Finder, index: SearchIndex, questions: Sequence[Question], advance: Callable[[], None]
) -> list[tuple[Question, Finding | None]]:
    found = []
    for question in questions:
        request = Request([Turn("asker", (), question.text)], "bot", "asker", 0)
        found.append((question, finder.find(queries_for(request), [(index, _anybody)])))
        advance()
    return found


def rows_by_kind(found: Sequence[tuple[Question, Finding | None]]) -> list[Row]:
    rows = []
    for kind in dict.fromkeys(question.kind for question, _ in found):
        asked = [(question, finding) for question, finding in found if question.kind == kind]
        given = [q.is_answered_by(f.passage) for q, f in asked if f and f.answers]
        rows.append(
            {
                "kind": kind,
                "asked": len(asked),
                "answered": len(given),
                "answered_percent": percent(len(given), len(asked)),
                "right_source_percent": percent(sum(given), len(asked)),
            }
        )
    return rows


def search_speed(
    finder: Finder, index: SearchIndex, vectors: Vectors, questions: Sequence[Question]
) -> Row:
    """With the passages repeated up to 10,000. It includes encoding the question."""
    large, _ = finder.index(list(islice(cycle(index.passages), _LARGE)), vectors)
    seconds = []
    for question in questions[:100]:
        started = time.perf_counter()
        finder.search(Query(question.text), [(large, _anybody)])
        seconds.append(time.perf_counter() - started)
    return {"passages": _LARGE, "median_ms": round(1000 * statistics.median(seconds), 1)}


def _anybody(passage: Passage) -> bool:
    return True
