"""Training the whole listener: its line encoder, its network, and last its character model."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import torch

from core.listening.line_encoder import LineEncoder
from core.listening.names import FOCUS_MARK, NAME_MARK
from core.listening.network import ListenerShape, load_listener
from core.listening.weights import EncoderWeights, ListenerWeights, save_weights
from core.research.corpus.labelled import (
    FOLDER,
    LabelledLine,
    real_lines,
    request_lines,
    scenes_of,
    wordings_of,
    written_lines,
)
from core.research.corpus.logs import Log, channels_of, rooms_of
from core.research.corpus.reply_pairs import Pair, reply_pairs
from core.research.corpus.splits import Split
from core.research.corpus.word_ranks import word_ranks
from core.research.training import line_encoder, listener
from core.research.training.character_model import character_model
from core.research.training.exporting import encoder_weights, network_graph
from core.research.training.line_network import LineShape
from core.research.training.listener_rooms import room_of, room_of_scene
from core.research.training.piece_table import piece_table
from core.research.training.teacher import TEACHER, Progress, Teacher
from core.research.training.trainer import Trainer

Run = Callable[[Trainer[Any]], bool]
"""It says whether the run finished."""

_ONE_MEANING_IN = 3
"""The teacher is slow, so it reads only some of the lines."""


@dataclass(frozen=True)
class ListenerRecipe:
    epochs: int | None = None
    seed: int = 0
    has_interaction: bool = True
    teacher: str = TEACHER
    examples: Path = FOLDER
    lines: LineShape = field(default_factory=LineShape)


@dataclass(frozen=True)
class ListenerTraining:
    recipe: ListenerRecipe
    folder: Path
    device: torch.device
    progress: Progress
    run: Run

    def train(self, logs: Sequence[Log], kept: ListenerWeights | None = None) -> Path | None:
        """Returns the weights, or None if it paused. The same call then resumes it.

        Of `kept`, the encoder and the network are taken as they are.
        """
        channels = channels_of(logs)

        def part(split: Split, most_messages: int | None) -> list[Log]:
            linked = [log for log in logs if log.links and log.split is split]
            return linked + rooms_of(channels, split, most_messages)

        splits = (Split.TRAIN, Split.DEV)
        train, dev = (part(split, listener.MESSAGES_PER_ROOM) for split in splits)
        listener.check_links(train, dev)
        whole = [part(split, None) for split in splits]
        if kept is None:
            encoder = self.encoder(*whole)
            if not (kept := self.network(encoder, train, dev) if encoder else None):
                return None
        with self.progress("Fitting the character model", 1):
            lines, dev_lines = self._labelled(whole[0], whole[1], ranks := kept.encoder.ranks)
            lines += request_lines(ranks.get, self.recipe.examples)
            characters = character_model(lines, dev_lines, LineEncoder(kept.encoder))
        self.folder.mkdir(parents=True, exist_ok=True)
        weights = kept._replace(encoder=kept.encoder._replace(characters=characters))
        save_weights(path := self.folder / "listener.safetensors", weights)
        return path

    def _labelled(
        self, train: Sequence[Log], dev: Sequence[Log], ranks: Mapping[str, int]
    ) -> tuple[list[LabelledLine], list[LabelledLine]]:
        rank, examples = ranks.get, self.recipe.examples
        lines, dev_lines = (
            real_lines(logs, split, rank, examples) + written_lines(split, rank, examples)
            for logs, split in ((train, Split.TRAIN), (dev, Split.DEV))
        )
        return lines, dev_lines

    def encoder(self, train: Sequence[Log], dev: Sequence[Log]) -> EncoderWeights | None:
        lines, dev_lines = self._labelled(train, dev, ranks := word_ranks(train))
        pairs: list[Pair] = []
        with self.progress("Pairing replies", len(train)) as meter:
            for log in meter.over(train):
                pairs += reply_pairs(log, list(wordings_of(log.messages, ranks.get)))
        return self.encoder_from(lines, dev_lines, pairs, ranks)

    def encoder_from(
        self,
        lines: Sequence[LabelledLine],
        dev: Sequence[LabelledLine],
        pairs: Sequence[Pair],
        ranks: Mapping[str, int],
    ) -> EncoderWeights | None:
        recipe, shape, folder = self.recipe, self.recipe.lines, self.folder / "encoder"
        teacher = Teacher(self.folder / "teacher", self.device, self.progress, recipe.teacher)
        texts = [line.text for line in lines]
        table = piece_table(
            teacher, texts + [reply for reply, _ in pairs], shape.pieces, shape.fixed_size
        )
        shape = replace(shape, fixed_size=table.vectors.shape[1])
        some = [text for text in texts if zlib.crc32(text.encode()) % _ONE_MEANING_IN == 0]
        vectors = teacher.of_texts([t.replace(FOCUS_MARK, "").replace(NAME_MARK, "") for t in some])
        meanings = torch.from_numpy((vectors - vectors.mean(axis=0)) @ table.projection)
        torch.manual_seed(recipe.seed)
        model = line_encoder.LineModel(shape, table).to(self.device)
        task = line_encoder.LineTask(
            lines,
            dev,
            pairs,
            dict(zip(some, meanings, strict=True)),
            model,
            shape,
            folder / "best.safetensors",
        )
        if not self.run(
            Trainer(task, line_encoder.SCHEDULE.changed(recipe.epochs, None, recipe.seed), folder)
        ):
            return None
        return encoder_weights(task.load_best(), ranks)

    def network(
        self, weights: EncoderWeights, train: Sequence[Log], dev: Sequence[Log]
    ) -> ListenerWeights | None:
        recipe, encoder, folder = self.recipe, LineEncoder(weights), self.folder / "network"
        with self.progress("Encoding logs", len(train) + len(dev)) as meter:
            rooms, dev_rooms = (
                [room_of(log, encoder) for log in meter.over(logs)] for logs in (train, dev)
            )
        scenes = (
            [room_of_scene(scene, encoder) for scene in scenes_of(split, recipe.examples)]
            for split in (Split.TRAIN, Split.DEV)
        )
        shape = ListenerShape(
            rooms[0].track.vectors.shape[1],
            reads_traits=True,
            has_interaction=recipe.has_interaction,
        )
        best = folder / "best.safetensors"
        task = listener.ListenerTask(
            rooms, dev_rooms, shape, recipe.seed, self.device, best, *scenes
        )
        trainer = Trainer(task, listener.SCHEDULE.changed(recipe.epochs, None, recipe.seed), folder)
        if not self.run(trainer):
            return None
        graph = network_graph(load_listener(best), rooms[0].track)
        training = {**task.identity, "checks": trainer.history.checks, "teacher": recipe.teacher}
        return ListenerWeights(weights, graph, training)
