"""Fitting the weights that put sections and messages into one order."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from core.answering.request_kinds import RequestReader
from core.conversation.events import Content, Message, Person, Space
from core.listening.listener import Listener
from core.passages import Passage
from core.research.evaluation import history, scorecard
from core.research.evaluation.sources import Question, request_of
from core.research.training.character_model import minimise
from core.search.document_index import SearchIndex
from core.search.documents import DocumentSearch
from core.search.message_records import StoredMessage
from core.search.message_results import read_again
from core.search.query import query_for, query_in
from core.search.results import AnyResult, Result, Signals, Weights, ranked

_MOST_MESSAGES, _DECAY = 40, 0.03
_SIGNS = {
    **dict.fromkeys(
        ("place", "is_for_a_part", "is_by_a_bot", "is_by_another", "is_out_of_time"), -1
    ),
    **dict.fromkeys(("sounds_like_talk", "sounds_like_howto", "asks", "size", "keywords"), 0),
}
"""Which way a signal may count, where that is not for a result. So few labels could give a weight
the wrong sign by chance."""
_KINDS = {"section": Passage, "message": StoredMessage}


@dataclass(frozen=True)
class Searched:
    """One labelled request, and what was found for it."""

    text: str
    sections: Sequence[Result[Passage]]
    messages: Sequence[Result[StoredMessage]]
    of_request: Signals
    is_right: Callable[[Passage | StoredMessage], bool]

    def results(self, weights: Weights | None = None) -> list[AnyResult]:
        return ranked(self.sections, self.messages[:_MOST_MESSAGES], self.of_request, weights)


@dataclass(frozen=True)
class Searcher:
    listener: Listener
    reader: RequestReader
    documents: DocumentSearch

    def of_manual(self, index: SearchIndex, questions: Sequence[Question]) -> Iterator[Searched]:
        """Some of an FAQ's own headings are asked too, as members do."""
        headings = dict.fromkeys(p.heading for p in index.passages if p.heading.endswith("?"))
        own = [Question("answered", re.sub(r"^[\d. ]+", "", h), [h]) for h in list(headings)[::3]]
        for question in (*questions, *own):
            query = query_in(request_of(question, self.listener.purposes))
            sections = self.documents.search(query, [(index, lambda passage: True)])
            signals = self.reader.read(question.text).signals
            yield Searched(question.text, sections, [], signals, _as_label(question))

    def of_rooms(self, cases: Sequence[history.Case]) -> Iterator[Searched]:
        for case in cases:
            messages = case.room.results(case.room.question(case.text))
            messages = read_again(case.text, messages, self.documents.encoder)
            wanted = [f"/{key}" for need in case.needs for key in need]
            signals = self.reader.read(case.text).signals
            yield Searched(case.text, [], messages, signals, _named_in(wanted, with_room=False))

    def of_world(
        self, world: scorecard.World, rows: Sequence[scorecard.Json], index: SearchIndex | None
    ) -> Iterator[Searched]:
        """Each request's first message, over what had been said by then."""
        asking = tuple(request["request"] for request in world.requests)
        said = [_message(row) for row in rows if not row["id"].startswith(asking)]
        lines = history.read_by(self.listener, said)
        indexes = [(index, lambda passage: True)] if index else []
        for request in world.requests:
            if "evidence" not in request and request["kind"] != "ordinary":
                continue
            text = " ".join(request["says"][0].replace("@chime", "").split())
            now = datetime.fromisoformat(request["time"])
            room = history.Room([line for line in lines if line.message.time < now], self.listener)
            query = query_for(text, self.listener.purposes)
            yield Searched(
                text,
                self.documents.search(query, indexes, self.listener.encoder),
                read_again(
                    query.text, room.results(room.question(query.text, now)), self.documents.encoder
                ),
                self.reader.read(text).signals,
                _named_in(request.get("evidence", ())),
            )


def fitted(searches: Sequence[Searched]) -> Weights:
    """A logistic regression for sections, and one for messages."""
    unweighted: Weights = {kind: {} for kind in _KINDS}
    rows = [(r, each.is_right(r.found)) for each in searches for r in each.results(unweighted)]
    return {
        kind: _regression([(r.signals, right) for r, right in rows if isinstance(r.found, cls)])
        for kind, cls in _KINDS.items()
    }


def _regression(rows: Sequence[tuple[Signals, bool]]) -> Signals:
    names = sorted({name for signals, _ in rows for name in signals})
    values = torch.tensor([[1.0, *(float(s.get(name, 0)) for name in names)] for s, _ in rows])
    right = torch.tensor([float(is_right) for _, is_right in rows])
    signs = torch.tensor([0.0, *(_SIGNS.get(name, 1) for name in names)])
    free = torch.full([len(names) + 1], 0.5, requires_grad=True)

    def signed() -> Tensor:
        return torch.where(signs == 0, free, signs * free.square())

    def loss() -> Tensor:
        free.grad, weights = None, signed()
        total = binary_cross_entropy_with_logits(values @ weights, right, reduction="sum")
        total = total + _DECAY * weights[1:].square().sum()
        total.backward()  # type: ignore[no-untyped-call]
        return total

    minimise(loss, [free], steps=500)
    return {name: round(w, 3) for name, w in zip(["bias", *names], signed().tolist(), strict=True)}


def _as_label(question: Question) -> Callable[[Passage | StoredMessage], bool]:
    return lambda found: isinstance(found, Passage) and question.is_answered_by(found)


def _named_in(
    labels: Sequence[str], with_room: bool = True
) -> Callable[[Passage | StoredMessage], bool]:
    """A message is labelled "ROOM/ID", and a section "FILE#Heading"."""
    plain = {label.replace("`", "") for label in labels}

    def is_right(found: Passage | StoredMessage) -> bool:
        if isinstance(found, Passage):
            return f"{found.name}#{found.heading}".replace("`", "") in plain
        room = found.message.space.channel if with_room else ""
        return f"{room}/{found.message.id}" in plain

    return is_right


def _message(row: scorecard.Json) -> Message:
    space = Space("log", "", row["channel"], row.get("thread", ""))
    author = Person(row["speaker"], row["speaker"], row.get("bot", False))
    time = datetime.fromisoformat(row["time"])
    return Message(
        space, row["id"], time, author, Content(row["text"]), reply_to=row.get("reply_to")
    )
