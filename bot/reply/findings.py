"""What the search for a request has found. Every way of answering starts from this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from bot.history.messages import Reader
from bot.reply.materials import Read
from bot.settings.layers import Channel
from core.answering.message_quotes import MessageQuoter
from core.answering.plans import Situation
from core.conversation.events import Space
from core.evidence import Destination, Post
from core.recaps.catch_up import CatchUp
from core.reminders.notes import Note
from core.reminders.requests import NoteRequest
from core.reminders.wording import NoteWriter
from core.search.message_records import StoredMessage


@dataclass(frozen=True)
class Place:
    """Where the reply will be, and what is known before any search."""

    destination: Destination
    channel: Channel | None
    wants_links: bool
    """Whether the listener's guesses at who replied to whom are any use to this reply."""
    read: Read = field(default_factory=dict)


@dataclass(frozen=True)
class Stretch:
    """The messages of a period, for a request that may be about all of them."""

    chosen: CatchUp
    since: datetime
    until: datetime
    channels: Sequence[Space]
    by_worth: Sequence[StoredMessage] = ()
    """As many as a large model may read, each confirmed."""


@dataclass(frozen=True, kw_only=True)
class Findings:
    place: Place
    situation: Situation
    searched_for: str
    """The request, with the earlier question that it follows from."""
    quoter: MessageQuoter
    reader: Reader | None
    """None where the bot may not look back."""
    channel_names: Mapping[Space, str]
    """Those that it may search."""
    writer: NoteWriter
    note_request: NoteRequest
    """For if it turns out to be about the asker's reminders or notes."""
    stretch: Stretch | None = None
    notes: Sequence[Note] = ()
    """The asker's own, as far as they may be shown here. A reminder that is just over is one."""
    has_notes_elsewhere: bool = False
    last_answer_id: str | None = None
    """The bot's post that the request follows."""
    solved: Post | None = None
    """Where the same question was answered before, to its asker's liking."""

    @property
    def destination(self) -> Destination:
        return self.place.destination
