"""What the listener keeps of one channel or thread: its last window, already encoded."""

from collections import deque
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.conversation.events import Message
from core.listening.language import LanguageTally
from core.listening.lines import Line
from core.listening.names import NameIndex, Rank
from core.listening.reading import Heard
from core.listening.tracks import WINDOW, Track


class Chances(NamedTuple):
    """One message's row of the network's output, as chances, with the slots of its window."""

    links: Sequence[float]
    addressees: Sequence[float]
    responders: Sequence[float]
    wants_reply: float
    slots: Sequence[int]


class Judged(NamedTuple):
    message: Message
    line: Line
    chances: Chances
    track: Track
    guesses: NDArray[np.float32]
    window: slice
    """The rows of those two that its space's memory holds once it has been taken in."""


class Memory:
    """`heard`, `track` and `guesses` have one row for each message. None marks a deleted one."""

    def __init__(self, rank: Rank, trusted: Container[str]) -> None:
        self.names = NameIndex(rank)
        self.language = LanguageTally(trusted)
        self.heard: list[Heard | None] = []
        self.track: Track | None = None
        self.guesses = np.zeros((0, 1 + WINDOW), np.float32)
        self.ahead: deque[Judged] = deque()
        """The messages that are expected next. They hold only if nothing else comes first."""
        self.as_expected = 0
        """How many in a row have come with nothing else in between."""

    def row_of(self, message_id: str) -> int | None:
        rows = (row for row, heard in enumerate(self.heard) if heard and heard.id == message_id)
        return next(rows, None)

    def keep(self, heard: Heard, judged: Judged) -> None:
        """Copies, since the rest of a batch is other spaces' words."""
        self.heard = [*self.heard[1 - WINDOW :], heard]
        self.track = Track._make(column[judged.window].copy() for column in judged.track.columns)
        self.guesses = judged.guesses[judged.window].copy()
        self.names.add(heard.author)

    def expects(self, message: Message) -> bool:
        return bool(self.ahead) and self.ahead[0].message == message

    def expect_nothing(self) -> None:
        if self.ahead:
            self.ahead.clear()
            self.as_expected = 0

    def put(self, row: int, single: Track) -> None:
        assert self.track
        self.expect_nothing()
        self.track.put(row, single)

    def erase(self, row: int) -> None:
        """The row stays as a gap, since the guesses about later rows count distances."""
        assert self.track
        self.expect_nothing()
        self.heard[row] = None
        self.track.erase(row)
