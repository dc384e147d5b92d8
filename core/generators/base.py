"""The generator interface."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from core.conversation.turns import Turn
from core.knowledge.passages import Passage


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
    parents: Mapping[int, int] = field(default_factory=dict)
    """For each turn that replies to an earlier one, which."""
    persona: str = ""
    sources: Sequence[Passage] = ()
    """What the reply must keep to, best first."""
    has_image: bool = False
    """The turn being answered holds an image, or points at one."""
    is_retry: bool = False
    """The guard refused the first reply, so this one should differ."""

    @property
    def question(self) -> str:
        return self.context[self.focus].text


@dataclass(frozen=True)
class Written:
    text: str
    """Markdown."""
    finished: bool = True
    """False if it ran into the length limit."""
    tokens: int = field(default=0, compare=False)
    """What it cost at an endpoint, prompt included."""


class Generator(Protocol):
    def generate(self, requests: Sequence[Request]) -> list[Written]:
        """Write one reply for each request. It may block, and may raise `GeneratorError`."""


class NoGenerator:
    """Writes nothing, for looking at decisions alone."""

    def generate(self, requests: Sequence[Request]) -> list[Written]:
        return [Written("")] * len(requests)
