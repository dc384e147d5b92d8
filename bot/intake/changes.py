"""The intake of every event that is not a new message: edits, deletions, reactions and the like.

What is deleted or edited away also leaves whatever the bot made from it, and the database's log.
"""

from dataclasses import dataclass, replace

from bot.concurrency import KeyedLocks
from bot.history.fetches import HistoryFetches
from bot.history.quotations import Quotations
from bot.intake.conversations import Conversations
from bot.intake.decision_log import DecisionLog
from bot.reminders.notes import Notes
from bot.rules import ChannelRules
from bot.settings.layers import Channel
from bot.sources.chat_sources import ChatSources
from bot.sources.mirrors import Mirrors
from core.clock import Clock
from core.conversation.events import (
    Deletion,
    Edit,
    Event,
    Message,
    Purge,
    Reaction,
    Relabelling,
    Repinning,
    Space,
)
from core.conversation.redaction import redacted
from core.policy.policy import Policy
from core.policy.rules import Mode, Rules
from core.sources.answers import Standing
from core.text.words import keywords
from storage.derived import Erased
from storage.store import Store


@dataclass(frozen=True, kw_only=True)
class Changes:
    policy: Policy
    clock: Clock
    rules: ChannelRules
    channel_locks: KeyedLocks
    store: Store
    conversations: Conversations
    fetches: HistoryFetches
    chat_sources: ChatSources
    mirrors: Mirrors
    notes: Notes
    quotations: Quotations
    log: DecisionLog

    async def receive(self, event: Event) -> None:
        space, erased = event.space, None
        channel = None if isinstance(event, Purge) else await self.rules.look_up(space, None)
        async with self.channel_locks[space.parent]:
            self.fetches.note(event)
            rules = (await self.rules.given(channel, space, None)).rules
            match event:
                case Edit():
                    edit = replace(event, content=redacted(event.content))
                    erased = await self._edit(edit, channel, rules)
                case Deletion():
                    await self.store.quotations.withdraw_message(space, event.id)
                    erased = await self._delete(space, event.id, rules)
                case Purge():
                    await self.store.quotations.withdraw_space(space)
                    await self._forget(space)
                    await self.store.answers.drop_space(space)
                    erased = await self.store.erasure.replies_from_space(space, self.clock.now())
                case Reaction():
                    await self.chat_sources.on_reaction(event, rules)
                    await self.log.record(self.policy.react(event))
                case Relabelling():
                    await self.log.record(self.policy.relabel(event))
                case Repinning():
                    self.mirrors.invalidate(space, Standing.PINNED)
            for own in (own for own in erased or () if own[0].parent == space.parent):
                await self.conversations.evict(*own)
        if erased is not None:
            await self._finish([own for own in erased if own[0].parent != space.parent])
        if erased is not None:
            await self.quotations.delete_withdrawn(space.home)

    async def reset(self, space: Space) -> None:
        """Forget what was said in a thread, or in a channel and its threads."""
        async with self.channel_locks[space.parent]:
            self.fetches.note(Purge(space, self.clock.now()))
            await self._forget(space)
        await self._finish([])
        await self.quotations.delete_withdrawn(space.home)

    async def erase_reply_to(self, asked: Message) -> None:
        await self._finish(await self.store.erasure.reply_to(asked, self.clock.now()))

    async def _edit(self, edit: Edit, channel: Channel | None, rules: Rules) -> Erased | None:
        """Returns the bot's posts that were erased with the old text. None if no text went."""
        before = await self.conversations.find(edit.space, edit.id)
        if before and before.content == edit.content:
            return None
        await self.notes.revise(edit, rules)
        # A pin or an approved answer may be older than anything stored.
        was_a_source = await self.chat_sources.on_edit(edit.space, edit.id, edit.content, rules)
        erasure, now = self.store.erasure, self.clock.now()
        if before is None:
            return await erasure.replies_from(edit.space, edit.id, now) if was_a_source else None
        rules = (await self.rules.given(channel, before.space, before.visibility)).rules
        if rules.mode is Mode.OFF or not await self.store.members.may_keep(before):
            # The new text may not be stored, and its author has withdrawn the old.
            return await self._delete(edit.space, edit.id, rules)
        message = await self.conversations.addressed(replace(before, content=edit.content))
        message = await self.store.members.without_opted_out(message)
        if not await self.conversations.revise(message, edit.time):
            return None
        await self.log.record(self.policy.revise(message))
        if before.text != message.text:
            await self.store.reviews.lapse(edit.space, [edit.id])
        # Most edits mend a typo or add a link's preview, which is no reason to forget a reply.
        removed = set(keywords(before.content.full_text)) - set(keywords(edit.content.full_text))
        if not removed:
            return [] if before.text != message.text else None
        return await erasure.replies_repeating(
            edit.space, edit.id, lambda text: not removed.isdisjoint(keywords(text)), now
        )

    async def _delete(self, space: Space, message_id: str, rules: Rules) -> Erased:
        await self.chat_sources.on_edit(space, message_id, None, rules)
        message, now = await self.conversations.find(space, message_id), self.clock.now()
        if message or rules.mode is not Mode.OFF:
            # Slack does not say which thread a deleted message was in.
            space = message.space if message else space
            decisions = self.policy.forget(space, message_id)
            await self.conversations.delete(space, message_id, now)
            await self.log.record(decisions)
        return await self.store.erasure.replies_from(space, message_id, now)

    async def _forget(self, space: Space) -> None:
        self.policy.forget_space(space)
        await self.conversations.purge(space, self.clock.now())

    async def _finish(self, erased: Erased) -> None:
        """With no lock held, since the posts may be in any channel."""
        for space, post_id in erased:
            async with self.channel_locks[space.parent]:
                await self.conversations.evict(space, post_id)
        await self.store.erasure.scrub()
