"""The listener's network.

It looks twice. The first look guesses which earlier message each one replies to. Those guesses,
kept for the messages in the window, say who has been talking with whom even where nobody uses
names, and the second look decides with their help. Shapes are as in `core.listening.windows`.
"""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, pad

from core.listening.tracks import FIT_SIZE, SURFACE_SIZE, TRAIT_SIZE, WINDOW
from core.listening.windows import (
    OWN_SIZE,
    PAIR_SIZE,
    PERSON_SIZE,
    RECENT_PEOPLE,
    RECENT_TURNS,
    Windows,
)
from core.networks.checkpoint import Checkpoint, load_network, save_checkpoint
from core.networks.interaction import SpeakerInteraction

_NEVER = -1e4
_BELIEF_SIZE, _FIT_FEATURES = 10, 5


@dataclass(frozen=True)
class ListenerShape:
    encoder_size: int = 384
    text_size: int = 32
    interlocutor_size: int = 32
    hidden_size: int = 64
    dropout: float = 0.2
    reads_traits: bool = False
    """The English listener of the first release has none."""
    has_interaction: bool = True
    """Without ICRED's speaker-interaction layer, for the ablation."""


class Judgement(NamedTuple):
    links: Tensor
    """[Q, 1 + W] log chances: that it replies to nothing, or to each message of the window."""
    addressees: Tensor
    """[Q, slots] log chances. Slot 0, the author's, stands for nobody."""
    responders: Tensor
    """[Q, slots] logits that each person replies to it. Slot 0 stands for somebody new."""
    wants_reply: Tensor
    """[Q] logits."""


class FirstLook(NamedTuple):
    links: Tensor
    text: Tensor
    """[rows, text_size]"""
    own: Tensor
    """[Q, hidden_size]"""
    pairs: Tensor
    """[Q, W, hidden_size]"""


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs))


class ListenerNetwork(nn.Module):
    def __init__(self, shape: ListenerShape) -> None:
        super().__init__()
        self.shape = shape
        text, person, hidden = shape.text_size, shape.interlocutor_size, shape.hidden_size
        self.dropout = nn.Dropout(shape.dropout)
        traits, fits = (TRAIT_SIZE, _FIT_FEATURES) if shape.reads_traits else (0, 0)
        purposes = max(traits - 2 * FIT_SIZE, 0)
        self.text = _mlp(shape.encoder_size + SURFACE_SIZE + traits, hidden, text)
        self.interaction = SpeakerInteraction(text, person)

        self.own = _mlp(OWN_SIZE + text + purposes, hidden, hidden)
        self.earlier = nn.Linear(text + SURFACE_SIZE + purposes, hidden, bias=False)
        self.asking = nn.Linear(text, text, bias=False)
        self.pair = nn.Linear(PAIR_SIZE + text + fits, hidden)
        self.pair_mix = nn.Linear(hidden, hidden)
        self.first_link = nn.Linear(hidden, 1)
        self.first_opening = _mlp(hidden, hidden, 1)

        self.summary = _mlp(2 * hidden + person + 2, hidden, hidden)
        self.rethink = nn.Linear(hidden + _BELIEF_SIZE, hidden)
        self.writer = nn.Linear(person, hidden, bias=False)
        self.rethink_mix = nn.Linear(hidden, hidden)
        self.link = nn.Linear(hidden, 1)
        self.opening = _mlp(hidden, hidden, 1)

        self.person = nn.Linear(hidden + PERSON_SIZE + 3, hidden)
        self.person_context = nn.Linear(hidden, hidden, bias=False)
        self.person_scores = _mlp(hidden, hidden // 2, 2)
        self.room_scores = _mlp(2 * hidden + 1, hidden, 3)
        self.next_speaker = nn.Linear(person + text, person, bias=False)

    @property
    def device(self) -> torch.device:
        return self.link.weight.device

    def first_look(self, seen: Windows) -> FirstLook:
        vectors = self.dropout(seen.vectors) * self.shape.encoder_size**0.5 / 4
        now, then = seen.rows[:, 0], seen.rows[:, 1:]
        wording, purposes, fits = [vectors, seen.surface], [], []
        if self.shape.reads_traits:
            purposes, fits = [2 * seen.traits[:, 2 * FIT_SIZE :]], [_fit_features(seen)]
            wording += [3 * self.dropout(seen.traits[:, : 2 * FIT_SIZE]), *purposes]
        text = self.text(torch.cat(wording, dim=-1))
        own = self.own(torch.cat([seen.own, text[now], *(p[now] for p in purposes)], dim=-1))
        earlier = self.earlier(torch.cat([text, seen.surface, *purposes], dim=-1))
        fit = self.asking(text[now])[:, None] * _at(text, then)
        pairs = self.pair(torch.cat([seen.pairs, fit, *fits], dim=-1))
        pairs = pairs + _at(earlier, then) + own[:, None]
        pairs = gelu(self.pair_mix(gelu(pairs)))
        links = _link_chances(self.first_opening(own), self.first_link(pairs), seen.valid)
        return FirstLook(links, text, own, pairs)

    def second_look(self, seen: Windows, first: FirstLook, guesses: Tensor) -> Judgement:
        """guesses: [rows, 1 + W], the first look's link chances for every row of the track."""
        written_by = seen.slots.masked_fill(~seen.valid, -1)
        slots = (written_by[..., None] == seen.slot_numbers).float()  # [Q, W, slots]
        partners, beliefs = _beliefs(seen, slots, guesses)
        turns = _at(first.text, seen.rows[:, :RECENT_TURNS].flip(1))
        # ICRED's A: [Q, RECENT_PEOPLE, person]
        matrix = turns.new_zeros(turns.shape[0], RECENT_PEOPLE, self.shape.interlocutor_size)
        if self.shape.has_interaction:
            matrix = self.interaction(turns, seen.roles)
        sharing = seen.slot_numbers.clamp(max=RECENT_PEOPLE - 1)

        chances = first.links.exp()
        likeliest = (chances[:, 1:, None] * first.pairs).sum(dim=1)
        sureness = torch.stack([chances[:, 0], chances[:, 1:].amax(dim=1)], dim=-1).detach()
        summary = self.summary(torch.cat([first.own, likeliest, matrix[:, 0], sureness], dim=-1))
        beliefs = torch.cat([beliefs, chances[:, 1:, None].detach()], dim=-1)
        pairs = self.rethink(torch.cat([first.pairs, beliefs], dim=-1)) + summary[:, None]
        pairs = pairs + slots @ self.writer(matrix)[:, sharing]
        pairs = first.pairs + gelu(self.rethink_mix(gelu(pairs)))
        links = _link_chances(self.opening(summary), self.link(pairs), seen.valid)

        # A reply is for the writer of its parent, or, if that is the author, for whom that was.
        chances = links[:, 1:].exp()
        mine = slots[..., :1]
        reached = (chances[..., None] * (slots * (1 - mine) + partners * mine)).sum(dim=1)
        reached = torch.cat([1 - reached[:, 1:].sum(dim=1, keepdim=True), reached[:, 1:]], dim=1)
        prior = reached.clamp(min=1e-4).log()

        by_slot = slots.transpose(1, 2)
        latest = by_slot * (by_slot.cumsum(dim=-1) == 1)
        engaged = (partners * mine).sum(dim=1).log1p()
        about = [
            latest @ pairs,
            latest @ seen.people,
            torch.stack([reached, prior / 4, engaged], -1),
        ]
        people = self.person(torch.cat(about, dim=-1)) + self.person_context(summary)[:, None]
        is_for, replies = self.person_scores(gelu(people)).unbind(-1)
        likeliest = (chances[..., None] * pairs).sum(dim=1)
        room = self.room_scores(torch.cat([summary, likeliest, reached[:, :1]], dim=-1))

        # The paper's equation 9, with h_C the maximum over A.
        context = torch.cat([matrix.amax(dim=1), turns[:, -1]], dim=-1)
        replies = replies + (matrix @ self.next_speaker(context)[..., None])[:, sharing, 0]

        absent = pad(by_slot[:, 1:].sum(dim=-1) == 0, (1, 0))
        is_for = prior + torch.cat([room[:, :1], is_for[:, 1:]], dim=1)
        replies = torch.cat([room[:, 1:2], replies[:, 1:]], dim=1)
        return Judgement(
            links=links,
            addressees=is_for.masked_fill(absent, _NEVER).log_softmax(dim=-1),
            responders=replies.masked_fill(absent, _NEVER),
            wants_reply=room[:, 2],
        )


def _at(table: Tensor, rows: Tensor) -> Tensor:
    return table.index_select(0, rows.flatten()).view(*rows.shape, table.shape[-1])


def _fit_features(seen: Windows) -> Tensor:
    """[Q, W, _FIT_FEATURES]: what the line encoder makes of each earlier line as the parent."""
    as_reply, as_parent = (
        _at(seen.traits[:, start : start + FIT_SIZE], seen.rows[:, 1:]) for start in (0, FIT_SIZE)
    )
    own = seen.traits[seen.rows[:, 0]][..., None]
    fit = (as_parent @ own[:, :FIT_SIZE])[..., 0]
    known = fit.masked_fill(~seen.valid, -1.0)
    by_slot = (seen.slots[:, None] == seen.slot_numbers[:, None]).float()
    most = (by_slot * (known[:, None] + 1)).amax(dim=-1) - 1
    features = [
        fit,
        fit - known.amax(dim=1, keepdim=True),
        most.gather(1, seen.slots),
        (as_reply @ own[:, :FIT_SIZE])[..., 0],
        (as_parent @ own[:, FIT_SIZE : 2 * FIT_SIZE])[..., 0],
    ]
    found: Tensor = 3 * torch.stack(features, dim=-1) * seen.valid[..., None]
    return found


def _link_chances(opening: Tensor, earlier: Tensor, valid: Tensor) -> Tensor:
    scores = torch.cat([opening, earlier[..., 0].masked_fill(~valid, _NEVER)], dim=1)
    return scores.float().log_softmax(dim=-1)


@torch.no_grad()
def _beliefs(seen: Windows, slots: Tensor, guesses: Tensor) -> tuple[Tensor, Tensor]:
    """Follow the guessed links through the window.

    Returns whom each earlier message was for, [Q, W, slots], and features of each, [Q, W, 9].
    """
    with torch.autocast(slots.device.type, enabled=False):
        valid = seen.valid.float()
        rows = _at(guesses, seen.rows[:, 1:]) * valid[..., None]
        # Row j holds chances by distance from j. Read in rows one shorter, they lie by position.
        shifted = rows.flatten(1)[:, : WINDOW * WINDOW].view(-1, WINDOW, WINDOW)
        links = shifted * (valid.new_ones(WINDOW, WINDOW).triu(1) * valid[:, None])
        same = slots @ slots.mT
        own_links = links * same
        other_links = links - own_links
        told = seen.told[:, 1:, None]
        named, is_unnamed = (told == seen.slot_numbers).float(), (told == -1).float()
        chains = _Chains(own_links * is_unnamed)
        partners = chains.down(named + is_unnamed * (other_links @ slots))

        mine, chains = slots[..., :1], _Chains(links)
        last_mine = mine * (mine.cumsum(dim=1) == 1)
        lineage = chains.up(last_mine)
        roots = (1 - links.sum(dim=-1, keepdim=True)) * lineage
        together, descends = chains.down(torch.cat([roots, last_mine], dim=-1)).chunk(2, -1)
        to_author = partners[..., :1]
        features = [
            to_author,
            rows[..., :1],
            together,
            descends,
            lineage,
            (mine.mT @ links).mT,
            ((1 - mine).mT @ other_links).mT,
            slots @ (last_mine.mT @ partners).mT,
            (same @ to_author).log1p(),
        ]
        return partners, torch.cat(features, dim=-1)


class _Chains:
    """Each message also gets what its ancestors have, or its descendants, by the chance of each.

    ONNX has no solver, so each step doubles the length of the chains that have been followed.
    """

    def __init__(self, links: Tensor) -> None:
        self._steps = [links]
        while 2 ** len(self._steps) < WINDOW:
            self._steps.append(self._steps[-1] @ self._steps[-1])

    def down(self, values: Tensor) -> Tensor:
        for step in self._steps:
            values = values + step @ values
        return values

    def up(self, values: Tensor) -> Tensor:
        values = values.mT
        for step in self._steps:
            values = values + values @ step
        return values.mT


def tensors_of(windows: Windows, device: torch.device | None = None) -> Windows:
    tensors = (torch.as_tensor(each, device=device) for each in windows)
    return Windows(*(each.float() if each.is_floating_point() else each for each in tensors))


class WholeNetwork(nn.Module):
    """Both looks. This is what is exported to ONNX, and `core.listening.inference` runs it."""

    def __init__(self, network: ListenerNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, guesses: Tensor, is_known: Tensor, *windows: Tensor) -> tuple[Tensor, ...]:
        seen = tensors_of(Windows(*windows))
        first, now = self.network.first_look(seen), seen.rows[:, 0]
        own = torch.where(is_known[:, None], guesses[now], first.links.exp())
        judged = self.network.second_look(seen, first, guesses.index_put((now,), own))
        return (
            own,
            judged.links.exp(),
            judged.addressees.exp(),
            judged.responders.sigmoid(),
            judged.wants_reply.sigmoid(),
        )


KIND = "listener"
"""The network alone. `core.listening.weights` has the file that the bot runs."""


def save_listener(path: Path, model: ListenerNetwork, training: Mapping[str, Any]) -> None:
    details = {"shape": asdict(model.shape), "training": training}
    save_checkpoint(path, KIND, Checkpoint(model.state_dict(), details))


def load_listener(path: Path) -> ListenerNetwork:
    return load_network(path, [KIND], lambda _, shape: ListenerNetwork(ListenerShape(**shape)))[0]
