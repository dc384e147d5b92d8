"""What a command is."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from core.errors import ChimeinError

ROOT = "chimein"
LONGEST_IN_A_FORM = 3000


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
class Form:
    """A text for the caller to edit. What they send goes to a command, as its `text`."""

    title: str
    text: str
    command: str
    arguments: Mapping[str, str]

    @property
    def key(self) -> str:
        """It comes back with the text. The command checks the caller afresh."""
        return json.dumps([self.command, self.arguments], separators=(",", ":"))

    @staticmethod
    def sent(key: str, text: str) -> tuple[str, dict[str, str]]:
        command, arguments = json.loads(key)
        return command, {**arguments, "text": text}


@dataclass(frozen=True)
class Response:
    """Only the caller sees it."""

    text: str
    file: tuple[str, bytes] | None = None
    form: Form | None = None
    """Where one can be shown, it takes the place of the text."""
    is_refusal: bool = False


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
    for_staff: bool = False
    """Trusted members may use it too."""

    @property
    def usage(self) -> str:
        texts = [p for p in self.parameters if p.kind is Kind.TEXT]
        parts = (f"| {p.usage}" if p in texts[1:] else p.usage for p in self.parameters)
        return " ".join((f"/{ROOT}", self.name, *parts))
