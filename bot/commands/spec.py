"""What a command is."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from core.errors import ChimeinError

ROOT = "chimein"


class Refusal(ChimeinError):
    """The command cannot be done. The message is for the caller."""


class UsageError(Refusal):
    """An argument is wrong, so the usage is shown too."""


class Kind(Enum):
    WORD = auto()
    TEXT = auto()
    """It may hold spaces. Typed on one line, two of these are parted by "|"."""
    MEMBER = auto()
    CHANNEL = auto()
    ROLE = auto()
    FILE = auto()


@dataclass(frozen=True)
class Parameter:
    name: str
    description: str
    kind: Kind = Kind.WORD
    required: bool = False
    choices: Sequence[str] = ()

    @property
    def usage(self) -> str:
        shown = "|".join(self.choices) or self.name.upper()
        if self.required:
            return shown
        return f"[{self.name}:{'|'.join(self.choices) or '…'}]"


@dataclass(frozen=True)
class Response:
    """Only the caller sees it."""

    text: str
    file: tuple[str, bytes] | None = None


@dataclass(frozen=True)
class Command:
    name: str
    """One word, or a group and a word."""
    description: str
    run: Callable[..., Awaitable[Response | str]]
    """Takes the `Call`, and each argument as text, by name."""
    parameters: Sequence[Parameter] = ()
    for_admins: bool = True
    in_menu: str = ""
    """Its label in a message's menu, if it is there."""

    @property
    def usage(self) -> str:
        texts = [p for p in self.parameters if p.kind is Kind.TEXT]
        parts = (f"| {p.usage}" if p in texts[1:] else p.usage for p in self.parameters)
        return " ".join((f"/{ROOT}", self.name, *parts))
