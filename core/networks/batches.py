"""From turns of text to the tensors that ICRED reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from core.conversation.turns import Turn
from core.corpus.examples import Example
from core.networks.interaction import Role, roles_in
from core.text.vocabulary import END, PAD, Vocabulary

MAX_PIECES = 32
"""Twenty words rarely need more. A pasted path or hash would, and is cut."""


@dataclass(frozen=True, slots=True)
class Scene:
    """One context in word pieces, seen by the responding speaker and the target addressee."""

    utterances: Sequence[Sequence[int]]
    roles: Sequence[Sequence[int]]
    """For each turn, the roles of the responding speaker and of the target addressee."""
    memory: int | None
    """Which utterance is the target's last."""


class ContextBatch(NamedTuple):
    words: Tensor
    """[utterances, length]: the utterances of all contexts, end to end."""
    turns: Tensor
    """[batch, turns]: the row of `words` that each turn is."""
    roles: Tensor
    """[batch, turns, 2]"""
    memory: Tensor
    """[batch]: the row of `words` that is the target's last utterance, or -1."""


def scene_of(
    context: Sequence[Turn], pieces: Sequence[Sequence[int]], speaker: str, addressee: str
) -> Scene:
    spoke_at = [index for index, turn in enumerate(context) if turn.speaker == addressee]
    return Scene(
        utterances=[utterance[:MAX_PIECES] or [END] for utterance in pieces],
        roles=[roles_in(turn.speaker, turn.addressees, (speaker, addressee)) for turn in context],
        memory=spoke_at[-1] if spoke_at else None,
    )


def encode_examples(
    examples: Sequence[Example], vocabulary: Vocabulary
) -> list[tuple[Scene, list[int]]]:
    """Each example's scene and reply. A reply that was cut short gets no end token."""
    texts = list({turn.text for example in examples for turn in example.context})
    pieces = dict(zip(texts, vocabulary.encode(texts), strict=True))
    replies = vocabulary.encode([example.reply for example in examples])
    return [
        (
            scene_of(e.context, [pieces[turn.text] for turn in e.context], e.speaker, e.addressee),
            (reply if e.cut else [*reply, END])[:MAX_PIECES],
        )
        for e, reply in zip(examples, replies, strict=True)
    ]


def padded(rows: Sequence[Sequence[int]], device: torch.device) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*row, *[PAD] * (width - len(row))] for row in rows], device=device)


def batch_of(scenes: Sequence[Scene], device: torch.device) -> ContextBatch:
    depth = max(1, *(len(scene.utterances) for scene in scenes))
    words: list[Sequence[int]] = []
    turns, roles, memory = [], [], []
    for scene in scenes:
        first, missing = len(words), depth - len(scene.utterances)
        words.extend(scene.utterances)
        turns.append([*range(first, len(words)), *[0] * missing])
        roles.append([*scene.roles, *[[Role.PADDING] * 2] * missing])
        memory.append(-1 if scene.memory is None else first + scene.memory)
    return ContextBatch(
        padded(words or [[END]], device),
        *(torch.tensor(part, device=device) for part in (turns, roles, memory)),
    )
