"""What each person is in one turn of a conversation. It needs no torch."""

from collections.abc import Sequence
from enum import IntEnum


class Role(IntEnum):
    SPEAKER = 0
    ADDRESSEE = 1
    OBSERVER = 2
    PADDING = 3
    """No such turn or person in this row of the batch. The vector is left as it is."""


def roles_in(speaker: str, addressees: Sequence[str], people: Sequence[str]) -> list[int]:
    """The role that each of `people` has in one turn."""
    return [
        Role.SPEAKER if p == speaker else Role.ADDRESSEE if p in addressees else Role.OBSERVER
        for p in people
    ]
