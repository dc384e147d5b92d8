"""The listener as a task for the trainer."""

import hashlib
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot, pad

from core.errors import CorpusError
from core.listening.network import (
    Judgement,
    ListenerNetwork,
    ListenerShape,
    save_listener,
    tensors_of,
)
from core.listening.tracks import NOBODY
from core.listening.windows import Windows, windows_of
from core.research.corpus.logs import Log
from core.research.training import listener_lessons as lessons
from core.research.training.listener_rooms import UNKNOWN, Room
from core.research.training.schedule import Schedule
from core.research.training.trainer import History

SCHEDULE = Schedule(epochs=8, learning_rate=3e-3, weight_decay=0.1, checks_per_epoch=1)

MESSAGES_PER_ROOM = 6000
"""Of a room without links. Many rooms teach more than many days of a few."""

Lesson = Callable[[], Room]

_SLOWED_PER_LINKED_STRETCH = 0.6
_UNLINKED_PER_LINKED_STRETCH = 1.5
_SCENES_A_LESSON = 8
_WEIGHTS = {
    "first": 0.5,
    "link": 1.0,
    "addressee": 0.7,
    "mention": 2.0,
    "responder": 0.5,
    "wants": 0.5,
}
_DEV_LOSSES = ("link", "addressee", "mention")
_NO_LINKS = (
    "The listener needs logs with reply links in both train and dev folders; give it the "
    "irc-disentanglement data, as docs/training.md describes."
)


def check_links(*splits: Sequence[Log]) -> None:
    if not all(any(log.links for log in logs) for logs in splits):
        raise CorpusError(_NO_LINKS)


class ListenerTask:
    def __init__(
        self,
        train: Sequence[Room],
        dev: Sequence[Room],
        shape: ListenerShape,
        seed: int,
        device: torch.device,
        weights_path: Path,
        scenes: Sequence[Room] = (),
        dev_scenes: Sequence[Room] = (),
    ) -> None:
        self._scenes = scenes
        self._linked = _stretches([room for room in train if room.is_linked])
        self._unlinked = _stretches([room for room in train if not room.is_linked])
        if not self._linked or not any(room.is_linked for room in dev):
            raise CorpusError(_NO_LINKS)
        rng = random.Random(0)
        self._dev = [
            lessons.stretch_of(room, first)
            if room.is_linked
            else lessons.with_mentions_hidden(room, first, rng)
            for room, first in _stretches(dev)
        ]
        self._dev += [lessons.scenes_in_a_row(some, rng) for some in _in_lessons(dev_scenes)]
        self._weights_path = weights_path
        torch.manual_seed(seed)
        self.model = ListenerNetwork(shape).to(device)
        digest = hashlib.sha256(b"".join(room.track.people.tobytes() for room in train))
        self.identity: Mapping[str, Any] = asdict(shape) | {
            "logs": digest.hexdigest(),
            "messages": sum(room.track.length - room.start for room in train),
            "scenes": len(scenes),
        }

    def batches(self, shuffler: random.Random) -> list[list[Lesson]]:
        """Each lesson is made when its turn comes, from a seed of its own."""

        def seeded() -> random.Random:
            return random.Random(shuffler.getrandbits(32))

        def some(stretches: list[tuple[Room, int]], share: float) -> list[tuple[Room, int]]:
            return shuffler.sample(stretches, min(int(share * len(self._linked)), len(stretches)))

        linked = [partial(lessons.as_it_was, *each, seeded()) for each in self._linked]
        linked += [
            partial(lessons.slowed_down, room, seeded())
            for room, _ in some(self._linked, _SLOWED_PER_LINKED_STRETCH)
        ]
        shuffler.shuffle(linked)
        batches: list[list[Lesson]] = [[lesson] for lesson in linked]
        unlinked = some(self._unlinked, _UNLINKED_PER_LINKED_STRETCH)
        for batch, each in zip(shuffler.sample(batches, len(unlinked)), unlinked, strict=True):
            batch.append(partial(lessons.with_mentions_hidden, *each, seeded()))
        for some_scenes in _in_lessons(shuffler.sample(self._scenes, len(self._scenes))):
            shuffler.choice(batches).append(partial(lessons.scenes_in_a_row, some_scenes, seeded()))
        return batches

    def loss(self, batch: list[Lesson]) -> Tensor:
        losses = [self._losses(lesson()) for lesson in batch]
        weighted = [_WEIGHTS[name] * loss.sum() for each in losses for name, loss in each.items()]
        return torch.stack(weighted).sum() / lessons.STRETCH

    def dev_score(self) -> float:
        """The sum of the mean losses on links, on addressees and on hidden mentions."""
        losses = [self._losses(lesson) for lesson in self._dev]
        kinds = ([each[name] for each in losses if name in each] for name in _DEV_LOSSES)
        return sum(float(torch.cat(kind).mean().nan_to_num()) for kind in kinds if kind)

    def save(self, history: History) -> None:
        save_listener(self._weights_path, self.model, {**self.identity, "checks": history.checks})

    def _losses(self, lesson: Room) -> dict[str, Tensor]:
        """Each loss, for each message that has that label."""
        model = self.model
        everything = tensors_of(windows_of(lesson.track), model.device)
        labels = [torch.from_numpy(column).to(model.device) for column in lesson.labels]
        ids, parents, addressee, responders, wants = labels
        taught = addressee != UNKNOWN
        taught[: lesson.start] = False
        if not taught.any():
            return dict.fromkeys(_WEIGHTS, model.link.bias[:0])
        seen = everything.only(taught)
        first = model.first_look(seen)
        with torch.no_grad():
            guesses = first.links.new_zeros(len(taught), first.links.shape[1])
            guesses[taught] = first.links.exp()
            guesses[~taught] = (
                model.first_look(everything.only(~taught)).links.exp() if not taught.all() else 0
            )
        judged = model.second_look(seen, first, guesses)

        right_links = (ids[seen.rows][..., None] == parents[taught, None]).any(dim=-1)
        right_links &= pad(seen.valid, (1, 0), value=True)
        right_person = _slots_of(addressee[taught, None], seen, judged)
        right_person[:, 0] = addressee[taught] == NOBODY
        known = wants[taught] != UNKNOWN
        followed = responders[taught, 0] != UNKNOWN
        return {
            "first": _surprise(first.links, right_links),
            "link": _surprise(judged.links, right_links),
            "addressee" if lesson.is_linked else "mention": _surprise(
                judged.addressees, right_person
            ),
            "responder": _responder_losses(responders[taught], seen, judged)[followed],
            "wants": binary_cross_entropy_with_logits(
                judged.wants_reply.float(), wants[taught].clamp(min=0).float(), reduction="none"
            )[known],
        }


def _in_lessons(scenes: Sequence[Room]) -> list[Sequence[Room]]:
    return [scenes[n : n + _SCENES_A_LESSON] for n in range(0, len(scenes), _SCENES_A_LESSON)]


def _stretches(rooms: Sequence[Room]) -> list[tuple[Room, int]]:
    """Where each stretch starts, less those with hardly a label."""
    return [
        (room, first)
        for room in rooms
        for first in range(room.start, room.track.length, lessons.STRETCH)
        if (room.labels.addressee[first : first + lessons.STRETCH] != UNKNOWN).sum() >= 8
    ]


def _slots_of(people: Tensor, seen: Windows, judged: Judgement) -> Tensor:
    """[Q, slots]: which slots hold one of each message's `people`, [Q, n]."""
    wrote = (seen.speakers[..., None] == people[:, None]).any(dim=-1) & seen.valid
    slots: Tensor = one_hot(seen.slots, judged.addressees.shape[1]).bool() & wrote[..., None]
    return slots.any(dim=1)


def _surprise(log_chances: Tensor, right: Tensor) -> Tensor:
    """Any right answer will do. A message whose answer lies outside the window is left out."""
    answerable = right.any(dim=1)
    return -log_chances[answerable].masked_fill(~right[answerable], -torch.inf).logsumexp(dim=1)


def _responder_losses(responders: Tensor, seen: Windows, judged: Judgement) -> Tensor:
    replied = _slots_of(responders, seen, judged)
    replied[:, 0] = (responders >= 0).sum(dim=1) > replied.sum(dim=1)
    losses = binary_cross_entropy_with_logits(
        judged.responders.float(), replied.float(), reduction="none"
    )
    return losses.sum(dim=1)
