"""How long and how fast a network is trained."""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Schedule:
    epochs: int
    learning_rate: float
    weight_decay: float = 0.0
    checks_per_epoch: int = 2
    patience: int = 4
    """Stop after this many checks in a row that bring no better dev score."""
    seed: int = 0

    def changed(self, epochs: int | None, learning_rate: float | None, seed: int) -> "Schedule":
        """With a user's choices. None keeps a value."""
        rate = learning_rate or self.learning_rate
        return replace(self, epochs=epochs or self.epochs, learning_rate=rate, seed=seed)
