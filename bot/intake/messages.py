"""The first half of a message's way: store it, listen to it, decide, and record the decision.

A channel's events are taken one at a time, under its lock. The platform is asked only before the
lock is taken or after it is given back, so a slow call holds up nothing else in the channel.
"""

from dataclasses import dataclass, replace
from datetime import timedelta

from bot.concurrency import KeyedLocks
from bot.health import Health
from bot.history.fetches import HistoryFetches
from bot.intake.changes import Changes
from bot.intake.conversations import Conversations
from bot.intake.decision_log import DecisionLog
from bot.intake.notices import Notices
from bot.rules import ChannelRules
from bot.sources.chat_sources import ChatSources
from bot.sources.feedback import Feedback
from bot.sources.open_questions import OpenQuestions
from core.clock import Clock
from core.conversation.addressing import address
from core.conversation.events import Content, Event, Message, Person, Reaction, Visibility
from core.conversation.roster import Roster
from core.policy.agenda import Intent
from core.policy.decisions import Decision, Outcome, Reason
from core.policy.judging import explicit_reason
from core.policy.policy import Policy
from core.policy.rules import Mode, Rules
from storage.store import Store


@dataclass(frozen=True, kw_only=True)
class Intake:
    me: Person
    policy: Policy
    clock: Clock
    rules: ChannelRules
    channel_locks: KeyedLocks
    store: Store
    conversations: Conversations
    changes: Changes
    fetches: HistoryFetches
    chat_sources: ChatSources
    open_questions: OpenQuestions
    feedback: Feedback
    notices: Notices
    log: DecisionLog
    health: Health

    async def receive(self, event: Event, listen: bool = True) -> None:
        """Without `listen`, which is for overload, only what names the bot can be answered."""
        if not isinstance(event, Message):
            await self.changes.receive(event)
            if isinstance(event, Reaction):
                await self.feedback.on_reaction(event)
            return
        space = event.space
        if self.store.is_shared and not space.server:
            # A member may opt out, or be forgotten, on a server that another process has.
            self.store.members.evict(space.home)
            self.store.contexts.evict(space.home)
        channel = await self.rules.look_up(space, event.visibility)
        async with self.channel_locks[space.parent]:
            layered = await self.rules.given(channel, space, event.visibility)
            if layered.rules.mode is not Mode.OFF:
                self.fetches.note(event)
                await self.log.record(decisions := await self._take(event, layered.rules, listen))
                if decisions and event.author != self.me:
                    self.health.deciding.observe((self.clock.now() - event.time).total_seconds())
        if layered.is_off_for_privacy and not layered.rules.is_muted(self.clock.now()):
            await self.notices.on_private(
                address(event, [Roster(self.conversations.aliases(space))])
            )

    def is_call(self, message: Message) -> Reason | None:
        return None if message.author.is_bot else explicit_reason(message, self.me)

    async def reconsider(self, call: Message) -> None:
        """Decide on a mention that an earlier run stored, and got no further with."""
        rules = await self.rules.at(call.space, call.visibility)
        async with self.channel_locks[call.space.parent]:
            context = await self.conversations.context(call.space)
            await self.log.record(self.policy.observe(call, None, context, rules, self.clock.now()))

    async def resume(self, intent: Intent) -> None:
        """Take up a reply that an earlier run had planned."""
        rules = await self.rules.at(intent.space, intent.message.visibility)
        async with self.channel_locks[intent.space.parent]:
            context = await self.conversations.context(intent.space)
            self.policy.resume(intent, context, rules, self.clock.now())

    async def _take(self, said: Message, rules: Rules, listen: bool) -> list[Decision]:
        if not (kept := await self.store.members.admitted([said])):
            # Only that they replied, and to what, is looked at.
            bare = replace(said, content=Content(""), title="")
            await self.open_questions.close_answered(bare, None)
            return self.policy.stand_back(bare, None, rules)
        message, is_dm = (
            await self.conversations.addressed(kept[0]),
            said.visibility is Visibility.DM,
        )
        earlier = (await self.conversations.context(message.space)).messages
        hears = listen and (rules.mode.listens or self.log.is_watched) and not is_dm
        is_new, reading = await self.conversations.add(message, earlier, hears)
        if not is_new and not await self._was_only_history(message):
            return []
        self.log.heard(message, reading)
        reading = reading if rules.mode.listens else None
        context, now = await self.conversations.context(message.space), self.clock.now()
        decisions = self.policy.observe(message, reading, context, rules, now)
        if not listen and rules.mode.listens and not is_dm:
            self.health.shed.labels("listening").inc()
            if decisions[-1].outcome is Outcome.LISTENER_FAILED:
                decisions[-1] = Decision(message, Outcome.SHED)
            decisions[:0] = self.policy.shed(message.space)
        if decisions[-1].outcome is Outcome.ASKED_FOR_QUIET:
            await self.store.replies.hush(
                message.space, now + timedelta(minutes=rules.hush_minutes)
            )
        await self.chat_sources.on_message(message, earlier, rules, reading, has_time=listen)
        await self.feedback.on_message(message, earlier, reading)
        if self.me not in message.addressees:  # Calling the bot to a question does not answer it.
            await self.open_questions.close_answered(message, reading)
        return decisions

    async def _was_only_history(self, message: Message) -> bool:
        """A mention may be stored with a channel's history just before its own event arrives."""
        return bool(
            self.is_call(message)
            and await self.conversations.find(message.space, message.id)
            and not await self.store.decisions.about(message.space, message.id)
        )
