"""What the listener keeps of one channel or thread: its last window, already encoded."""

from collections.abc import Container, Sequence

import numpy as np
from numpy.typing import NDArray

from core.listening.language import LanguageTally
from core.listening.names import NameIndex, Rank
from core.listening.reading import Heard
from core.listening.tracks import WINDOW, Track


class Memory:
    """`heard`, `track` and `guesses` have one row for each message. None marks a deleted one."""

    def __init__(self, rank: Rank, trusted: Container[str]) -> None:
        self.names = NameIndex(rank)
        self.language = LanguageTally(trusted)
        self.heard: list[Heard | None] = []
        self.track: Track | None = None
        self.guesses = np.zeros((0, 1 + WINDOW), np.float32)

    def row_of(self, message_id: str) -> int | None:
        rows = (row for row, heard in enumerate(self.heard) if heard and heard.id == message_id)
        return next(rows, None)

    def keep(
        self, heard: Sequence[Heard | None], track: Track, guesses: NDArray[np.float32]
    ) -> None:
        self.heard = list(heard[-WINDOW:])
        self.track = track.rows(slice(-WINDOW, None))
        self.guesses = guesses[-len(self.heard) :].copy()

    def erase(self, row: int) -> None:
        """The row stays as a gap, since the guesses about later rows count distances."""
        assert self.track
        self.heard[row] = None
        self.track.erase(row)
