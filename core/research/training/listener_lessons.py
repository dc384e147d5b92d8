"""Stretches of a room to learn from, varied so that the listener meets every kind of room.

The only human links are from #ubuntu, which is fast, crowded and full of names. So its
conversations are also played again a few at a time, slowly and with the names hidden, which
gives true labels for rooms like Discord's and Slack's.
"""

import random
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from core.conversation.events import Person
from core.listening.tracks import ADDRESSED, NOBODY, SPEAKER, WINDOW, number_of
from core.research.corpus.labelled import BOT_ID
from core.research.training.listener_rooms import UNKNOWN, Labels, Room

STRETCH = 128
_BOT = number_of(Person(BOT_ID, ""))


def stretch_of(room: Room, first: int) -> Room:
    """A copy of the rows from `first` on, after a window of context."""
    context = min(first, WINDOW)
    rows = np.arange(first - context, min(first + STRETCH, room.track.length))
    return room.rows(rows, context)


def as_it_was(room: Room, first: int, rng: random.Random) -> Room:
    lesson = stretch_of(room, first)
    if rng.random() < 0.25:
        dice = _dice(rng)
        _hide_names(lesson, rng.random(), dice)
        lesson.track.seconds[:] = _with_exact_seconds(lesson.track.seconds, dice)
    return _with_a_stand_in(lesson, rng)


def with_mentions_hidden(room: Room, first: int, rng: random.Random) -> Room:
    lesson, dice = stretch_of(room, first), _dice(rng)
    hidden = _hide_names(lesson, rng.uniform(0.3, 1.0), dice)
    lesson.labels.addressee[~hidden & (lesson.labels.addressee != NOBODY)] = UNKNOWN
    # Were the kind of time stamp to give the source away, each would be learnt separately.
    seconds = lesson.track.seconds
    if rng.random() < 0.5:
        seconds[:] = (
            seconds // 60 * 60 if (seconds % 60).any() else _with_exact_seconds(seconds, dice)
        )
    return lesson


def slowed_down(room: Room, rng: random.Random) -> Room:
    """Some of a linked room's conversations, one after another with a little overlap."""
    dice = _dice(rng)
    conversations = _conversations(room)
    rng.shuffle(conversations)
    seconds = _with_exact_seconds(room.track.seconds, dice)
    pace, lull = dice.lognormal(0.3, 1.1), dice.lognormal(6.0, 1.5)
    rows: list[int] = []
    times: list[float] = []
    opens_at = 0.0
    for members in conversations:
        conversation = members[:40]
        gaps = np.diff(seconds[conversation], prepend=seconds[conversation[0]])
        gaps *= pace * dice.lognormal(0, 0.7, len(gaps))
        # People step away, and come back with the answer an hour later.
        gaps += (dice.random(len(gaps)) < 0.06) * dice.lognormal(7.2, 1.2, len(gaps))
        gaps[0] = 0
        when = opens_at + gaps.cumsum()
        rows += conversation
        times += list(when)
        overlaps = rng.random() < 0.3
        opens_at = rng.choice(list(when)) if overlaps else when[-1]
        opens_at += dice.lognormal(3.5, 1.2) if overlaps else lull * dice.lognormal(0, 1.5)
        if len(rows) >= STRETCH:
            break
    order = np.argsort(times, kind="stable")
    lesson = room.rows(np.array(rows)[order], 0)
    lesson.track.seconds[:] = np.array(times)[order]
    _hide_names(lesson, rng.choice([0.5, 0.8, 0.95]), dice)
    return _with_a_stand_in(lesson, rng)


def scenes_in_a_row(scenes: Sequence[Room], rng: random.Random) -> Room:
    """One room's day: scenes with the same bot, and a few members who keep coming back."""
    dice, members, parts, now = _dice(rng), range(1, rng.randint(8, 20)), [], 0.0
    for scene in scenes:
        part = scene.rows(np.arange(scene.track.length), 0)
        track, labels = part.track, part.labels
        cast = sorted(set(track.people.flatten().tolist()) - {_BOT, NOBODY})
        seats = dict(zip(cast, rng.sample(members, len(members)), strict=False))
        for column in (track.people, labels.addressee, labels.responders):
            column[:] = np.vectorize(lambda who, seats=seats: seats.get(who, who))(column)
        gaps = np.diff(track.seconds, prepend=track.seconds[0]) * dice.lognormal(
            0, 0.5, track.length
        )
        track.seconds[:] = now + dice.lognormal(6.5, 1.8) + gaps.cumsum()
        now = track.seconds[-1]
        parts.append(part)
    track = parts[0].track.then(*(part.track for part in parts[1:]))
    if rng.random() < 0.2:
        track.seconds[:] = track.seconds // 60 * 60
    labels = Labels(*map(np.concatenate, zip(*(part.labels for part in parts), strict=True)))
    return Room(track, labels, 0)


def _with_a_stand_in(lesson: Room, rng: random.Random) -> Room:
    """Now and then a real person is marked as the bot, or only written scenes would have one."""
    if rng.random() < 0.35:
        speakers = lesson.track.people[:, SPEAKER]
        lesson.track.traits[speakers == rng.choice(speakers.tolist()), -1] = 1
    return lesson


def _conversations(room: Room) -> list[list[int]]:
    """The rows of each conversation that opens within the labelled part."""
    found: dict[int, list[int]] = {}
    roots: dict[int, int] = {}
    for row, parent in enumerate(room.labels.parents[:, 0].tolist()):
        if parent == row or parent in roots:
            roots[row] = roots.get(parent, row)
            found.setdefault(roots[row], []).append(row)
    return list(found.values())


def _hide_names(lesson: Room, share: float, dice: np.random.Generator) -> NDArray[np.bool_]:
    hidden = dice.random(lesson.track.length) < share
    lesson.track.people[hidden, ADDRESSED] = NOBODY
    return hidden


def _with_exact_seconds(
    seconds: NDArray[np.float64], dice: np.random.Generator
) -> NDArray[np.float64]:
    """IRC logs give only the minute. This spreads each minute's lines over it, in order."""
    return np.sort(seconds + dice.uniform(0, 60, len(seconds)))


def _dice(rng: random.Random) -> np.random.Generator:
    return np.random.default_rng(rng.getrandbits(32))
