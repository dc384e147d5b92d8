"""Answering from documents: the right source, or silence."""

import re
import statistics
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from pathlib import Path

from core.answering.request_kinds import RequestReader
from core.answering.sureness import MOST_SHOWN, has_an_answer
from core.conversation.turns import Turn
from core.errors import CorpusError
from core.listening.listener import Listener
from core.listening.purposes import PurposeReader
from core.passages import Passage
from core.prompts.request import Request
from core.research.corpus.labelled import key_of
from core.research.corpus.logs import Log
from core.research.evaluation.scores import Row, percent
from core.search.document_index import SearchIndex, Vectors
from core.search.documents import DocumentSearch
from core.search.query import Query, query_in
from core.search.results import Result, ranked, sections_in
from core.text.language import NAMES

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
    """For each section that answers it, FILE#Heading or part of its heading."""
    documents: Sequence[str] = ()
    """Or else the names of the documents that do."""
    before: str = ""
    """What its author asked the bot just before."""

    def is_answered_by(self, passage: Passage) -> bool:
        if self.documents:
            return passage.name in self.documents
        # Each term of a glossary is a section of its own, and a label may name the glossary.
        heading = passage.parent if passage.is_a_term else passage.heading
        if f"{passage.name}#{heading}" in self.headings:
            return True
        # A short part such as "APT" must be a word of its own.
        parts = (re.escape(p) if len(p) > 8 else rf"\b{re.escape(p)}\b" for p in self.headings)
        return any(re.search(part, heading, re.IGNORECASE) for part in parts)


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


Answered = tuple[Question, Sequence[Result[Passage]]]
"""With what was found for it, best first."""


def request_of(question: Question, purposes: PurposeReader) -> Request:
    turns = [Turn("asker", ("bot",), text) for text in (question.before, question.text) if text]
    return Request(turns, "bot", "asker", len(turns) - 1, purposes=purposes)


def results(
    search: DocumentSearch,
    index: SearchIndex,
    questions: Iterable[Question],
    listener: Listener,
) -> list[Answered]:
    reader, found = RequestReader(listener.encoder), list[Answered]()
    for question in questions:
        query = query_in(request_of(question, listener.purposes))
        sections = search.search(query, [(index, _anybody)])
        in_order = ranked(sections, [], reader.read(question.text).signals)
        found.append((question, sections_in(in_order)))
    return found


def rows_by_kind(found: Sequence[Answered]) -> list[Row]:
    rows = []
    for kind in dict.fromkeys(question.kind for question, _ in found):
        asked = [(question, own) for question, own in found if question.kind == kind]
        given = [q.is_answered_by(own[0].found) for q, own in asked if has_an_answer(own)]
        rows.append(
            {
                "kind": kind,
                "asked": len(asked),
                "answered": len(given),
                "answered_percent": percent(len(given), len(asked)),
                "right_source_percent": percent(sum(given), len(asked)),
                "right_in_3_percent": percent(_right_within(MOST_SHOWN, asked), len(asked)),
                "right_in_10_percent": percent(_right_within(10, asked), len(asked)),
            }
        )
    return rows


def level_rows(found: Sequence[Answered]) -> list[Row]:
    """The answers that are asserted with no model, over all kinds of question together."""
    found = [(question, own) for question, own in found if question.kind not in NAMES]
    answerable, rows = sum(question.kind == "answered" for question, _ in found), []
    for level, is_unprompted in (("asked", False), ("unprompted", True)):
        replies = [(q, own) for q, own in found if has_an_answer(own, is_unprompted)]
        right = _right_within(1, replies)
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


def translations_of(questions: Sequence[Question]) -> list[Question]:
    """Of those that have them. A translation's kind is its language, and the original's is "en"."""
    rows = (SHIPPED / "translations.txt").read_text(encoding="utf-8").splitlines()
    by_hash = {question.text: question for question in questions}
    own = [row.split("\t") for row in rows if row.partition("\t")[0] in by_hash]
    originals = [replace(by_hash[key], kind="en") for key in dict.fromkeys(row[0] for row in own)]
    return [*originals, *(replace(by_hash[key], kind=code, text=text) for key, code, text in own)]


def _right_within(count: int, found: Sequence[Answered]) -> int:
    return sum(any(q.is_answered_by(each.found) for each in own[:count]) for q, own in found)


def search_speed(
    search: DocumentSearch, index: SearchIndex, vectors: Vectors, questions: Sequence[Question]
) -> Row:
    """With the passages repeated up to 10,000. It includes encoding the question."""
    large, _ = search.index(list(islice(cycle(index.passages), _LARGE)), vectors)
    seconds = []
    for question in questions[:100]:
        started = time.perf_counter()
        search.search(Query(question.text), [(large, _anybody)])
        seconds.append(time.perf_counter() - started)
    return {"passages": _LARGE, "median_ms": round(1000 * statistics.median(seconds), 1)}


def _anybody(passage: Passage) -> bool:
    return True
