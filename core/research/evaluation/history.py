"""Questions about the past, and catch-ups, on real rooms, with model-made questions and marks."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path
from typing import Any, NamedTuple

import bm25s

from core.answering.wishes import Wish, wish_in
from core.conversation.events import Content, Message, Person
from core.listening.listener import Listener
from core.recaps.catch_up import catch_up, size_of
from core.research.corpus.labelled import FOLDER
from core.research.corpus.splits import Split
from core.research.evaluation.scores import Row, Table, percent
from core.search.checking import Margins, checked, is_worth_checking
from core.search.message_index import Entry, HistoryIndex
from core.search.message_query import PastQuestion, past_question
from core.search.message_ranking import WEIGHTS, View, Weights, ranked
from core.search.message_records import StoredMessage, record_of
from core.search.message_results import (
    ANSWERS,
    Match,
    candidates_in_passing,
    least_in_passing,
    quotes_for,
    told_in,
    within,
)
from core.text.words import keywords

logging.getLogger("bm25s").setLevel(logging.WARNING)  # It sets itself to DEBUG.

ROOM_SIZE, STRETCH = 10_000, 200
_BUDGETS, _DEV_DIALOGUES = (1500, 256), 10
_ME = Person("\0", "chime", is_bot=True)
_NO_LINKS = replace(WEIGHTS, parent=0, child=0, conversation=WEIGHTS.nearby)
_ALONE = replace(_NO_LINKS, conversation=0, nearby=0)


class Room:
    def __init__(self, messages: Sequence[Message], listener: Listener) -> None:
        readings = listener.afresh().hear(messages)
        self.encoder, self.index = listener.encoder, HistoryIndex()
        self.lines = [
            StoredMessage(m, record_of(m, r)) for m, r in zip(messages, readings, strict=True)
        ]
        self.index.put(
            [Entry(n, m.id, "", m.time, m.author.id, r) for n, (m, r) in enumerate(self.lines)]
        )
        self._keywords = bm25s.BM25()
        texts = [keywords(f"{m.author.name} {m.text}") or ["-"] for m in messages]
        self._keywords.index(texts, show_progress=False)

    def question(self, text: str) -> PastQuestion:
        return past_question(text, self.lines[-1].message.time, self.index.names, self.encoder)

    def matches(self, question: PastQuestion, weights: Weights = WEIGHTS) -> list[Match]:
        hits = ranked([View(self.index)], question, weights)
        return [Match(self.lines[hit.position], hit) for hit in hits]

    def quotes(self, text: str, margins: Margins | None) -> list[StoredMessage]:
        """As the bot chooses them, by what the listener takes the question for."""
        wish, question = wish_in(text, [], _ME, self.encoder), self.question(text)
        matches: Sequence[Match] = self.matches(question)
        least = ANSWERS
        if wish is Wish.QUESTION:
            matches, least = candidates_in_passing(question, matches), least_in_passing(question)
        if margins and is_worth_checking(question, text, matches, least):
            matches = checked(text, matches, margins)
        lines = quotes_for(question, matches, least)
        return lines if wish is Wish.PAST or (wish is Wish.QUESTION and told_in(lines)) else []

    def by_keywords(self, text: str) -> list[StoredMessage]:
        if not (known := self._keywords.get_tokens_ids(keywords(text))):
            return []
        return [self.lines[n] for n in (-self._keywords.get_scores_from_ids(known)).argsort()[:200]]


@dataclass(frozen=True)
class Case:
    room: Room
    text: str
    needs: Sequence[Sequence[str]]
    """For each fact, the ids of the lines that give it. Empty if nothing answers."""

    def is_in(self, lines: Sequence[StoredMessage]) -> bool:
        ids = {line.message.id for line in lines}
        return all(ids.intersection(need) for need in self.needs)


class Stretch(NamedTuple):
    room: Room
    lines: Sequence[StoredMessage]
    points: Sequence[Sequence[str]]


def labels_of(split: Split) -> list[dict[str, Any]]:
    rows = (FOLDER / "history" / f"{split}.jsonl").read_text(encoding="utf-8").splitlines()
    return [json.loads(row) for row in rows]


def filled_up(messages: Sequence[Message], filler: Sequence[Message]) -> list[Message]:
    """A room's first ROOM_SIZE messages. If it has fewer, another room's talk comes before them."""
    first, more = messages[0], filler[: max(ROOM_SIZE - len(messages), 0)]
    shift = first.time - timedelta(1) - more[-1].time if more else timedelta()
    earlier = (replace(m, space=first.space, id=f"f{m.id}", time=m.time + shift) for m in more)
    return [*earlier, *messages[:ROOM_SIZE]]


def cases_of(room: Room, labels: dict[str, Any]) -> Iterator[Case]:
    for each in labels["questions"]:
        yield Case(room, each["question"], [list(map(str, need)) for need in each["needs"]])
    yield from (Case(room, text, []) for text in labels["unanswered"])


def stretch_of(room: Room, labels: dict[str, Any]) -> Stretch:
    start = next(n for n, line in enumerate(room.lines) if line.message.id == str(labels["start"]))
    points = [list(map(str, point)) for point in labels["points"]]
    return Stretch(room, room.lines[start : start + STRETCH], points)


def molweni_cases(
    path: Path, log: Sequence[Message], listener: Listener, split: Split
) -> list[Case]:
    """Its dialogues are spread evenly through the log. The first few are for dev."""
    dialogues = json.loads(path.read_text(encoding="utf-8"))["data"]["dialogues"]
    log = log[: ROOM_SIZE - sum(len(dialogue["edus"]) for dialogue in dialogues)]
    said, asked = list[Message](), []
    step = len(log) // len(dialogues)
    for number, dialogue in enumerate(dialogues):
        said += (before := log[number * step : (number + 1) * step])
        ends, end = {}, 0
        for place, turn in enumerate(dialogue["edus"]):
            key, author = f"m{number}/{place}", Person(turn["speaker"].casefold(), turn["speaker"])
            said.append(
                Message(before[-1].space, key, before[-1].time, author, Content(turn["text"]))
            )
            ends[key] = end = end + len(f"{turn['speaker']}: {turn['text']} ")
        for each in dialogue["qas"] if (number < _DEV_DIALOGUES) == (split is Split.DEV) else ():
            starts = (answer["answer_start"] for answer in each["answers"][:1])
            needs = [[next((k for k, end in ends.items() if start < end), key)] for start in starts]
            asked.append((each["question"], needs))
    room = Room(said, listener)
    return [Case(room, *each) for each in asked]


def recall_table(key: str, name: str, cases: Sequence[Case]) -> Table:
    cases = [case for case in cases if case.needs]
    questions = {case.text: case.room.question(case.text) for case in cases}

    def ours(weights: Weights) -> Callable[[Case], list[StoredMessage]]:
        return lambda case: [m.line for m in case.room.matches(questions[case.text], weights)]

    systems: dict[str, Callable[[Case], list[StoredMessage]]] = {
        "the last lines": lambda case: case.room.lines[:-200:-1],
        "BM25": lambda case: case.room.by_keywords(case.text),
        "Chimein, each line alone": ours(_ALONE),
        "Chimein, without the listener's links": ours(_NO_LINKS),
        "Chimein": ours(WEIGHTS),
    }
    rows: list[Row] = []
    for system, search in systems.items():
        found = [(case, search(case)) for case in cases]
        held = {n: sum(case.is_in(within(lines, n)) for case, lines in found) for n in _BUDGETS}
        rows.append(
            {"system": system} | {f"{n}_tokens": percent(held[n], len(cases)) for n in held}
        )
    return Table(key, f"Evidence recall, {len(cases):,} {name}", rows)


def quoting_table(key: str, name: str, cases: Sequence[Case], margins: Margins | None) -> Table:
    systems = {"without the checker": None} | ({"with it": margins} if margins else {})
    rows = [{"system": system} | _quoting_row(cases, each) for system, each in systems.items()]
    count = sum(bool(case.needs) for case in cases)
    title = f"With no model, {count:,} {name}, and {len(cases) - count:,} with no answer"
    return Table(key, title, rows)


def _quoting_row(cases: Sequence[Case], margins: Margins | None) -> Row:
    """A quotation always names its true author, so the wrong person can be credited only by quoting
    the wrong line: that is counted where the question names somebody, and no quotation is theirs.
    """
    replies = [(c, c.room.question(c.text), c.room.quotes(c.text, margins)) for c in cases]
    answerable = [(case, question, lines) for case, question, lines in replies if case.needs]
    answered = [(case, question, lines) for case, question, lines in answerable if lines]
    unanswerable = [bool(lines) for case, _, lines in replies if not case.needs]
    right = sum(case.is_in(lines) for case, _, lines in answered)
    wrong_person = sum(
        bool(question.people)
        and not case.is_in(lines)
        and all(line.message.author.id not in question.people for line in lines)
        for case, question, lines in answered
    )
    return {
        "answered": percent(len(answered), len(answerable)),
        "answered_rightly": percent(right, len(answerable)),
        "precision": percent(right, len(answered)),
        "wrong_person": percent(wrong_person, len(answered)),
        "no_answer_but_got_one": percent(sum(unanswerable), len(unanswerable)),
    }


def catch_up_table(stretches: Sequence[Stretch]) -> Table:
    def first_that_fit(lines: Sequence[StoredMessage], room: int) -> list[StoredMessage]:
        spent = 0
        return [line for line in lines if (spent := spent + size_of(line)) <= room]

    def people(stretch: Stretch) -> list[StoredMessage]:
        return [line for line in stretch.lines if not line.message.author.is_bot]

    systems: dict[str, Callable[[Stretch, int], list[StoredMessage]]] = {
        "the last lines": lambda s, room: first_that_fit(people(s)[::-1], room),
        "the longest lines": lambda s, room: first_that_fit(
            sorted(people(s), key=lambda line: -len(line.message.text)), room
        ),
        "Chimein": lambda s, room: catch_up(s.lines, None, _ME, s.room.encoder, room).lines,
    }
    rows, total = [], sum(len(stretch.points) for stretch in stretches)
    for system, choose in systems.items():
        held = 0
        for stretch in stretches:
            room = sum(len(line.message.text) for line in stretch.lines) // 10
            ids = {line.message.id for line in choose(stretch, room)}
            held += sum(bool(ids.intersection(point)) for point in stretch.points)
        rows.append({"system": system, "points_held": percent(held, total)})
    title = f"Catch-ups in a tenth of the text: {total} points of {len(stretches)} stretches"
    return Table("catch_ups", title, rows)
