"""Fitting the weights that put sections and messages into one order, and that choose recaps."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus
from torch.nn.utils.rnn import pad_sequence

from core.answering.request_kinds import RequestReader
from core.conversation.events import Content, Message, Person, Space
from core.listening.listener import Listener
from core.passages import Passage
from core.recaps.catch_up import tellable
from core.recaps.scoring import signals_of
from core.research.evaluation import history, scorecard
from core.research.evaluation.sources import Question, request_of
from core.research.training.character_model import minimise
from core.search.document_index import SearchIndex
from core.search.documents import DocumentSearch
from core.search.message_records import StoredMessage
from core.search.message_rereading import MOST_READ_AGAIN, read_again
from core.search.query import query_for, query_in
from core.search.results import AnyResult, Result, Signals, Weights, ranked

_DECAY = 0.1
_SIGNS = {
    **dict.fromkeys(
        ("is_by_a_bot", "is_by_another", "is_out_of_time", "is_for_a_part", "is_foreign"), -1
    ),
    **dict.fromkeys(("bias", "sounds_like_talk", "sounds_like_howto", "asks", "size", "length"), 0),
    "is_idle": -1,
}
"""Which way a signal may count, where that is not for a result. So few labels could give a weight
the wrong sign by chance."""
_OF_THE_QUERY = ("sounds_like_talk", "sounds_like_howto", "is_for_a_part", "is_foreign", "length")
"""They are the same for all that one search finds, so they bear on the chance alone."""
_NOT_FITTED = ("merit", "share", "suits_platform", "revises", "is_to_them")
_KINDS = {"section": Passage, "message": StoredMessage}

Labelled = tuple[Signals, bool]


@dataclass(frozen=True)
class Searched:
    """One labelled request, and what was found for it."""

    text: str
    sections: Sequence[Result[Passage]]
    messages: Sequence[Result[StoredMessage]]
    of_request: Signals
    is_right: Callable[[Passage | StoredMessage], bool]

    def results(self, weights: Weights | None = None) -> list[AnyResult]:
        return ranked(self.sections, self.messages[:MOST_READ_AGAIN], self.of_request, weights)


@dataclass(frozen=True)
class Searcher:
    listener: Listener
    reader: RequestReader
    documents: DocumentSearch

    def of_manual(self, index: SearchIndex, questions: Sequence[Question]) -> Iterator[Searched]:
        """Some of an FAQ's own headings are asked too, as members do."""
        headings = dict.fromkeys(p.heading for p in index.passages if p.heading.endswith("?"))
        own = [Question("answered", re.sub(r"^[\d. ]+", "", h), [h]) for h in list(headings)[::3]]
        for question in (q for q in (*questions, *own) if q.kind != "en"):
            query = query_in(request_of(question, self.listener.purposes))
            sections = self.documents.search(query, [(index, lambda passage: True)])
            signals = self.reader.read(question.text).signals
            yield Searched(question.text, sections, [], signals, _as_label(question))

    def of_rooms(self, cases: Sequence[history.Case]) -> Iterator[Searched]:
        for case in cases:
            messages = case.room.results(case.room.question(case.text))
            messages = read_again(case.text, messages, self.documents.encoders)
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
                self.documents.search(query, indexes),
                read_again(
                    query.text,
                    room.results(room.question(query.text, now)),
                    self.documents.encoders,
                ),
                self.reader.read(text).signals,
                _named_in(request.get("evidence", ())),
            )


def fitted(searches: Sequence[Searched]) -> Weights:
    """First the merits, so that a right result leads its list, and then the chances."""
    weights: dict[str, Signals] = {kind + part: {} for kind in _KINDS for part in ("", "_chance")}
    for part, fit in (("", _merits), ("_chance", _chances)):
        found = [(each, each.results(weights)) for each in searches]
        for kind, cls in _KINDS.items():
            weights[kind + part] = fit(
                [
                    [(r.signals, each.is_right(r.found)) for r in own if isinstance(r.found, cls)]
                    for each, own in found
                ]
            )
    return weights


def recap_weights(stretches: Sequence[history.Stretch]) -> Signals:
    rows: list[Labelled] = []
    for stretch in stretches:
        lines, ids = tellable(stretch.lines), {key for point in stretch.points for key in point}
        marks = (line.message.id in ids for line in lines)
        rows += zip(signals_of(lines, stretch.room.encoder), marks, strict=True)
    return _logistic(rows, ["bias", *rows[0][0]])


def _merits(lists: Sequence[Sequence[Labelled]]) -> Signals:
    lists = [[row for row in rows if not row[0].get("is_for_a_part")] for rows in lists]
    lists = [rows for rows in lists if any(is_right for _, is_right in rows)]
    used = {name for rows in lists for signals, _ in rows for name in signals}
    names = sorted(used - {*_OF_THE_QUERY, *_NOT_FITTED})
    values = pad_sequence([_values(rows, names) for rows in lists], batch_first=True)
    marks = [torch.tensor([float(is_right) for _, is_right in rows]) for rows in lists]
    right = pad_sequence(marks, batch_first=True, padding_value=-1)

    def loss(weights: Tensor) -> Tensor:
        merits = (values @ weights).masked_fill(right < 0, -1e4)
        return (merits.logsumexp(1) - merits.masked_fill(right < 1, -1e4).logsumexp(1)).sum()

    return _minimised(names, loss)


def _chances(lists: Sequence[Sequence[Labelled]]) -> Signals:
    rows = [row for rows in lists for row in rows]
    names = ["bias", "merit", "share", *(n for n in _OF_THE_QUERY if any(n in s for s, _ in rows))]
    return _logistic(rows, names)


def _logistic(rows: Sequence[Labelled], names: Sequence[str]) -> Signals:
    values, right = _values(rows, names), torch.tensor([float(is_right) for _, is_right in rows])
    return _minimised(
        names, lambda w: binary_cross_entropy_with_logits(values @ w, right, reduction="sum")
    )


def _values(rows: Sequence[Labelled], names: Sequence[str]) -> Tensor:
    return torch.tensor([[float(s.get(name, name == "bias")) for name in names] for s, _ in rows])


def _minimised(names: Sequence[str], loss_of: Callable[[Tensor], Tensor]) -> Signals:
    signs = torch.tensor([float(_SIGNS.get(name, 1)) for name in names])
    free = torch.zeros(len(names), requires_grad=True)

    def signed() -> Tensor:
        return torch.where(signs == 0, free, signs * softplus(free))

    def loss() -> Tensor:
        free.grad = None
        total = loss_of(signed()) + _DECAY * signed().square().sum()
        total.backward()  # type: ignore[no-untyped-call]
        return total

    minimise(loss, [free], steps=500)
    return {name: round(weight, 3) for name, weight in zip(names, signed().tolist(), strict=True)}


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
