"""Logs as labelled tracks for the listener."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.conversation.events import Message
from core.listening.line_encoder import LineEncoder
from core.listening.lines import Line
from core.listening.purposes import Purpose
from core.listening.tracks import NOBODY, WINDOW, Track, number_of, track_of
from core.research.corpus.labelled import Scene, wordings_of
from core.research.corpus.logs import Log
from core.research.corpus.wanting import wanted_reply

UNKNOWN = -2
"""In any label: there is none."""

_FRESH_START_SECONDS = 6 * 3600
_STRANGER_SECONDS = 24 * 3600


class Labels(NamedTuple):
    ids: NDArray[np.int64]
    """A number for each row that stays with it when rows are moved."""
    parents: NDArray[np.int64]
    """[rows, 2] ids. A row's own id means that it opens a conversation."""
    addressee: NDArray[np.int64]
    """A person's number or NOBODY."""
    responders: NDArray[np.int64]
    """[rows, 3] people's numbers, padded with NOBODY."""
    wants_reply: NDArray[np.int64]

    def rows(self, which: slice | NDArray[np.int64]) -> "Labels":
        return Labels(*(column[which] for column in self))


class Room(NamedTuple):
    track: Track
    labels: Labels
    start: int
    """Earlier rows are context only."""

    @property
    def is_linked(self) -> bool:
        return bool((self.labels.parents != UNKNOWN).any())

    def rows(self, which: slice | NDArray[np.int64], start: int) -> "Room":
        return Room(self.track.rows(which), self.labels.rows(which), start)


def room_of(log: Log, encoder: LineEncoder) -> Room:
    """Label by the log's links if it has any, and else by its mentions."""
    start = next((row for row, m in enumerate(log.messages) if m.id in log.links), 0)
    first = max(start - 2 * WINDOW, 0)
    messages = log.messages[first:]
    wordings = [encoder.read(wording) for wording in wordings_of(messages, encoder.rank)]
    labels = _unlabelled(len(messages))
    if log.links:
        _label_by_links(labels, log, messages, wordings)
    else:
        _label_by_mentions(labels, messages, wordings)
    return Room(track_of(messages, wordings, encoder.rank), labels, start - first)


def room_of_scene(scene: Scene, encoder: LineEncoder) -> Room:
    """Whoever a line is for is taken to reply, if it wants a reply."""
    lines = [encoder.read(each) for each in wordings_of(scene.messages, encoder.rank, scene.bot)]
    labels = _unlabelled(len(lines))
    for number, row in enumerate(scene.rows):
        if row.message.author != scene.bot:
            wants = Purpose.WANTS_REPLY in row.purposes
            labels.addressee[number], labels.wants_reply[number] = number_of(row.to), wants
            labels.responders[number] = NOBODY
            labels.responders[number, 0] = number_of(row.to if wants else None)
    return Room(track_of(scene.messages, lines, encoder.rank, [scene.bot]), labels, 0)


def _unlabelled(count: int) -> Labels:
    unknown = (np.full(shape, UNKNOWN) for shape in ((count, 2), count, (count, 3), count))
    return Labels(np.arange(count), *unknown)


def _label_by_links(
    labels: Labels, log: Log, messages: Sequence[Message], wordings: Sequence[Line]
) -> None:
    rows = {message.id: row for row, message in enumerate(messages)}
    addressees, replies = log.linked_addressees(), log.linked_replies()
    for row, message in enumerate(messages):
        if message.id not in log.links:
            continue
        parents = [rows[parent] for parent in log.links[message.id] if parent in rows][:2]
        labels.parents[row, : len(parents)] = parents
        labels.addressee[row] = number_of(addressees[message.id])
        if row < len(messages) - 15:  # Replies to the last lines fall beyond the log's end.
            responders = list({number_of(reply.author): 0 for reply in replies[message.id]})
            labels.responders[row] = [*responders, *[NOBODY] * 3][:3]
            said = [wordings[rows[reply.id]].text for reply in replies[message.id]]
            wanted = wanted_reply(wordings[row].text, said, opens=row in parents)
            labels.wants_reply[row] = UNKNOWN if wanted is None else wanted


def _label_by_mentions(
    labels: Labels, messages: Sequence[Message], wordings: Sequence[Line]
) -> None:
    """A mention says whom a message is for. Mentions alone would teach that all are for somebody,
    so a line that breaks a long silence, by somebody not seen for a day, counts as for nobody.
    """
    last_seen: dict[str, float] = {}
    previous = -np.inf
    for row, (message, wording) in enumerate(zip(messages, wordings, strict=True)):
        now = message.time.timestamp()
        is_stranger = now - last_seen.get(message.author.id, -np.inf) > _STRANGER_SECONDS
        if message.author.is_bot:
            pass
        elif len(message.addressees) == 1:
            labels.addressee[row] = number_of(message.addressees[0])
        elif is_stranger and now - previous > _FRESH_START_SECONDS and not wording.called:
            labels.addressee[row] = UNKNOWN if message.addressees else NOBODY
        for person in (message.author, *message.addressees):
            last_seen[person.id] = now
        previous = now
