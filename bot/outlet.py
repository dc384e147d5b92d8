"""What the pipeline needs of a platform."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from inspect import isfunction
from typing import Any, Protocol, cast

from bot.errors import DeliveryError
from bot.settings.layers import Channel
from core.conversation.events import Content, Deletion, Edit, Message, Person, Purge, Server, Space
from core.evidence import Post
from core.passages import Passage
from core.policy.decisions import Reason
from core.text.splitting import split_message

MOST_MISSED, LONGEST_GAP = 200, 50_000
"""An outlet gives at least the first of these after a gap, and ours give up to the second."""
_SHORT_TEXT = 1900


@dataclass(frozen=True)
class Unchanged:
    """A message that the platform no longer shows, and that nobody can therefore have changed."""

    id: str


Change = Edit | Deletion | Purge | Unchanged


@dataclass(frozen=True)
class Button:
    label: str
    command: str
    """As it would be typed after `/chimein`. Whoever presses it runs that, on the reply."""
    opens_a_form: bool = False
    """The command may answer with a text to edit."""


UNDO = Button("Undo", "me undo")


@dataclass(frozen=True)
class Reply:
    to: Message
    reason: Reason
    text: str
    """Markdown. It must ping nobody, whatever it holds; only the addressee may be notified."""
    source: Passage | None = None
    cited: Sequence[str] = ()
    """All that it cites, best first: the ids of messages, or the names of documents."""
    results: Sequence[str] = ()
    """The same, for what it shows only as the closest matches."""
    quoted: Sequence[Post] = ()
    """The messages that it shows or cites. It is deleted when one of them is."""
    buttons: Sequence[Button] = ()
    for_another: Person | None = None
    """The member whom it notifies, in place of the author of `to`."""
    occasion: str = ""
    """It tells a later post about `to`, such as a reminder, from the others."""
    model_calls: int = 0
    tokens: int = 0

    @property
    def addressee(self) -> Person:
        return self.for_another or self.to.author

    def as_message(self, me: Person, message_id: str, time: datetime, text: str) -> Message:
        """One posted part of the reply, beside the message that it answers."""
        return Message(
            space=self.to.space,
            id=message_id,
            time=time,
            author=me,
            content=Content(text),
            visibility=self.to.visibility,
            reply_to=self.to.id,
            reply_to_author=self.addressee,
            in_private_thread=self.to.in_private_thread,
        )


@dataclass(frozen=True)
class Attachment:
    name: str
    size: int
    """In bytes."""
    read: Callable[[], Awaitable[bytes]]
    """Raises `PassingError`."""


class Stream(Protocol):
    """A reply that is shown while it is written."""

    parts: list[Message]
    """The messages that hold it so far."""
    seconds_between: float
    """The pause between two pieces that keeps within the platform's rate limit."""

    async def show(self, text: str, is_final: bool) -> None:
        """`text` is all of it so far. Raises `DeliveryError`.

        If the final text needs fewer parts, it drops the rest, and the caller retracts them.
        """


class Outlet(Protocol):
    """Nothing here may reach a channel that is not on the server which its space names."""

    @property
    def me(self) -> Person: ...

    def names_in(self, space: Space) -> Sequence[str]:
        """Other names that the bot has there, such as a server nickname."""
        return ()

    async def show_typing(self, space: Space) -> None:
        """Show that the bot is writing, until cancelled. Only some platforms can."""
        return

    def reply_space(self, asked: Message) -> Space:
        """Where a reply to the message is posted."""
        return asked.space

    def post(self, reply: Reply) -> AsyncIterator[Message]:
        """Post the reply, yielding each message made. Raises `DeliveryError`."""

    async def react(self, message: Message, emoji: str) -> None:
        """Add one of `core.policy.reactions.SHORTCODES` to it. Raises `DeliveryError`."""
        raise DeliveryError(
            f"The adapter for {message.space.platform} cannot react; turn reactions off."
        )

    def stream(self, reply: Reply) -> Stream | None:
        """It posts nothing until it is shown a text. With None, replies are posted whole."""
        return None

    async def attachments(self, message: Message) -> Sequence[Attachment]:
        """Raises `PassingError`."""
        return ()

    async def ask_approval(self, asked: Message, text: str) -> bool:
        """Show the text with buttons that only the asker can press, until cancelled.

        It is False where there are no buttons. Raises `DeliveryError`.
        """
        return False

    def has_buttons(self) -> bool:
        """Whether `post` shows a reply's `buttons`."""
        return False

    def shows_local_times(self) -> bool:
        """Whether each reader sees `<t:SECONDS:F>` in a reply as a time in their own zone."""
        return False

    async def time_zone_of(self, person: Person) -> str | None:
        """Its IANA name, if the platform knows it."""
        return None

    async def announce(self, space: Space, text: str) -> str | None:
        """Post a short text that pings nobody, and return its id. Raises `DeliveryError`."""

    async def ask_staff(self, space: Space, text: str, buttons: Sequence[Button]) -> str | None:
        """As `announce`. Without buttons, their commands are named."""
        commands = " · ".join(f"`/chimein {button.command}`" for button in buttons)
        return await self.announce(space, f"{text}\n{commands}")

    async def post_digest(self, digest: Reply) -> AsyncIterator[str]:
        """It answers nobody: its `to` only says where and when. Yields the id of each part."""
        for part in split_message(digest.text, _SHORT_TEXT):
            if part_id := await self.announce(digest.to.space, part):
                yield part_id

    async def retract(self, space: Space, message_id: str) -> None:
        """Delete one of the bot's own messages, if it is still there. Raises `DeliveryError`."""

    def link_to(self, space: Space, message_id: str) -> str | None: ...

    async def channel(self, space: Space) -> Channel | None:
        """The space's channel, or None if the platform will not say. It may come from a cache."""

    def invalidate(self, space: Space) -> None:
        """Make the next call of `channel` ask the platform itself."""
        return

    async def has_outsiders(self, channel: Space) -> bool:
        """Whether some who read it cannot read the server's public channels. If unsure, True."""
        return True

    async def reads_public_channels(self, dm: Space, person: Person) -> bool:
        """Whether they can read every public channel of the server that holds the DM."""
        return False

    def reads_history(self, space: Space, person: Person) -> bool:
        """Whether somebody who can write there may also read what was said before."""
        return True

    async def pinner_of(self, pin: Message) -> Person | None:
        """For one of `pins`, where any member can pin. None means that only staff can."""
        return None

    async def is_admin(self, space: Space, person: Person) -> bool:
        """By the platform's own ranks. If unsure, False."""
        return False

    async def may_schedule(self, space: Space, person: Person) -> bool:
        """Whether they may give the bot a standing request."""
        return await with_optional_methods(self).is_admin(space, person)

    def dm_server(self, server: Server) -> Server:
        """Where the DMs of that server's members are kept."""
        return Server(server.platform, "")

    async def channels(self, server: Server) -> list[Channel]:
        """Those that the bot can hear."""

    async def pins(self, space: Space) -> list[Message] | None:
        """None if the platform will not say."""

    async def history(self, space: Space, limit: int) -> list[Message] | None:
        """The latest, oldest first; of a forum, each post's opening message. None as for pins."""

    async def past(self, channel: Space, since: datetime) -> AsyncIterator[Message]:
        """All that was said there and in its public threads since then, within rate limits.

        Raises `PassingError`.
        """
        for message in reversed(await self.history(channel, MOST_MISSED) or ()):
            yield message

    async def active_spaces(
        self, server: Server, since: datetime, known: Sequence[Space]
    ) -> list[Space]:
        """Where something may have been said since then. `known` were in use before."""
        return []

    async def messages_since(self, space: Space, since: datetime) -> list[Message] | None:
        """What was said since then, or else its last MOST_MISSED or more.

        None if the bot may not read it. This and `active_spaces` raise `PassingError`.
        """
        return None

    async def current_state(self, space: Space, ids: Sequence[str]) -> Sequence[Change] | None:
        """How these stored messages stand now, in a few calls at most.

        It gives an `Edit` for each that is still there, changed or not, and a `Deletion` for each
        that is gone, or one `Purge` if the whole space is. Those that it cannot tell of are left
        out, and are then not used. None, the default, means that stored messages are trusted.
        """
        return None


def with_optional_methods(outlet: Outlet) -> Outlet:
    """An outlet need not inherit from `Outlet`. One that does not gets the defaults from here."""
    methods = (name for name, value in vars(Outlet).items() if isfunction(value))
    is_whole = all(hasattr(outlet, name) for name in methods)
    return outlet if is_whole else cast(Outlet, _WithDefaults(outlet))


class _WithDefaults:
    def __init__(self, outlet: Outlet) -> None:
        self._outlet = outlet

    def __getattr__(self, name: str) -> Any:
        if hasattr(self._outlet, name):
            return getattr(self._outlet, name)
        return partial(getattr(Outlet, name), self._outlet)
