"""Questions about the past, and catch-ups, on real rooms, with model-made questions and marks."""

import json
import logging
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import bm25s

from core.answering.request_kinds import RequestReader
from core.answering.sureness import MOST_SHOWN, has_an_answer
from core.conversation.events import Content, Message, Person
from core.listening.listener import Listener
from core.recaps.catch_up import catch_up, size_of
from core.research.corpus.labelled import FOLDER
from core.research.corpus.splits import Split
from core.research.evaluation.scores import Row, Table, percent
from core.search.encoders import Encoders
from core.search.message_index import Entry, MessageIndex
from core.search.message_query import MessageQuery, message_query
from core.search.message_ranking import WEIGHTS, ChannelView, Weights, search_messages
from core.search.message_records import StoredMessage, record_of
from core.search.message_rereading import read_again
from core.search.message_results import (
    MessageResult,
    shown_of,
    with_signals_of_text,
    within,
)
from core.search.results import Result, messages_in, ranked
from core.text.times import past_period
from core.text.words import keywords

logging.getLogger("bm25s").setLevel(logging.WARNING)  # It sets itself to DEBUG.

ROOM_SIZE, STRETCH = 10_000, 200
_BUDGETS, _DEV_DIALOGUES = (1500, 256), 10
_ME = Person("\0", "chime", is_bot=True)
_NO_LINKS = replace(WEIGHTS, parent=0, child=0, conversation=WEIGHTS.nearby)
_ALONE = replace(_NO_LINKS, conversation=0, nearby=0)


def read_by(listener: Listener, messages: Sequence[Message]) -> list[StoredMessage]:
    readings = listener.afresh().hear(messages)
    return [StoredMessage(m, record_of(m, r)) for m, r in zip(messages, readings, strict=True)]


class Room:
    """Some messages in memory, searched as the bot searches its database."""

    def __init__(self, lines: Sequence[StoredMessage], listener: Listener) -> None:
        self.encoder, self.lines = listener.encoder, lines
        self.reader = RequestReader(listener.encoder)
        entries: dict[str, list[Entry]] = {}
        for place, (m, record) in enumerate(lines):
            entry = Entry(place, m.id, m.space.thread, m.time, m.author.id, record)
            entries.setdefault(m.space.channel, []).append(entry)
        self._views = [ChannelView(MessageIndex()) for _ in entries]
        for view, own in zip(self._views, entries.values(), strict=True):
            view.history.put(own)

    @cached_property
    def _keywords(self) -> Any:
        index = bm25s.BM25()
        texts = [keywords(f"{m.author.name} {m.text}") or ["-"] for m, _ in self.lines]
        index.index(texts, show_progress=False)
        return index

    def question(self, text: str, now: datetime | None = None) -> MessageQuery:
        names = {key: name for view in self._views for key, name in view.history.names.items()}
        period, rest = past_period(text, now or self.lines[-1].message.time)
        return message_query(rest, period, names, self.encoder)

    def results(self, question: MessageQuery, weights: Weights = WEIGHTS) -> list[MessageResult]:
        rows = search_messages(self._views, question, weights)
        return with_signals_of_text(Result(self.lines[row.found], row.signals) for row in rows)

    def by_keywords(self, text: str) -> list[StoredMessage]:
        if not (known := self._keywords.get_tokens_ids(keywords(text))):
            return []
        return [self.lines[n] for n in (-self._keywords.get_scores_from_ids(known)).argsort()[:200]]


@dataclass(frozen=True, eq=False)
class Case:
    room: Room
    text: str
    needs: Sequence[Sequence[str]]
    """For each fact, the ids of the lines that give it. Empty if nothing answers."""

    @cache  # noqa: B019 (the cases last as long as the command)
    def in_order(self, encoders: Encoders) -> list[MessageResult]:
        found = read_again(self.text, self.room.results(self.room.question(self.text)), encoders)
        return messages_in(ranked([], found, self.room.reader.read(self.text).signals))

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
    room = Room(read_by(listener, said), listener)
    return [Case(room, *each) for each in asked]


def recall_table(key: str, name: str, cases: Sequence[Case], encoders: Encoders) -> Table:
    cases = [case for case in cases if case.needs]
    questions = {case.text: case.room.question(case.text) for case in cases}

    def ours(weights: Weights) -> Callable[[Case], list[StoredMessage]]:
        return lambda case: [r.found for r in case.room.results(questions[case.text], weights)]

    systems: dict[str, Callable[[Case], list[StoredMessage]]] = {
        "the last lines": lambda case: list(case.room.lines[:-200:-1]),
        "BM25": lambda case: case.room.by_keywords(case.text),
        "the index, each line alone": ours(_ALONE),
        "the index, without the listener's links": ours(_NO_LINKS),
        "the index": ours(WEIGHTS),
        "Chimein": lambda case: [r.found for r in case.in_order(encoders)],
    }
    rows: list[Row] = []
    for system, search in systems.items():
        found = [(case, search(case)) for case in cases]
        held = {n: sum(case.is_in(within(lines, n)) for case, lines in found) for n in _BUDGETS}
        rows.append(
            {"system": system} | {f"{n}_tokens": percent(held[n], len(cases)) for n in held}
        )
    return Table(key, f"Evidence recall, {len(cases):,} {name}", rows)


def quoting_table(key: str, name: str, cases: Sequence[Case], encoders: Encoders) -> Table:
    """What a member is shown when there is no large model."""
    replies = []
    for case in cases:
        results = case.in_order(encoders)
        groups = shown_of(results, results, MOST_SHOWN)
        is_asserted = has_an_answer(results)
        lines = [line for group in groups[: 1 if is_asserted else None] for line in group]
        replies.append((bool(case.needs), bool(case.needs) and case.is_in(lines), is_asserted))
    count = sum(has_answer for has_answer, _, _ in replies)
    asserted = [is_right for _, is_right, is_asserted in replies if is_asserted]
    row = {
        "shown_the_answer": percent(sum(is_right for _, is_right, _ in replies), count),
        "asserted": len(asserted),
        "asserted_rightly": sum(asserted),
    }
    title = f"With no model, {count:,} {name}, and {len(cases) - count:,} with no answer"
    return Table(key, title, [row])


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
        "Chimein": lambda s, room: first_that_fit(
            catch_up(s.lines, None, _ME, s.room.encoder, room).lines, room
        ),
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
