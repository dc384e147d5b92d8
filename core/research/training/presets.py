"""What to train: the papers' systems, at named sizes and on named schedules."""

from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from pathlib import Path
from typing import Any

from core.networks.shapes import IcredShape, PersonaShape, Shape, Sizes, System, ThreeWayShape
from core.research.training.schedule import Schedule


@dataclass(frozen=True)
class Recipe:
    system: System
    shape: Shape
    schedule: Schedule
    pieces_per_batch: int
    l2: float = 0.0
    blank_every: int | None = None
    """One example in so many loses its context. Recall at 1 compares against no context."""
    examples: int | None = None
    """Train on only so many, drawn with seed 0."""
    word_vectors: Path | None = None

    def varied(self, **shape: Any) -> "Recipe":
        return replace(self, shape=replace(self.shape, **shape))


class Preset(StrEnum):
    STUDY = "study"
    SMALL = "small"
    PAPER = "paper"


_PRESETS = {
    Preset.STUDY: Recipe(
        System.ICRED,
        Sizes(4000, word_size=96, utterance_size=128, interlocutor_size=96, decoder_size=192),
        Schedule(epochs=2, learning_rate=5e-3, weight_decay=0.05),
        pieces_per_batch=1000,
        blank_every=25,
    ),
    Preset.SMALL: Recipe(
        System.ICRED,
        Sizes(
            6000,
            word_size=160,
            utterance_size=256,
            interlocutor_size=128,
            decoder_size=320,
            dropout=0.1,
        ),
        Schedule(epochs=4, learning_rate=2.5e-3, weight_decay=0.05),
        pieces_per_batch=1000,
    ),
    # Section 4.2 gives the word, utterance and interlocutor sizes, the L2 weight and Adam.
    Preset.PAPER: Recipe(
        System.ICRED,
        Sizes(16000, word_size=300, utterance_size=512, interlocutor_size=1024, decoder_size=1024),
        Schedule(epochs=12, learning_rate=1e-3),
        pieces_per_batch=1600,
        l2=1e-4,
    ),
}

THREE_WAY_MODELS = {
    "A": (False, 256, 1),
    "B": (False, 512, 1),
    "C": (False, 512, 3),
    "D": (True, 512, 1),
    "E": (True, 512, 3),
    "F": (True, 256, 1),
    "G": (True, 1024, 1),
    "H": (False, 1024, 1),
}
"""Table 1 of the three-way paper: attention, size and layers."""


def recipe_for(system: System, preset: Preset) -> Recipe:
    """ICRED or one of its baselines."""
    recipe = _PRESETS[preset]
    shape = {System.ICRED: IcredShape, System.PERSONA: PersonaShape}.get(system, Sizes)
    return replace(recipe, system=system, shape=shape(**asdict(recipe.shape)))


def three_way_recipe(model: str) -> Recipe:
    """Section 4.2 gives the dropout, the rate and ten epochs."""
    attention, size, layers = THREE_WAY_MODELS[model]
    shape = ThreeWayShape(2000, size, layers, attention)
    return Recipe(
        System.THREE_WAY, shape, Schedule(10, 1e-3, checks_per_epoch=3), 700, blank_every=25
    )
