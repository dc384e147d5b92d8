"""Whether the questions that the bot lists as unanswered are those that a reader finds."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from core.conversation.events import Message, Person
from core.listening.listener import Listener
from core.listening.purposes import LIKELY, Purpose
from core.questions.signals import Said
from core.questions.tracking import Observer, Question, QuestionTracker
from core.research.corpus.splits import Split
from core.research.evaluation.history import read_by
from core.research.evaluation.scores import Row, Table, percent
from core.search.message_records import StoredMessage
from core.search.results import Signals

_LABELS = Path(__file__).parents[1] / "examples" / "questions"
_LINES_BEFORE = 60
_ONLOOKER = Person("\0", "chime", is_bot=True)


class Labelled(NamedTuple):
    parts: Sequence[int]
    fate: str
    answers: Sequence[int]


@dataclass(frozen=True)
class Stretch:
    """A line's id is its place in its room."""

    room: str
    lines: Sequence[StoredMessage]
    span: range
    """Where questions were labelled. The lines go on past it, for the answers."""
    questions: Sequence[Labelled]

    def label_of(self, ids: Sequence[str]) -> Labelled | None:
        own = set(map(int, ids))
        return next((each for each in self.questions if own & set(each.parts)), None)

    def tracked(
        self, weights: Mapping[str, Signals], observer: Observer | None = None
    ) -> list[Question]:
        tracker = QuestionTracker(_ONLOOKER, weights, observer)
        for line in self.lines:
            tracker.take(line)
        return [
            each
            for each in tracker.questions
            if int(each.post.id) in self.span or self.label_of(each.parts)
        ]


def stretches_of(
    split: Split, room_named: Callable[[str], Sequence[Message]], listener: Listener
) -> Iterator[Stretch]:
    for row in map(json.loads, (_LABELS / f"{split}.jsonl").read_text("utf-8").splitlines()):
        said = room_named(row["room"])[max(row["first"] - _LINES_BEFORE, 0) : row["read_to"] + 1]
        labels = [Labelled(*each) for each in row["questions"]]
        span = range(row["first"], row["last"] + 1)
        yield Stretch(row["room"], read_by(listener, said), span, labels)


def unanswered_table(stretches: Sequence[Stretch], weights: Mapping[str, Signals]) -> Table:
    def listed(stretch: Stretch) -> list[Sequence[str]]:
        return [each.parts for each in stretch.tracked(weights) if each.is_left_by_people]

    labels = [label for stretch in stretches for label in stretch.questions]
    left = sum(label.fate == "open" for label in labels)
    return Table(
        "unanswered",
        f"Unanswered questions, in %: {left} of {len(labels)} real ones (model-labelled)",
        [
            _row("Chimein", stretches, listed),
            _row("nobody else spoke in its conversation", stretches, _alone_in_its_conversation),
        ],
    )


def _row(
    name: str, stretches: Sequence[Stretch], listed: Callable[[Stretch], list[Sequence[str]]]
) -> Row:
    found = [(each, [each.label_of(parts) for parts in listed(each)]) for each in stretches]
    picks = [label for _, labels in found for label in labels]
    right = sum(label is not None and label.fate == "open" for label in picks)
    left = [q in labels for each, labels in found for q in each.questions if q.fate == "open"]
    return {
        "method": name,
        "listed": len(picks),
        "precision": percent(right, len(picks)),
        "recall": percent(sum(left), len(left)),
        "precision among questions": percent(right, sum(label is not None for label in picks)),
    }


def _alone_in_its_conversation(stretch: Stretch) -> list[Sequence[str]]:
    talks: dict[str, list[Said]] = {}
    for line in (Said.of(each) for each in stretch.lines if not each.message.author.is_bot):
        talks.setdefault(line.conversation, []).append(line)
    alone = (talk for talk in talks.values() if len({line.author for line in talk}) == 1)
    asking = (
        [e for e in talk if e.chances[Purpose.ASKS] >= LIKELY and not e.named] for talk in alone
    )
    return [[e.id for e in talk] for talk in asking if talk and int(talk[0].id) in stretch.span]
