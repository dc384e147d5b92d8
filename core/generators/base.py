"""The generator interface."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from core.conversation.turns import Turn


@dataclass(frozen=True)
class Request:
    context: Sequence[Turn]
    """Oldest first."""
    speaker: str
    addressee: str
    focus: int
    """Which turn of the context is being answered."""
    names: Mapping[str, str] = field(default_factory=dict)
    """The display name of each person, by id."""
    seed: int = 0


class Generator(Protocol):
    def generate(self, requests: Sequence[Request]) -> list[str]:
        """Write one reply, in Markdown, for each request. It may block."""


class NoGenerator:
    """Writes nothing, for looking at decisions alone."""

    def generate(self, requests: Sequence[Request]) -> list[str]:
        return [""] * len(requests)
