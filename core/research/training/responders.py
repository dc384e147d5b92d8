"""Any of the papers' networks as a task for the trainer."""

import hashlib
import math
import random
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from core.networks.baselines import Persona
from core.networks.batches import BLANK, ContextBatch, Scene, batch_of, padded
from core.networks.responder import Responder
from core.networks.responder_files import Trained, build, save_responder
from core.networks.shapes import PersonaShape, System
from core.research.corpus.encoding import encode_examples
from core.research.corpus.examples import Example
from core.research.training.fasttext import start_from_file
from core.research.training.presets import Recipe
from core.research.training.trainer import History
from core.research.training.word_vectors import word_vectors
from core.text.vocabulary import Vocabulary

Pair = tuple[Scene, list[int]]

_DEV_SAMPLE = 4000


class ResponderTask:
    def __init__(
        self,
        train: Sequence[Example],
        dev: Sequence[Example],
        recipe: Recipe,
        device: torch.device,
        weights_path: Path,
    ) -> None:
        self._recipe = recipe
        self._weights_path = weights_path
        train = training_sample(train, recipe.examples)
        texts = sorted({t.text for e in train for t in e.context} | {e.reply for e in train})
        self.vocabulary = Vocabulary.learn(texts, recipe.shape.vocabulary_size)
        self._train = encode_examples(train, self.vocabulary)
        sample = random.Random(0).sample(dev, min(len(dev), _DEV_SAMPLE))
        self._dev = encode_examples(sample, self.vocabulary)
        shape = replace(recipe.shape, vocabulary_size=len(self.vocabulary))
        people = {person for scene, _ in self._train for person in scene.people} - {0}
        if isinstance(shape, PersonaShape):
            shape = replace(shape, people=len(people))
        torch.manual_seed(recipe.schedule.seed)
        self.model = build(recipe.system, asdict(shape))
        if isinstance(self.model, Persona):
            self.model.introduce(people)
        self._start(texts)
        self.model.to(device)
        digest = hashlib.sha256("\n".join([*texts, self.vocabulary.to_json()]).encode())
        self.identity: Mapping[str, Any] = asdict(shape) | {
            "system": recipe.system,
            "corpus": digest.hexdigest(),
            "examples": len(train),
            "pieces_per_batch": recipe.pieces_per_batch,
            "l2": recipe.l2,
            "blank_every": recipe.blank_every,
            "word_vectors": recipe.word_vectors and recipe.word_vectors.name,
        }

    def batches(self, shuffler: random.Random) -> list[list[Pair]]:
        pairs = shuffler.sample(self._train, len(self._train))
        if every := self._recipe.blank_every:
            pairs[::every] = [(BLANK, reply) for _, reply in pairs[::every]]
        batches = _by_length(pairs, self._recipe.pieces_per_batch)
        shuffler.shuffle(batches)
        return batches

    def loss(self, batch: list[Pair]) -> Tensor:
        return self.model.loss(*_tensors(batch, self.model.device), l2=self._recipe.l2)

    def dev_score(self) -> float:
        return perplexity(self.model, self._dev)

    def save(self, history: History) -> None:
        training = {**self.identity, **asdict(self._recipe.schedule), "checks": history.checks}
        trained = Trained(self.model, self.vocabulary, training)
        save_responder(self._weights_path, self._recipe.system, trained)

    @torch.no_grad()
    def _start(self, texts: Sequence[str]) -> None:
        """The three-way paper starts its word vectors at random, and ICRED's does not."""
        embedding, recipe = self.model.embedding.weight, self._recipe
        if recipe.system is not System.THREE_WAY:
            embedding.copy_(word_vectors(self.vocabulary.encode(texts), *embedding.shape))
        if recipe.word_vectors:
            start_from_file(embedding, self.vocabulary, recipe.word_vectors)
        pieces = torch.tensor([piece for _, reply in self._train for piece in reply])
        counts = pieces.bincount(minlength=len(embedding)) + 1
        self.model.word_bias.copy_((counts / counts.sum()).log())


def training_sample(examples: Sequence[Example], size: int | None) -> Sequence[Example]:
    return random.Random(0).sample(examples, size) if size and size < len(examples) else examples


@torch.no_grad()
def perplexity(model: Responder[Any], pairs: Sequence[Pair]) -> float:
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
