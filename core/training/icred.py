"""ICRED as a task for the trainer."""

import hashlib
import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from core.corpus.examples import Example
from core.networks.batches import ContextBatch, Scene, batch_of, encode_examples, padded
from core.networks.icred import Icred
from core.networks.icred_files import save_icred
from core.text.vocabulary import Vocabulary
from core.training.presets import Preset
from core.training.trainer import History
from core.training.word_vectors import word_vectors

Pair = tuple[Scene, list[int]]

_DEV_SAMPLE = 4000


class IcredTask:
    def __init__(
        self,
        train: Sequence[Example],
        dev: Sequence[Example],
        preset: Preset,
        device: torch.device,
        weights_path: Path,
    ) -> None:
        self._preset = preset
        self._weights_path = weights_path
        texts = sorted({t.text for e in train for t in e.context} | {e.reply for e in train})
        self.vocabulary = Vocabulary.learn(texts, preset.shape.vocabulary_size)
        self._train = encode_examples(train, self.vocabulary)
        sample = random.Random(0).sample(dev, min(len(dev), _DEV_SAMPLE))
        self._dev = encode_examples(sample, self.vocabulary)
        shape = replace(preset.shape, vocabulary_size=len(self.vocabulary))
        torch.manual_seed(preset.schedule.seed)
        self.model = Icred(shape)
        self._start_from_counts(texts)
        self.model.to(device)
        digest = hashlib.sha256("\n".join([*texts, self.vocabulary.to_json()]).encode())
        self.identity: Mapping[str, Any] = asdict(shape) | {
            "corpus": digest.hexdigest(),
            "examples": len(train),
            "pieces_per_batch": preset.pieces_per_batch,
            "l2": preset.l2,
        }

    def batches(self, shuffler: random.Random) -> list[list[Pair]]:
        pairs = shuffler.sample(self._train, len(self._train))
        batches = _by_length(pairs, self._preset.pieces_per_batch)
        shuffler.shuffle(batches)
        return batches

    def loss(self, batch: list[Pair]) -> Tensor:
        return self.model.loss(*_tensors(batch, self.model.device), l2=self._preset.l2)

    def dev_score(self) -> float:
        return perplexity(self.model, self._dev)

    def save(self, history: History) -> None:
        training = {**self.identity, **asdict(self._preset.schedule), "checks": history.checks}
        save_icred(self._weights_path, self.model, self.vocabulary, training)

    @torch.no_grad()
    def _start_from_counts(self, texts: Sequence[str]) -> None:
        shape = self.model.shape
        vectors = word_vectors(
            self.vocabulary.encode(texts), shape.vocabulary_size, shape.word_size
        )
        self.model.embedding.weight.copy_(vectors)
        pieces = torch.tensor([piece for _, reply in self._train for piece in reply])
        counts = pieces.bincount(minlength=shape.vocabulary_size) + 1
        self.model.word_bias.copy_((counts / counts.sum()).log())


@torch.no_grad()
def perplexity(model: Icred, pairs: Sequence[Pair]) -> float:
    """Per word piece of the replies, end tokens included."""
    surprise = sum(model(*_tensors(batch, model.device)).sum() for batch in _by_length(pairs, 3000))
    return math.exp(float(surprise) / sum(len(reply) for _, reply in pairs))


def _by_length(pairs: Sequence[Pair], pieces: int) -> list[list[Pair]]:
    """Batches of like replies need no padding, and equal sizes give each word equal weight."""
    batches: list[list[Pair]] = [[]]
    for pair in sorted(pairs, key=lambda pair: len(pair[1])):
        if batches[-1] and (len(batches[-1]) + 1) * len(pair[1]) > pieces:
            batches.append([])
        batches[-1].append(pair)
    return batches


def _tensors(batch: Sequence[Pair], device: torch.device) -> tuple[ContextBatch, Tensor]:
    scenes, replies = zip(*batch, strict=True)
    return batch_of(scenes, device), padded(replies, device)
