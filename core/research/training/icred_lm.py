"""`icred-lm` as a task for the trainer."""

import hashlib
import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from core.networks.icred_lm import Cue, IcredLm
from core.networks.icred_lm_files import save_icred_lm
from core.networks.pretrained import load_causal
from core.networks.responder_files import load_responder
from core.networks.shapes import Sizes, System
from core.research.corpus.examples import Example
from core.research.training.schedule import Schedule
from core.research.training.trainer import History

Pair = tuple[Cue, list[int]]

SCHEDULE = Schedule(epochs=1, learning_rate=8e-4, checks_per_epoch=3)

_DEV_SAMPLE = 160
_BLANK_EVERY = 10
"""One example in so many loses its context, so that the model also learns what is bland."""


@dataclass(frozen=True)
class Tuning:
    base: str
    icred: Path
    """The ICRED whose encoder and speaker-interaction layer it starts from."""
    examples: int
    batch_size: int = 8
    rank: int = 8
    interlocutors: bool = True


class IcredLmTask:
    def __init__(
        self,
        train: Sequence[Example],
        dev: Sequence[Example],
        recipe: Tuning,
        seed: int,
        device: torch.device,
        weights_path: Path,
    ) -> None:
        self._recipe = recipe
        self._weights_path = weights_path
        icred, vocabulary, _ = load_responder(recipe.icred, System.ICRED)
        assert isinstance(icred.shape, Sizes)
        base, tokenizer = load_causal(recipe.base, torch.float32)
        torch.manual_seed(seed)
        self.model = IcredLm(
            base, tokenizer, icred.shape, vocabulary, recipe.rank, recipe.interlocutors
        )
        if recipe.interlocutors:
            self.model.reader.load_state_dict(icred.state_dict(), strict=False)
        self.model.to(device)
        chosen = random.Random(seed).sample(train, min(len(train), recipe.examples))
        self._train = [
            self._pair(e if number % _BLANK_EVERY else replace(e, context=()))
            for number, e in enumerate(chosen, 1)
        ]
        checked = random.Random(0).sample(dev, min(len(dev), _DEV_SAMPLE))
        self._dev = [self._pair(example) for example in checked]
        digest = hashlib.sha256(repr([chosen, vocabulary.to_json()]).encode()).hexdigest()
        self.identity: Mapping[str, Any] = asdict(recipe) | {
            "icred": hashlib.sha256(recipe.icred.read_bytes()).hexdigest(),
            "corpus": digest,
        }

    def batches(self, shuffler: random.Random) -> list[list[Pair]]:
        batches = self._by_length(shuffler.sample(self._train, len(self._train)))
        shuffler.shuffle(batches)
        return batches

    def loss(self, batch: list[Pair]) -> Tensor:
        return self._surprise(batch) / sum(len(reply) for _, reply in batch)

    def dev_score(self) -> float:
        surprise = sum(float(self._surprise(batch)) for batch in self._by_length(self._dev))
        return math.exp(surprise / sum(len(reply) for _, reply in self._dev))

    def save(self, history: History) -> None:
        training = {**self.identity, "checks": history.checks}
        save_icred_lm(self._weights_path, self.model, self._recipe.base, training)

    def _pair(self, e: Example) -> Pair:
        cue = self.model.cue(e.context, e.speaker, e.addressee)
        return cue, self.model.reply_tokens(e.reply, e.cut)

    def _surprise(self, batch: Sequence[Pair]) -> Tensor:
        total: Tensor = self.model([cue for cue, _ in batch], [[reply] for _, reply in batch]).sum()
        return total

    def _by_length(self, pairs: Sequence[Pair]) -> list[list[Pair]]:
        size = self._recipe.batch_size
        ordered = sorted(pairs, key=lambda pair: len(pair[0].tokens) + len(pair[1]))
        return [ordered[start : start + size] for start in range(0, len(ordered), size)]
