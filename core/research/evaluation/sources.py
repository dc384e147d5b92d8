"""Answering from documents: the right source, or silence."""

import re
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

from core.conversation.turns import Turn
from core.errors import CorpusError
from core.listening.purposes import PurposeReader
from core.passages import Passage
from core.prompts.request import Request
from core.research.corpus.labelled import key_of
from core.research.corpus.logs import Log
from core.research.evaluation.scores import Row, percent
from core.search.document_index import SearchIndex, Vectors
from core.search.documents import Finder, Finding
from core.search.query import MOST_POINTERS, MOST_WEIGHED, Query, queries_for

SHIPPED = Path(__file__).with_name("questions")
"""Written and labelled by a language model."""

_KINDS = ("answered", "same_topic", "other_topic")
_LARGE = 10_000
_HASH = re.compile("#[0-9a-f]{10}")


@dataclass(frozen=True)
class Question:
    kind: str
    text: str
    headings: Sequence[str] = ()
    """Part of the heading of each section that answers it."""
    documents: Sequence[str] = ()
    """Or else the names of the documents that do."""
    before: str = ""
    """What its author asked the bot just before."""

    def is_answered_by(self, passage: Passage) -> bool:
        if self.documents:
            return passage.name in self.documents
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
    finder: Finder,
    index: SearchIndex,
    questions: Sequence[Question],
    purposes: PurposeReader,
    advance: Callable[[], None],
) -> list[tuple[Question, Finding | None]]:
    found = []
    for question in questions:
        turns = [Turn("asker", ("bot",), text) for text in (question.before, question.text) if text]
        request = Request(turns, "bot", "asker", len(turns) - 1, purposes=purposes)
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
                "pointed_right_percent": percent(
                    sum(_points_right(*each) for each in asked), len(asked)
                ),
            }
        )
    return rows


def level_rows(found: Sequence[tuple[Question, Finding | None]]) -> list[Row]:
    """Over all kinds of question together."""
    answerable = sum(question.kind == "answered" for question, _ in found)
    levels: dict[str, Callable[[Finding], list[Finding]]] = {
        "asked": lambda finding: [finding] * finding.answers,
        "unprompted": lambda finding: [finding] * finding.answers_unasked,
        "shown to a large model": lambda f: [e for e in (f, *f.others) if e.may_answer][
            :MOST_WEIGHED
        ],
    }
    rows = []
    for level, given in levels.items():
        replies = [
            (question, given(finding)) for question, finding in found if finding and given(finding)
        ]
        right = sum(
            any(question.is_answered_by(e.passage) for e in own) for question, own in replies
        )
        figures = {"precision": percent(right, len(replies)), "recall": percent(right, answerable)}
        rows.append({"level": level, "replies": len(replies), **figures})
    return rows


def with_their_text(questions: Sequence[Question], logs: Iterable[Log]) -> list[Question]:
    """A real question is listed as "#" and the hash of its line."""
    texts = {f"#{key_of(message)}": message.text for log in logs for message in log.messages}
    found = [replace(q, text=texts.get(q.text, q.text)) for q in questions]
    if lacking := sum(bool(_HASH.fullmatch(question.text)) for question in found):
        raise CorpusError(
            f"{lacking} questions are lines of logs that were not given; add them with --logs."
        )
    return found


def _points_right(question: Question, finding: Finding | None) -> bool:
    near = (
        [e for e in (finding, *finding.others) if e.is_near]
        if finding and not finding.answers
        else []
    )
    return any(question.is_answered_by(each.passage) for each in near[:MOST_POINTERS])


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
