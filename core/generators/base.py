"""The generator interface."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from core.prompts.request import Request, ToolCall
from core.prompts.steps import Step

__all__ = ["Abilities", "AsyncGenerator", "Generator", "NoGenerator", "Request", "Written"]


@dataclass(frozen=True)
class Abilities:
    """What a generator declares as its `abilities`. The bot asks these, and never its name.

    The defaults, which also hold for a generator that declares nothing, promise the least.
    """

    leaves_host: bool = True
    """What it reads may be sent to another machine. Members are told, and its tokens are capped."""
    writes: bool = True
    follows_prompts: bool = False
    """It is given the date, the asker's notes, and the files and pages that they ask about."""
    is_large_model: bool = False
    """It can be trusted to judge evidence. It gets every request, with all that search found."""
    reads_the_room: bool = False
    """It is no large model, but it can follow a conversation, and it carries out a `Step`."""
    tokens_a_second: float = 0.0
    """How quickly it reads on this host, if it reads the room."""
    prompt_tokens: int | None = None
    """How much it reads, if it reads a prompt."""
    streams: bool = False
    """It calls `request.progress.report` as it writes."""
    sees_images: bool = False
    calls_tools: bool = False
    batch_size: int = 1
    """The most requests in one call of `generate`."""
    concurrency: int = 1
    """The most calls of `generate` at once."""
    is_on_loopback: bool = False
    """Its address is on this host, though what listens there may pass text on."""


@dataclass(frozen=True)
class Written:
    text: str
    """Markdown."""
    finished: bool = True
    """False if it ran into the length limit."""
    tokens: int = field(default=0, compare=False)
    """What it cost at an endpoint, prompt included."""
    turns_read: Sequence[int] | None = field(default=None, compare=False)
    """Which turns of the context the model was shown. None means that it may have seen all."""
    tool_calls: Sequence[ToolCall] = ()
    """What it wants called before it answers."""
    read_in_part: bool = field(default=False, compare=False)
    """The question, or a file or a page with it, was too long, and the asker is told so."""
    chances: Sequence[float] = ()
    """For a `Step`, of each of its choices."""


Consult = Callable[[Step], Awaitable[Written]]
"""It has the model carry out a step."""


class Generator(Protocol):
    def generate(self, requests: Sequence[Request]) -> list[Written]:
        """Write one reply for each request. It runs on a thread, and may raise `GeneratorError`."""


class AsyncGenerator(Protocol):
    async def generate(self, requests: Sequence[Request]) -> list[Written]:
        """The same, on the event loop. It is cancelled when it passes the time limit."""


class NoGenerator:
    """Writes nothing, for looking at decisions alone."""

    abilities = Abilities(leaves_host=False, writes=False)

    def generate(self, requests: Sequence[Request]) -> list[Written]:
        return [Written("", turns_read=())] * len(requests)
