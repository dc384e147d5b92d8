"""Each message beside the ones before it, as features of timing, turn order and wording.

Training and live listening both come through here. Nothing later than a message is read.
Shapes: Q messages, each with a window of W earlier ones, nearest first. People are numbered
by slot: 0 is the author, 1 the other person who spoke last, and so on. A set of a window's
messages is held as the bits of one number, so nothing here grows with the square of W.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.listening.tracks import (
    ADDRESSED,
    CALLED,
    NAMED,
    NOBODY,
    REFERRED,
    SPEAKER,
    SURFACE_SIZE,
    WINDOW,
    Track,
)
from core.networks.roles import Role

RECENT_TURNS = 6
RECENT_PEOPLE = 7
"""The speaker-interaction layer's reach. Everybody from the last slot on shares one vector."""

OWN_SIZE = SURFACE_SIZE + 20
PAIR_SIZE = 49
PERSON_SIZE = 10

Array = NDArray[Any]

_SECONDS = np.log(np.array([15, 60, 240, 1200, 7200, 43200], np.float32))[:, None, None]
_LOGS = np.log1p(np.arange(WINDOW + 2, dtype=np.float32)) / 2
_BITS = 1 << np.arange(WINDOW)
_NEARER = _BITS - 1
_SET_SIZE, _MATCHES_NOTHING = 64, -2
_OF_THE_TRACK = 4
"""So many fields of `Windows` come before those that have a row for each message."""


class Windows(NamedTuple):
    """Arrays, or for torch, tensors."""

    vectors: Any
    """[rows, encoder size]: every row of the track."""
    surface: Any
    """[rows, SURFACE_SIZE]"""
    traits: Any
    """[rows, TRAIT_SIZE]"""
    slot_numbers: Any
    """[slots]: 0, 1, 2 and so on, as far as any of the windows needs."""
    rows: Any
    """[Q, 1 + W]: the row of the message, then those of its window."""
    valid: Any
    """[Q, W]"""
    slots: Any
    """[Q, W]: who wrote each."""
    told: Any
    """[Q, 1 + W]: the slot that each addresses by name; -1 for none, -2 for somebody absent."""
    roles: Any
    """[Q, RECENT_TURNS, RECENT_PEOPLE], oldest turn first, ending with the message itself."""
    own: Any
    """[Q, OWN_SIZE]"""
    pairs: Any
    """[Q, W, PAIR_SIZE]"""
    people: Any
    """[Q, W, PERSON_SIZE]: about the writer of each."""
    speakers: Any
    """[Q, W]: the writers' numbers, as in the track."""

    def only(self, which: Any) -> "Windows":
        return Windows(*self[:_OF_THE_TRACK], *(each[which] for each in self[_OF_THE_TRACK:]))


def windows_of(track: Track, own_rows: Array | None = None, firsts: Array | int = 0) -> Windows:
    """A window for each of `own_rows`, or for every row.

    A track may hold several spaces end to end. `firsts` then says where each row's space begins.
    """
    own_rows = np.arange(track.length) if own_rows is None else own_rows
    reach, start = own_rows[:, None] - np.arange(WINDOW + 1), np.reshape(firsts, (-1, 1))
    rows = np.maximum(reach, start)
    cast = track.people.T[:, rows]
    cast[:, reach < start] = NOBODY
    room = _Room(cast, track.seconds[rows])
    pairs = _stacked(*room.pair_features(), *_wording_features(track, rows, room))
    return Windows(
        vectors=track.vectors,
        surface=track.surface,
        traits=track.traits,
        slot_numbers=np.arange(1 + room.slots.max(initial=1)),
        rows=rows,
        valid=room.valid,
        slots=room.slots,
        told=room.told,
        roles=room.roles(),
        own=np.concatenate([track.surface[own_rows], _stacked(*room.own_features())], axis=-1),
        pairs=np.ascontiguousarray(pairs * room.valid[..., None]),
        people=np.ascontiguousarray(_stacked(*room.person_features())),
        speakers=room.speakers,
    )


class _Room:
    """Who spoke when, and named whom, in each window. `cast` is [columns of people, Q, 1 + W]."""

    def __init__(self, cast: Array, seconds: Array) -> None:
        self.now, self.then = cast[..., :1], cast[..., 1:]
        self.author, self.speakers = self.now[SPEAKER], self.then[SPEAKER]
        self.valid = valid = self.speakers != NOBODY
        self.ages = np.maximum(seconds[:, :1] - seconds[:, 1:], 0).astype(np.float32) * valid
        self.mine = valid & (self.speakers == self.author)
        self.others = valid & ~self.mine
        self.to_author = valid & (self.then[ADDRESSED] == self.author).any(axis=0)
        self.first_named = np.where(cast[NAMED.start] != NOBODY, cast[NAMED.start], cast[CALLED])
        writers = np.where(valid, self.speakers, _MATCHES_NOTHING)
        # Sets: for each message, those by the same writer, and those that name its writer.
        self.same = _where_in(writers, self.speakers)
        self.naming_them = _where_in(self.first_named[:, 1:], self.speakers) * valid
        self.later_by_them = np.bitwise_count(self.same & _NEARER)
        self.is_latest = valid & (self.later_by_them == 0)
        newcomers = (self.is_latest & self.others).cumsum(axis=1)
        self.slots = _at(newcomers, _nearest_in(self.same)) * self.others
        by_the_named = _where_in(writers, self.first_named)
        self.told = np.where(by_the_named, _at(self.slots, _nearest_in(by_the_named)), -2)
        self.told[self.first_named == self.author] = 0
        self.told[self.first_named == NOBODY] = -1
        mine, to_author = _set_of(self.mine), _set_of(self.to_author)
        self.naming = _set_of(self.told[:, 1:] != -1)
        self.author_to_them, self.they_to_author = self.naming_them & mine, self.same & to_author
        self.log_ages, self.log_slots = _log_seconds(self.ages), _LOGS[self.slots]
        self.is_named = (self.now[NAMED] == self.speakers).any(axis=0)
        self.is_called = self.now[CALLED] == self.speakers
        self.ties = (
            # The writer is the last person whom the author named, and the other way round.
            self.author_to_them & _only_nearest(mine & self.naming) != 0,
            _only_nearest(self.same & self.naming) & to_author != 0,
            _log_size(self.author_to_them),
            _log_size(self.they_to_author),
        )

    def roles(self) -> Array:
        turns, people = RECENT_TURNS, np.arange(RECENT_PEOPLE)
        told = self.told[:, :turns, None]
        is_told = (told == people) & (people < RECENT_PEOPLE - 1)
        roles = np.where(is_told, int(Role.ADDRESSEE), int(Role.OBSERVER))
        roles[:, 0, 0] = Role.SPEAKER
        roles[:, 1:][self.slots[:, : turns - 1, None] == people] = Role.SPEAKER
        roles[:, 1:][~self.valid[:, : turns - 1]] = Role.PADDING
        return roles[:, ::-1].astype(np.int64, order="C")

    def own_features(self) -> tuple[Array, ...]:
        recent, is_fresh = self.valid & (np.arange(WINDOW) < 10), self.ages < 600
        kinds = np.array([self.mine, self.to_author, self.valid, self.others])
        is_any, nearest = kinds.max(axis=-1), kinds.argmax(axis=-1)
        distances = _LOGS[np.where(is_any, nearest, WINDOW)]
        ages = np.where(is_any, self.log_ages[np.arange(len(recent)), nearest], 2)
        latest = self.is_latest & self.others
        counted = np.array([self.mine, latest & recent, latest & is_fresh, self.valid & is_fresh])
        counts = _LOGS[counted.sum(axis=-1)]
        return (
            *(self.now[NAMED.start : REFERRED.start + 1, :, 0] != NOBODY),
            self.told[:, 0] == -2,
            is_any[0],
            self.mine[:, 0],
            counts[0],
            distances[0],
            ages[0],
            is_any[1],
            distances[1],
            *ages[1:],
            (self.log_ages * recent).max(axis=1),
            *counts[1:],
            np.bitwise_count(self.naming[:, 0]) / np.maximum(self.valid.sum(axis=1), 1),
        )

    def pair_features(self) -> tuple[Array, ...]:
        told, distance = self.told[:, 1:], self.valid.cumsum(axis=1)
        mine_since, by_them = _count_nearer(self.mine), np.bitwise_count(self.same)
        follows_author = self.others & _next_older(self.mine, False)
        return (
            *(1 / (1 + np.exp(2 * (_SECONDS - np.log1p(self.ages))))),
            *(distance == steps for steps in (1, 2, 3)),
            *(self.slots == slot for slot in (1, 2)),
            self.log_ages,
            _log_seconds(self.ages - self.ages[:, :1]),
            _log_seconds(_next_older(self.ages, 0) - self.ages),
            _LOGS[distance],
            self.log_slots,
            self.mine,
            self.is_latest,
            self.later_by_them == 1,
            _LOGS[self.later_by_them],
            self.speakers == _next_older(self.speakers, NOBODY),
            by_them == self.later_by_them + 1,
            mine_since == 0,
            _LOGS[mine_since],
            follows_author,
            self.is_named,
            self.is_called,
            (self.now[REFERRED] == self.speakers).any(axis=0),
            self.to_author,
            self.to_author & (_count_nearer(self.to_author) == 0),
            self.to_author & (self.they_to_author & _NEARER == 0),
            (self.then[REFERRED] == self.author).any(axis=0),
            told == -1,
            (told != -1) & (self.first_named[:, 1:] == self.first_named[:, :1]),
            self.author_to_them & _NEARER != 0,
            _log_size(self.naming_them & _NEARER),
            *self.ties,
            _log_size(self.same & _set_of(follows_author)),
            _LOGS[by_them],
        )

    def person_features(self) -> tuple[Array, ...]:
        return (
            self.is_named,
            self.is_called,
            *self.ties,
            _log_size(self.same),
            _log_size(self.same & self.naming),
            self.log_ages,
            self.log_slots,
        )

    def most_by_them(self, scores: Array) -> Array:
        """For each message, the highest score of any by its writer, and at least 0."""
        places = self.slots + (WINDOW + 1) * np.arange(len(scores))[:, None]
        most = np.zeros((WINDOW + 1) * len(scores), np.float32)
        np.maximum.at(most, places.ravel(), (scores * self.valid).ravel())
        found: Array = most[places]
        return found


def _wording_features(track: Track, rows: Array, room: _Room) -> list[Array]:
    """How alike each earlier message is to this one, and to the author's last."""
    earlier = rows[:, 1:]
    both = np.stack([rows[:, 0], _at(earlier, room.mine.argmax(axis=1, keepdims=True))[:, 0]], 1)
    lengths = np.sqrt(np.einsum("rk,rk->r", track.rarities, track.rarities)).clip(min=1e-12)
    shared = track.keywords[both][..., None] == track.keywords[earlier].reshape(len(rows), 1, 1, -1)
    matched = track.rarities[both][:, :, None] @ shared.astype(np.float32)
    theirs = track.rarities[earlier]
    weights = np.einsum("qbwk,qwk->bqw", matched.reshape(len(rows), 2, *theirs.shape[1:]), theirs)
    cosines = weights / lengths[earlier] / lengths[both.T][..., None]
    vectors = track.vectors.astype(np.float32)
    meanings = np.moveaxis(vectors[earlier] @ vectors[both].swapaxes(1, 2), -1, 0)
    to_last = room.others & room.mine.any(axis=1, keepdims=True)
    features = (
        meanings[0],
        cosines[0],
        np.log1p(weights[0]),
        room.most_by_them(meanings[0]),
        room.most_by_them(cosines[0]),
        meanings[1] * to_last,
        cosines[1] * to_last,
    )
    return [2 * feature for feature in features]


def _where_in(window: Array, wanted: Array) -> Array:
    """For each of `wanted`, [Q, n], the set of the places that hold it in `window`, [Q, W]."""
    padded = np.full((len(window), 1, _SET_SIZE), _MATCHES_NOTHING)
    padded[:, 0, :WINDOW] = window
    bits = np.packbits(wanted[..., None] == padded, bitorder="little")
    return bits.view("<i8").reshape(wanted.shape)


def _set_of(which: Array) -> Array:
    found: Array = (which @ _BITS)[:, None]
    return found


def _only_nearest(sets: Array) -> Array:
    return sets & -sets


def _nearest_in(sets: Array) -> Array:
    """0 for an empty one."""
    found: Array = np.bitwise_count(np.maximum(_only_nearest(sets) - 1, 0))
    return found


def _at(values: Array, places: Array) -> Array:
    return values[np.arange(len(values))[:, None], places]


def _next_older(values: Array, last: object) -> Array:
    shifted = np.full_like(values, last)
    shifted[:, :-1] = values[:, 1:]
    return shifted


def _stacked(*features: Array) -> Array:
    return np.moveaxis(np.array(features, np.float32), 0, -1)


def _log_size(sets: Array) -> Array:
    return _LOGS.take(np.bitwise_count(sets))


def _log_seconds(seconds: Array) -> Array:
    """About 0.7 for a minute, 1.4 for an hour, and at most 2, for two days."""
    found: Array = np.minimum(np.log1p(np.maximum(seconds, 0)) / 6, 2)
    return found


def _count_nearer(which: Array) -> Array:
    found: Array = which.cumsum(axis=1) - which
    return found
