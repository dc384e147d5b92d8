"""Runs on one corpus: train what is missing, score it, and keep the result."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from core.errors import ChimeinError
from core.networks.device import pick_device
from core.networks.responder_files import load_responder
from core.networks.shapes import System
from core.research.corpus.dialogues import exchange
from core.research.corpus.examples import Example, read_examples
from core.research.corpus.splits import Split
from core.research.evaluation.replies import sample_of
from core.research.papers.nouns import count_nouns
from core.research.papers.results import Result, read_result, write_result
from core.research.papers.scoring import bands_of, greedy_replies, score_network, score_rule
from core.research.training.presets import Recipe
from core.research.training.responders import ResponderTask, training_sample
from core.research.training.trainer import Trainer
from core.text.masking import mask

_BANDED = ("icred", "persona")


@dataclass
class Study:
    corpus: Path
    runs: Path
    """Each run has a folder here, as `chimein train` would make."""
    results: Path
    train: Callable[[str, Trainer[Any]], None]
    """Runs the trainer to its end."""
    test_size: int
    device: str = "auto"
    dialogues: Sequence[tuple[str, str]] = ()
    """Exchanges to write a reply to."""

    def result(self, name: str, recipe: Recipe | None) -> Result:
        """Without a recipe, `name` is that of a rule."""
        stored_recipe = json.loads(json.dumps(recipe and asdict(recipe), default=str))
        wanted = {"data": self._digest, "recipe": stored_recipe}
        if result := read_result(self.results, name):
            if changed := [key for key, value in wanted.items() if result.get(key) != value]:
                raise ChimeinError(
                    f"{self.results / name}.json was made with other {' and '.join(changed)}; "
                    "choose other --results and --runs folders."
                )
            if not recipe or not self.dialogues or result.get("dialogues") == self._asked:
                return result
        count_nouns([])  # If its tagger is missing, say so before training, not after.
        result = {
            **wanted,
            **(self._run(name, recipe) if recipe else score_rule(name, self._cases)),
        }
        write_result(self.results, name, result)
        return result

    def _run(self, name: str, recipe: Recipe) -> dict[str, Any]:
        train, dev = self._examples[Split.TRAIN], self._examples[Split.DEV]
        device, weights = (
            pick_device(self.device),
            self.runs / name / f"{recipe.system}.safetensors",
        )
        task = ResponderTask(train, dev, recipe, device, weights)
        trainer = Trainer(task, recipe.schedule, weights.parent)
        self.train(name, trainer)
        trained, history = load_responder(weights), trainer.history
        trained.model.to(device)
        result: dict[str, Any] = {
            "trained_on": len(training_sample(train, recipe.examples)),
            "parameters": sum(parameter.numel() for parameter in trained.model.parameters()),
            "steps": history.steps,
            "curve": [[step, round(score, 2)] for step, score in history.checks],
        }
        if self.dialogues:
            asked = [
                Example("", exchange(mask(first), mask(second)), "0", "1", "", False, True)
                for first, second in self.dialogues
            ]
            result |= {"dialogues": self._asked, "replies": greedy_replies(trained, asked)}
        slices = bands_of(train, self._cases) if name in _BANDED else {}
        rank = recipe.system is not System.THREE_WAY
        test = self._examples[Split.TEST]
        return result | dict(score_network(trained, test, self._chosen, slices, rank))

    @cached_property
    def _examples(self) -> dict[Split, list[Example]]:
        # Where the speaker is new to the context, a model that predicts speakers has no candidate.
        return {s: [e for e in read_examples(self.corpus, s) if e.paper_rule] for s in Split}

    @cached_property
    def _chosen(self) -> list[int]:
        return sample_of(self._examples[Split.TEST], self.test_size)

    @cached_property
    def _cases(self) -> list[Example]:
        return [self._examples[Split.TEST][n] for n in self._chosen]

    @cached_property
    def _digest(self) -> str:
        return _digest_of([e.reply for e in (*self._examples[Split.TRAIN], *self._cases)])

    @property
    def _asked(self) -> str:
        return _digest_of(self.dialogues)


def _digest_of(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
