"""Gathering the conversation as it is now, into a `Request`."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.concurrency import KeyedLocks
from bot.intake.conversations import Conversations
from bot.intake.reconcile import Reconciler
from bot.outlet import Outlet
from bot.reply.drafts import Basis, StaleEvidenceError
from bot.reply.findings import Place
from bot.reply.materials import with_materials
from bot.settings.layers import Channel
from bot.workers.backlog import Backlog
from core.clock import Clock
from core.conversation.events import Message, Person, Space, Visibility
from core.evidence import Destination, Evidence, Post, may_see
from core.generators.base import Abilities
from core.policy.agenda import Intent
from core.policy.rules import Rules
from core.prompts.context import messages_in_question, request_for
from core.prompts.request import Request, Setting
from core.text.secrets import without_secrets
from storage.members import MemberRepository


@dataclass(frozen=True)
class Gathered:
    request: Request
    """It holds the conversation's evidence, turn by turn."""
    messages: Sequence[Message] = ()
    """Those that its turns were made from."""
    about: Sequence[Message] = ()
    """The messages whose files and links the question is about."""
    materials: Sequence[Evidence] = ()
    is_sensitive: bool = False
    """Whether it holds anything private, or any text from outside the room."""

    def basis(self, turns_read: Sequence[int] | None) -> Basis:
        return Basis([*self.request.evidence_of(turns_read), *self.materials])


@dataclass(frozen=True, kw_only=True)
class Gatherer:
    me: Person
    outlet: Outlet
    channel_locks: KeyedLocks
    conversations: Conversations
    members: MemberRepository
    reconciler: Reconciler
    backlog: Backlog
    clock: Clock

    async def confirm_conversation(self, intent: Intent, abilities: Abilities) -> None:
        """The platform is asked about the lines from before a gap."""
        async with self.channel_locks[intent.space.parent]:
            context = await self.conversations.context(intent.space, _tokens(intent, abilities))
        lines = (message for message in context.messages if not intent.covers(message.id))
        await self.reconciler.confirm(map(Post.of, lines))

    async def gather(
        self,
        intent: Intent,
        rules: Rules,
        abilities: Abilities,
        place: Place,
        unfinished: Collection[str] = (),
    ) -> Gathered:
        """Raises `StaleEvidenceError` if the question is gone.

        `unfinished` are the ids of what has been streamed of this very reply.
        """
        space, purposes = intent.space, await self.conversations.purpose_reader()
        async with self.channel_locks[space.parent]:
            context = await self.conversations.context(space, _tokens(intent, abilities))
            recent = await self.conversations.context(space)
            wants_links = place.wants_links and self.has_time(space)
            links = await self.conversations.links(recent) if wants_links else []
            lines = [
                m for m in context.messages if m.id not in unfinished and await self._may_use(m)
            ]
            if not intent.fragments:
                raise StaleEvidenceError
            lines = self._open_to_asker(intent, lines)
            usable = {message.id for message in lines}
            request = request_for(
                intent.fragments, context, self.me, links, rules.persona, lambda m: m.id in usable
            )
            about = messages_in_question(request, intent.fragments, context)
        request = replace(request, purposes=purposes)
        if not abilities.follows_prompts:
            return Gathered(request, lines, about)
        setting = _setting(intent.message, place.channel, self.clock.now(), rules)
        request = replace(request, setting=setting, style=rules.style)
        request, materials = with_materials(request, about, place.read)
        is_sensitive = bool(materials) or any(map(self.is_sensitive, (*lines, intent.message)))
        return Gathered(request, lines, about, materials, is_sensitive)

    async def lines_in(self, space: Space, visibility: Visibility) -> list[Message]:
        """The latest messages, as far as they may be used there."""
        here = Destination(space, visibility)
        async with self.channel_locks[space.parent]:
            held = (await self.conversations.context(space)).messages
            lines = [message for message in held if await self._may_use(message)]
        return [line for line in lines if may_see(here, Evidence.of(line).audience)]

    async def lines_before(self, intent: Intent) -> list[Message]:
        lines = await self.lines_in(intent.space, intent.message.visibility)
        lines = self._open_to_asker(intent, lines)
        return [m for m in lines if m.time <= intent.message.time and not intent.covers(m.id)]

    def is_sensitive(self, message: Message) -> bool:
        """Whether it is private, or holds text from outside the room."""
        is_outside = message.author != self.me and (message.content.embeds or message.author.is_bot)
        is_private = message.visibility is not Visibility.PUBLIC or message.in_private_thread
        return bool(is_outside or is_private)

    def has_time(self, space: Space) -> bool:
        return not self.backlog.is_pressed(space.server, space.channel, 0)

    def _open_to_asker(self, intent: Intent, lines: list[Message]) -> list[Message]:
        """One who may not read the past has seen only their own exchange for certain."""
        if self.outlet.reads_history(intent.space, asker := intent.addressee):
            return lines
        return [
            line
            for line in lines
            if line.author == asker or (line.author == self.me and asker in line.addressees)
        ]

    async def _may_use(self, message: Message) -> bool:
        is_confirmed = self.reconciler.is_confirmed(Post.of(message))
        return is_confirmed and await self.members.may_keep(message)


def is_one_conversation(asked: Message) -> bool:
    """A thread or a DM is, so a large model is shown all of it that fits."""
    return bool(asked.space.thread) or asked.visibility is Visibility.DM


def _tokens(intent: Intent, abilities: Abilities) -> int:
    reads_at_length = abilities.is_large_model and is_one_conversation(intent.message)
    return (abilities.prompt_tokens or 0) if reads_at_length else 0


def _setting(asked: Message, channel: Channel | None, now: datetime, rules: Rules) -> Setting:
    now = now.astimezone(ZoneInfo(rules.time_zone))
    if asked.visibility is Visibility.DM:
        return Setting(now, "a direct message")
    name = f"#{channel.name}" if channel and channel.name else "a channel"
    topic = without_secrets(channel.topic) if channel else ""
    return Setting(now, f"a thread in {name}" if asked.space.thread else name, topic)
