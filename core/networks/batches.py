"""From turns of text to the tensors that the papers' networks read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from core.conversation.turns import Turn
from core.networks.roles import Role, roles_in
from core.text.vocabulary import END, PAD

WINDOW = 5
"""How many turns of context the networks read."""
MAX_WORDS = 20
MAX_PIECES = 32
"""Twenty words rarely need more. A pasted path or hash would, and is cut."""


@dataclass(frozen=True, slots=True)
class Scene:
    """One context in word pieces, seen by the responding speaker and the target addressee."""

    utterances: Sequence[Sequence[int]]
    roles: Sequence[Sequence[int]]
    """For each turn, the roles of those two, and then of whoever else speaks in the context."""
    people: tuple[int, int] = (0, 0)
    """The digests of the two, for the persona model. 0 is a stranger."""


BLANK = Scene([], [])


class ContextBatch(NamedTuple):
    words: Tensor
    """[utterances, length]: the utterances of all contexts, end to end."""
    turns: Tensor
    """[batch, turns]: the row of `words` that each turn is."""
    roles: Tensor
    """[batch, turns, people]"""
    people: Tensor
    """[batch, 2]"""

    @property
    def said(self) -> Tensor:
        """[batch, turns]: which turns are real."""
        return self.roles[..., 0] != Role.PADDING


def cast_of(context: Sequence[Turn], speaker: str, addressee: str) -> list[str]:
    """Who each column of a scene's roles is."""
    others = dict.fromkeys(t.speaker for t in context if t.speaker not in (speaker, addressee))
    return [speaker, addressee, *others]


def scene_of(
    context: Sequence[Turn],
    pieces: Sequence[Sequence[int]],
    speaker: str,
    addressee: str,
    people: tuple[int, int] = (0, 0),
) -> Scene:
    cast = cast_of(context, speaker, addressee)
    return Scene(
        utterances=[utterance[:MAX_PIECES] or [END] for utterance in pieces],
        roles=[roles_in(turn.speaker, turn.addressees, cast) for turn in context],
        people=people,
    )


def first_words(text: str) -> str:
    return " ".join(text.split()[:MAX_WORDS])


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[PAD] * (width - len(row))] for row in rows], device=device)


def batch_of(scenes: Sequence[Scene], device: torch.device) -> ContextBatch:
    depth = max(1, *(len(scene.utterances) for scene in scenes))
    cast = max((len(scene.roles[0]) for scene in scenes if scene.roles), default=2)
    nobody = [int(Role.PADDING)] * cast
    words: list[Sequence[int]] = []
    turns, roles = [], []
    for scene in scenes:
        first, missing = len(words), depth - len(scene.utterances)
        words.extend(scene.utterances)
        turns.append([*range(first, len(words)), *[0] * missing])
        roles.append([*([*row, *nobody[len(row) :]] for row in scene.roles), *[nobody] * missing])
    people = [scene.people for scene in scenes]
    return ContextBatch(
        padded(words or [[END]], device),
        *(torch.tensor(part, device=device) for part in (turns, roles, people)),
    )


def packed(batch: ContextBatch, chosen: Tensor) -> tuple[Tensor, Tensor]:
    """The words of the `chosen` turns of each context, in order and without gaps.

    Returns their places in the flattened `batch.words`, [batch, length], and which are real.
    """
    order, present = _word_order(batch, chosen)
    width = batch.words.shape[1]
    return batch.turns.gather(1, order // width) * width + order % width, present


def joined(batch: ContextBatch, chosen: Tensor) -> tuple[Tensor, Tensor]:
    """The `chosen` turns of each context as one row of words, and the turn that each word is of."""
    order, present = _word_order(batch, chosen)
    words = batch.words[batch.turns].flatten(1).gather(1, order)
    return words.masked_fill(~present, PAD), order // batch.words.shape[1]


def _word_order(batch: ContextBatch, chosen: Tensor) -> tuple[Tensor, Tensor]:
    kept = ((batch.words != PAD)[batch.turns] & chosen[..., None]).flatten(1)
    order = (~kept).byte().argsort(dim=1, stable=True)[:, : max(int(kept.sum(dim=1).max()), 1)]
    return order, kept.gather(1, order)
