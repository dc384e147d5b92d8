"""Each message beside the ones before it, as features of timing, turn order and wording.

Training and live listening both come through here. Nothing later than a message is read.
Shapes: Q messages, each with a window of W earlier ones, nearest first. People are numbered
by slot: 0 is the author, 1 the other person who spoke last, and so on.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import one_hot, pad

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
from core.networks.interaction import Role

RECENT_TURNS = 6
RECENT_PEOPLE = 7
"""The speaker-interaction layer's reach. Everybody from the last slot on shares one vector."""

OWN_SIZE = SURFACE_SIZE + 20
PAIR_SIZE = 49
PERSON_SIZE = 10

_SECONDS = torch.tensor([15.0, 60, 240, 1200, 7200, 43200]).log()


class Windows(NamedTuple):
    vectors: Tensor
    """[rows, encoder size]: every row of the track."""
    surface: Tensor
    """[rows, SURFACE_SIZE]"""
    traits: Tensor
    """[rows, TRAIT_SIZE]"""
    rows: Tensor
    """[Q, 1 + W]: the row of the message, then those of its window."""
    valid: Tensor
    """[Q, W]"""
    slots: Tensor
    """[Q, W]: who wrote each."""
    told: Tensor
    """[Q, 1 + W]: the slot that each addresses by name; -1 for none, -2 for somebody absent."""
    roles: Tensor
    """[Q, RECENT_TURNS, RECENT_PEOPLE], oldest turn first, ending with the message itself."""
    own: Tensor
    """[Q, OWN_SIZE]"""
    pairs: Tensor
    """[Q, W, PAIR_SIZE]"""
    people: Tensor
    """[Q, W, PERSON_SIZE]: about the writer of each."""
    speakers: Tensor
    """[Q, W]: the writers' numbers, as in the track."""

    def to(self, device: torch.device) -> "Windows":
        return Windows(*(tensor.to(device) for tensor in self))

    def only(self, which: slice | Tensor) -> "Windows":
        return Windows(*self[:3], *(tensor[which] for tensor in self[3:]))


def windows_of(track: Track, own_rows: Tensor | None = None, firsts: Tensor | int = 0) -> Windows:
    """A window for each of `own_rows`, or for every row.

    A track may hold several spaces end to end. `firsts` then says where each row's space begins.
    """
    own_rows = torch.arange(track.length) if own_rows is None else own_rows
    rows = own_rows[:, None] - torch.arange(WINDOW + 1)
    start = torch.as_tensor(firsts).reshape(-1, 1)
    cast = torch.as_tensor(track.people)[rows.maximum(start)].masked_fill(
        (rows < start)[..., None], NOBODY
    )
    rows = rows.maximum(start)
    room = _Room(cast, torch.as_tensor(track.seconds)[rows])
    vectors = torch.as_tensor(track.vectors).float()
    surface = torch.as_tensor(track.surface)
    wording = _wording_features(track, vectors, rows, room)
    return Windows(
        vectors=vectors,
        surface=surface,
        traits=torch.as_tensor(track.traits).float(),
        rows=rows,
        valid=room.valid,
        slots=room.slots,
        told=room.told,
        roles=room.roles(),
        own=torch.cat([surface[own_rows], room.own_features()], dim=-1),
        pairs=torch.cat([room.pair_features(), wording], dim=-1) * room.valid[..., None],
        people=room.person_features(),
        speakers=room.speakers,
    )


class _Room:
    """Who spoke when, and named whom, in each window."""

    def __init__(self, cast: Tensor, seconds: Tensor) -> None:
        self.now, self.then = cast[:, :1], cast[:, 1:]
        self.author, self.speakers = self.now[..., SPEAKER], self.then[..., SPEAKER]
        self.valid = self.speakers != NOBODY
        self.ages = (seconds[:, :1] - seconds[:, 1:]).clamp(min=0).float() * self.valid
        self.mine = self.valid & (self.speakers == self.author)
        self.others = self.valid & ~self.mine
        # [Q, W, W]: the same person wrote both, and the second of the two is the nearer.
        self.same = (self.speakers[:, :, None] == self.speakers[:, None]) & self.valid[:, None]
        self.since = torch.ones(WINDOW, WINDOW).tril(-1).bool()
        self.later_by_them = (self.same & self.since).sum(dim=-1)
        self.is_latest = self.valid & (self.later_by_them == 0)
        newcomers = (self.is_latest & self.others).cumsum(dim=1)
        self.slots = newcomers.gather(1, self.same.byte().argmax(dim=-1)) * self.others
        self.to_author = self.valid & (self.then[..., ADDRESSED] == self.author[..., None]).any(-1)
        named = cast[..., NAMED.start]
        self.first_named = torch.where(named != NOBODY, named, cast[..., CALLED])
        # [Q, 1 + W, W]: the first names the writer of the second.
        self.names = (self.first_named[:, :, None] == self.speakers[:, None]) & self.valid[:, None]
        found = self.slots.gather(1, self.names.byte().argmax(dim=-1))
        told = torch.where(self.names.any(dim=-1), found, -2)
        told = told.masked_fill(self.first_named == self.author, 0)
        self.told = told.masked_fill(self.first_named == NOBODY, -1)
        self.author_to_them = (self.names[:, 1:] & self.mine[..., None]).transpose(1, 2)
        self.they_to_author = self.same & self.to_author[:, None]

    def roles(self) -> Tensor:
        turns, people = RECENT_TURNS, torch.arange(RECENT_PEOPLE)
        speaker = pad(self.slots[:, : turns - 1], (1, 0))[..., None]
        told = self.told[:, :turns, None]
        is_told = (told == people) & (people < RECENT_PEOPLE - 1)
        roles = torch.where(is_told, int(Role.ADDRESSEE), int(Role.OBSERVER))
        roles = roles.masked_fill(speaker == people, int(Role.SPEAKER))
        is_gap = pad(~self.valid[:, : turns - 1], (1, 0))
        roles = roles.masked_fill(is_gap[..., None], int(Role.PADDING))
        return roles.flip(1)

    def own_features(self) -> Tensor:
        recent = self.valid & (torch.arange(WINDOW) < 10)
        return _stacked(
            self.now[:, 0, NAMED.start] != NOBODY,
            self.now[:, 0, NAMED.start + 1] != NOBODY,
            self.now[:, 0, CALLED] != NOBODY,
            self.now[:, 0, REFERRED.start] != NOBODY,
            self.told[:, 0] == -2,
            self.mine.any(dim=1),
            self.mine[:, 0],
            _log(self.mine.sum(dim=1)),
            _log(_nearest(self.mine)),
            self._age_of_nearest(self.mine),
            self.to_author.any(dim=1),
            _log(_nearest(self.to_author)),
            self._age_of_nearest(self.to_author),
            self._age_of_nearest(self.valid),
            self._age_of_nearest(self.others),
            _log_seconds((self.ages * recent).amax(dim=1)),
            _log((self.is_latest & self.others & recent).sum(dim=1)),
            _log((self.is_latest & self.others & (self.ages < 600)).sum(dim=1)),
            _log((self.valid & (self.ages < 600)).sum(dim=1)),
            (self.told[:, 1:] != -1).sum(dim=1) / self.valid.sum(dim=1).clamp(min=1),
        )

    def pair_features(self) -> Tensor:
        speakers, told = self.speakers[..., None], self.told[:, 1:]
        distance = self.valid.cumsum(dim=1)
        mine_since = _count_nearer(self.mine)
        older = pad(self.ages[:, 1:], (0, 1))
        follows_author = self.others & pad(self.mine[:, 1:], (0, 1))
        age = self.ages.log1p()[..., None]
        return torch.cat(
            [
                torch.sigmoid(2 * (age - _SECONDS)),
                one_hot(distance.clamp(max=4), 5)[..., 1:4],
                one_hot(self.slots.clamp(max=3), 4)[..., 1:3],
                _stacked(
                    _log_seconds(self.ages),
                    _log_seconds(self.ages - self.ages[:, :1]),
                    _log_seconds(older - self.ages),
                    _log(distance),
                    _log(self.slots),
                    self.mine,
                    self.is_latest,
                    self.later_by_them == 1,
                    _log(self.later_by_them),
                    self.speakers == pad(self.speakers[:, 1:], (0, 1), value=NOBODY),
                    self.same.sum(dim=-1) == self.later_by_them + 1,
                    mine_since == 0,
                    _log(mine_since),
                    follows_author,
                    (self.now[..., NAMED] == speakers).any(dim=-1),
                    (self.now[..., CALLED, None] == speakers).any(dim=-1),
                    (self.now[..., REFERRED] == speakers).any(dim=-1),
                    self.to_author,
                    self.to_author & (_count_nearer(self.to_author) == 0),
                    self.to_author & ~(self.they_to_author & self.since).any(dim=-1),
                    (self.then[..., REFERRED] == self.author[..., None]).any(dim=-1),
                    told == -1,
                    (told != -1) & (self.first_named[:, 1:] == self.first_named[:, :1]),
                    (self.author_to_them & self.since).any(dim=-1),
                    _log((self.names[:, 1:].transpose(1, 2) & self.since).sum(dim=-1)),
                    self._partner(),
                    self._partners_with_author(),
                    _log(self.author_to_them.sum(dim=-1)),
                    _log(self.they_to_author.sum(dim=-1)),
                    _log((self.same & follows_author[:, None]).sum(dim=-1)),
                    _log(self.same.sum(dim=-1)),
                ),
            ],
            dim=-1,
        )

    def person_features(self) -> Tensor:
        speakers = self.speakers[..., None]
        return _stacked(
            (self.now[..., NAMED] == speakers).any(dim=-1),
            (self.now[..., CALLED, None] == speakers).any(dim=-1),
            self._partner(),
            self._partners_with_author(),
            _log(self.author_to_them.sum(dim=-1)),
            _log(self.they_to_author.sum(dim=-1)),
            _log(self.same.sum(dim=-1)),
            _log((self.same & (self.told[:, None, 1:] != -1)).sum(dim=-1)),
            _log_seconds(self.ages),
            _log(self.slots),
        )

    def _partner(self) -> Tensor:
        """The writer is the last person whom the author named."""
        naming = self.mine & (self.told[:, 1:] != -1)
        last = naming & (_count_nearer(naming) == 0)
        return (self.author_to_them & last[:, None]).any(dim=-1)

    def _partners_with_author(self) -> Tensor:
        """The author is the last person whom the writer named."""
        naming = self.same & (self.told[:, None, 1:] != -1)
        return naming.any(dim=-1) & self.to_author.gather(1, naming.byte().argmax(dim=-1))

    def _age_of_nearest(self, which: Tensor) -> Tensor:
        age = self.ages.gather(1, which.byte().argmax(dim=1, keepdim=True))[:, 0]
        return torch.where(which.any(dim=1), _log_seconds(age), 2.0)


def _wording_features(track: Track, vectors: Tensor, rows: Tensor, room: _Room) -> Tensor:
    """How alike each earlier message is to this one, and to the author's last."""
    keywords, rarities = (torch.as_tensor(column) for column in (track.keywords, track.rarities))
    lengths = rarities.norm(dim=1).clamp(min=1e-12)
    earlier = rows[:, 1:]
    their_words, their_rarities, their_vectors = (
        keywords[earlier],
        rarities[earlier],
        vectors[earlier],
    )

    def likeness(to: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """By sentence vector; by shared keywords, as a cosine; and by their plain weight."""
        shared = their_words.flatten(1)[..., None] == keywords[to][:, None]
        weights = (shared.float() @ rarities[to][..., None]).view_as(their_rarities)
        weight = (weights * their_rarities).sum(dim=-1)
        meaning = (their_vectors @ vectors[to][..., None])[..., 0]
        return meaning, weight / lengths[earlier] / lengths[to][:, None], weight

    *alike, weight = likeness(rows[:, 0])
    last_own = earlier.gather(1, room.mine.byte().argmax(dim=1, keepdim=True))[:, 0]
    to_last = room.others & room.mine.any(dim=1, keepdim=True)
    return 2 * _stacked(
        *alike,
        weight.log1p(),
        *((room.same * scores[:, None]).amax(dim=-1) for scores in alike),
        *(scores * to_last for scores in likeness(last_own)[:2]),
    )


def _stacked(*features: Tensor) -> Tensor:
    return torch.stack([feature.float() for feature in features], dim=-1)


def _log(count: Tensor) -> Tensor:
    return count.float().log1p() / 2


def _log_seconds(seconds: Tensor) -> Tensor:
    """About 0.7 for a minute, 1.4 for an hour, and at most 2, for two days."""
    return (seconds.clamp(min=0).log1p() / 6).clamp(max=2)


def _count_nearer(which: Tensor) -> Tensor:
    return which.cumsum(dim=1) - which.long()


def _nearest(which: Tensor) -> Tensor:
    return torch.where(which.any(dim=1), which.byte().argmax(dim=1), WINDOW)
