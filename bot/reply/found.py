"""What the slow search for a reply has found, and what is then gathered for the generator."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from bot.reply.materials import Read
from bot.settings.layers import Channel
from core.answering.citations import Cited
from core.answering.message_quotes import MessageQuoter
from core.answering.wishes import Wish
from core.conversation.events import Message
from core.evidence import Destination, Evidence, Kind, Post
from core.generators.base import Abilities
from core.passages import Passage
from core.prompts.instructions import ROOMY_TOKENS
from core.prompts.request import Request
from core.search.message_records import StoredMessage


class StaleEvidenceError(Exception):
    """Something that a reply rests on was deleted, edited or hidden. It must be made afresh."""


@dataclass(frozen=True)
class Recollection:
    wording: MessageQuoter
    quoted: Cited | None
    """What to say if no model words it. None where the past is only background."""
    shown: Sequence[StoredMessage] = ()
    """For a large model, oldest first."""
    guidance: str = ""
    search_again: Callable[[str], Awaitable[list[StoredMessage]]] | None = None
    is_all_it_needs: bool = False
    """The recent conversation is left out of the prompt."""
    found_later: list[StoredMessage] = field(default_factory=list)
    """What the model's own searches have added. Their numbers follow on from those shown."""

    @property
    def lines(self) -> list[StoredMessage]:
        return [*self.shown, *self.found_later]


def evidence_of(lines: Sequence[StoredMessage]) -> list[Evidence]:
    return [Evidence.of(line.message, Kind.PAST) for line in lines]


@dataclass(frozen=True)
class Found:
    destination: Destination
    source: Passage | None
    wants_links: bool
    """Whether the listener's guesses at who replied to whom are any use to this reply."""
    abilities: Abilities
    channel: Channel | None = None
    read: Read = field(default_factory=dict)
    wish: Wish | None = None
    recalled: Recollection | None = None
    notes: Sequence[Message] = ()
    """What the asker has told the bot to remember, as far as it may be used here."""
    more_sources: Sequence[Passage] = ()
    """Documents beside `source`: for a second question, or for a large model to weigh."""
    is_sure: bool = True
    """If not, `source` is only for a large model to judge, and is never quoted."""
    nearest: Sequence[Passage] = ()
    """Documents to point to, should there be no answer."""
    solved: Post | None = None
    """Where the same question was answered before, to its asker's liking."""
    disputed: str | None = None
    """The id of the bot's answer that the message says is wrong."""

    @property
    def sources(self) -> list[Passage]:
        return [self.source, *self.more_sources] if self.source else []

    @property
    def is_large_model(self) -> bool:
        return (
            self.abilities.follows_prompts and (self.abilities.prompt_tokens or 0) >= ROOMY_TOKENS
        )


@dataclass(frozen=True)
class Gathered:
    request: Request
    """It holds the conversation's evidence, turn by turn."""
    more: Sequence[Evidence] = ()
    """The evidence that is not in the conversation."""
    about: Sequence[Message] = ()
    """The messages whose files and links the question is about."""
    is_sensitive: bool = False
    """Whether the prompt holds anything private, or any text from outside the room."""

    def used(self, turns_read: Sequence[int] | None) -> list[Evidence]:
        return [*self.request.evidence_of(turns_read), *self.more]
