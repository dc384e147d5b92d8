"""What a generator is asked to answer."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from enum import StrEnum
from typing import Any

from core.conversation.turns import Turn
from core.evidence import Evidence, Post
from core.listening.purposes import PurposeReader, unread
from core.policy.rules import Style
from core.prompts.steps import Step


@dataclass(frozen=True)
class Image:
    media_type: str
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: Mapping[str, Any]
    """A JSON schema."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON, as the model wrote it. It may be malformed."""
    extra: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """What the model's server wants back with the call, such as a signature."""


@dataclass(frozen=True)
class ToolResult:
    call: ToolCall
    text: str


@dataclass(frozen=True)
class Material:
    """The text of a file or a web page that the question is about."""

    name: str
    text: str = field(repr=False)


@dataclass(frozen=True)
class Row:
    """One piece of evidence, as a large model reads it."""

    listing: str
    """The title that it stands under."""
    text: str = field(repr=False)
    number: int | None = None
    order: float = 0.0
    group: str = ""
    """Such as a channel and a day, which is written once for all its rows."""


@dataclass(frozen=True)
class Briefing:
    instructions: str
    """What the bot can do, and how to use the evidence. It holds no member's text."""
    rows: Sequence[Row]
    """Best first."""
    turn_numbers: Mapping[int, int]
    """For each turn of the context that may be cited, its number."""
    evidence_tokens: int
    conversation_tokens: int
    """The most that each is given, however large the budget."""
    totals: Mapping[str, int] = field(default_factory=dict)
    """For a listing that stands for a whole period, how many messages that holds."""
    correction: str = ""
    """Why the last draft was not posted."""


class Unread(StrEnum):
    LINK = "link"
    FILE = "file"


@dataclass(frozen=True)
class Setting:
    """When and where the reply is written."""

    now: datetime
    """In the server's time zone."""
    place: str
    """Such as "#general", "a thread in #general" or "a direct message"."""
    topic: str = ""


class Progress:
    """The link between a generator at work and whoever waits for it. Any thread may use it.

    A generator that streams calls `report` as it writes. One that can take long checks
    `is_stopped` as it goes, and returns early once it is set.
    """

    def __init__(self, on_text: Callable[[str], None] | None = None) -> None:
        self.is_stopped = False
        self._on_text = on_text

    @property
    def is_watched(self) -> bool:
        """If not, there is no need to stream."""
        return self._on_text is not None

    def report(self, text_so_far: str) -> None:
        if self._on_text and not self.is_stopped:
            self._on_text(text_so_far)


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
    is_a_reply: bool = False
    """The asker chose the turn that the question replies to. Otherwise that is a guess."""
    persona: str = ""
    briefing: Briefing | None = None
    """Only for a generator that `is_large_model`."""
    yes_or_no: str = ""
    """In place of a reply, it is to answer this question about the asker's words."""
    step: Step | None = None
    """In place of a reply, it is to do this. Only for a generator that `reads_the_room`."""
    has_image: bool = False
    """The turn being answered holds an image that the generator is not shown, or points at one."""
    is_retry: bool = False
    """The guard refused the first reply, so this one should differ."""
    evidence: Sequence[Sequence[Evidence]] = field(default=(), repr=False)
    """For each turn, the messages that it was made from."""
    images: Sequence[Image] = ()
    """Only for a generator that `sees_images`."""
    tools: Sequence[Tool] = ()
    """Only for a generator that `calls_tools`."""
    tool_results: Sequence[Sequence[ToolResult]] = ()
    """For each earlier round of calls, what came back."""
    may_call_tools: bool = True
    """False once the calls are used up, and it must answer."""
    setting: Setting | None = None
    purposes: PurposeReader = field(default=unread, repr=False, compare=False)
    """It asks the listener what a text is for."""
    style: Style = Style.AUTO
    closeness: Mapping[int, float] = field(default_factory=dict, repr=False)
    """For the turns that the listener has read, how near each is to the question in meaning."""
    materials: Sequence[Material] = ()
    notes: Sequence[str] = ()
    """What the asker once told the bot to remember, in their words."""
    unread: frozenset[Unread] = frozenset()
    """What the question holds, or points at, that the generator is not shown."""
    progress: Progress = field(default_factory=Progress, compare=False, repr=False)

    @property
    def question(self) -> str:
        return self.context[self.focus].text

    def asking(self, question: str) -> "Request":
        """With only that part of its question."""
        context = list(self.context)
        context[self.focus] = replace(context[self.focus], text=question)
        return replace(self, context=context)

    def time_of(self, turn: int) -> datetime | None:
        """In the server's time zone."""
        origin = self.evidence[turn][0].origin if turn < len(self.evidence) else None
        zone = self.setting.now.tzinfo if self.setting else UTC
        return origin.time.astimezone(zone) if isinstance(origin, Post) else None

    def evidence_of(self, turns: Iterable[int] | None) -> list[Evidence]:
        """Behind those turns and the question, or with None, behind every turn."""
        wanted = range(len(self.evidence)) if turns is None else {self.focus, *turns}
        return [piece for n, pieces in enumerate(self.evidence) if n in wanted for piece in pieces]


def request_to(step: Step) -> Request:
    return Request([Turn("", (), "")], "", "", 0, step=step)
