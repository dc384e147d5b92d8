"""One use of a command: who, where, and what only their platform can say of them."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol, runtime_checkable

from bot.commands.spec import Refusal, UsageError
from bot.outlet import Outlet
from bot.rules import Rulebook
from bot.runtime.pipeline import Pipeline
from bot.runtime.services import Services
from bot.settings import Settings
from bot.settings.layers import Layered
from core.conversation.events import Message, Person, Server, Space, Visibility
from core.evidence import Post
from core.generators.base import Abilities
from core.policy.rules import Rules
from core.text.excerpts import plain_name
from storage.audit import Change
from storage.store import Store

NOT_FOUND = "I find no such channel or message that you can read on this server."
"""The same for what is hidden and for what does not exist."""


class Desk(Protocol):
    """The platform, asked about one caller. A reference is an argument as they gave it."""

    replies_in_threads: bool
    """Whether answering a message in a channel starts a thread under it."""

    async def is_admin(self) -> bool:
        """Asked afresh for every call. It raises if the platform will not say."""

    async def can_read(self, channel_id: str) -> bool:
        """False for a channel of another server, and if the platform will not say."""

    async def member(self, reference: str) -> Person | None: ...

    def channel_id(self, reference: str) -> str | None: ...

    def message_key(self, reference: str) -> tuple[str | None, str] | None:
        """A link's channel and message id. A bare id has no channel."""

    async def file(self, reference: str) -> tuple[str, bytes]:
        """Its name and content. Raises `Refusal`."""


@runtime_checkable
class LastingDesk(Desk, Protocol):
    """One that outlasts its command. A platform needs it for the console."""

    async def afresh(self) -> "LastingDesk":
        """For the same caller, as they now stand. It raises if the platform will not say."""

    async def is_staff(self, person_id: str, listed: Collection[str]) -> bool:
        """Whether another member is an admin, or they or a role of theirs is listed."""


@dataclass(frozen=True)
class Call:
    pipeline: Pipeline
    desk: Desk
    caller: Person
    space: Space
    visibility: Visibility
    target: Message | None = None
    """The message whose menu it was chosen from."""
    is_in_the_channel: bool = True
    """False in the console, where naming a channel shows nothing about the caller."""
    upload: tuple[str, bytes] | None = None
    """The name and content of a file that a browser sent with it."""
    _readable: dict[str, bool] = field(default_factory=dict)

    @property
    def services(self) -> Services:
        return self.pipeline.services

    @property
    def settings(self) -> Settings:
        return self.services.settings

    @property
    def store(self) -> Store:
        return self.services.store

    @property
    def rulebook(self) -> Rulebook:
        return self.services.rulebook

    @property
    def outlet(self) -> Outlet:
        return self.pipeline.outlet

    @property
    def server(self) -> Server:
        return self.space.home

    @property
    def own_servers(self) -> list[Server]:
        """This server, and where its platform keeps DMs if that is apart."""
        return list(dict.fromkeys((self.server, self.outlet.dm_server(self.server))))

    @property
    def now(self) -> datetime:
        return self.pipeline.clock.now()

    async def rules(self) -> Rules:
        return (await self.layered()).rules

    async def layered(self) -> Layered:
        """The rules here, with the origin of each."""
        return await self.pipeline.rules.layered(self.space, self.visibility)

    async def rules_at(self, space: Space, visibility: Visibility | None = None) -> Rules:
        return await self.pipeline.rules.at(space, visibility)

    async def abilities(self) -> Abilities:
        """Those of the generator that writes here."""
        return self.services.generators[(await self.rules()).generator].abilities

    async def can_read(self, channel_id: str) -> bool:
        """Its past too. Being able to use a command there does not show that."""
        if self.is_in_the_channel and channel_id == self.space.channel:
            return self.outlet.reads_history(self.space, self.caller)
        if channel_id not in self._readable:
            self._readable[channel_id] = await self.desk.can_read(channel_id)
        return self._readable[channel_id]

    async def is_a_readable_channel(self, channel_id: str) -> bool:
        """A DM has no name."""
        is_named = await self.pipeline.rules.name(Space(*self.server, channel_id))
        return bool(is_named) and await self.can_read(channel_id)

    async def can_see(self, message: Message) -> bool:
        return not self.is_shut_out_of(message) and await self.can_read(message.space.channel)

    def is_shut_out_of(self, message: Message) -> bool:
        """A private thread or a DM can be read only from within it."""
        if not self.is_in_the_channel:
            return message.in_private_thread or message.visibility is Visibility.DM
        if message.in_private_thread:
            return message.space != self.space
        return message.visibility is Visibility.DM and message.space.channel != self.space.channel

    async def visible(self, messages: Iterable[Message]) -> list[Message]:
        return [message for message in messages if await self.can_see(message)]

    async def stored(self, keys: Iterable[tuple[Space, str]]) -> dict[tuple[str, str], Message]:
        """Those of these messages that are still there and that the caller can see.

        They are given by their channel's id and their own.
        """
        posts = [Post(space, key, self.caller, self.now) for space, key in keys]
        found = await self.visible((await self.store.messages.get_all(posts)).values())
        return {(message.space.channel, message.id): message for message in found}

    async def channel(self, reference: str) -> Space:
        if (channel_id := self.desk.channel_id(reference)) is None:
            raise UsageError("That is not a channel; type # and pick one.")
        if not await self.can_read(channel_id):
            raise Refusal(NOT_FOUND)
        return Space(*self.server, channel_id)

    async def locate(self, reference: str | None) -> tuple[Space, str] | None:
        """The channel and id of the message that is meant, or None if none is named."""
        if self.target:
            return self.target.space, self.target.id
        if reference is None:
            return None
        if (key := self.desk.message_key(reference)) is None:
            raise UsageError("That is not a message; use Copy Link on one, and paste that.")
        if not await self.can_read(channel_id := key[0] or self.space.channel):
            raise Refusal(NOT_FOUND)
        return Space(*self.server, channel_id), key[1]

    async def name_of(self, channel_id: str) -> str:
        name = await self.pipeline.rules.name(Space(*self.server, channel_id))
        return f"#{plain_name(name or channel_id)}"

    async def link(self, space: Space, message_id: str, label: str) -> str:
        """With the channel's name."""
        label = f"{await self.name_of(space.channel)}, {label}"
        url = self.outlet.link_to(space, message_id)
        return f"[{label}]({url})" if url else f"{label} [{message_id}]"

    async def audit(self, what: str, channel_id: str = "") -> None:
        await self.store.audit.record(self.server, Change(self.now, self.caller, channel_id, what))
