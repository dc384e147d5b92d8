"""The first half of a message's way: store it, read it, decide, and record the decision."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from datetime import timedelta

from bot.knowledge.curator import Curator
from bot.knowledge.unanswered import Unanswered
from bot.runtime.ear import Hearing
from bot.runtime.notices import Notices
from bot.runtime.outlet import Outlet
from bot.runtime.places import Places
from bot.runtime.services import Services
from bot.runtime.watching import Watcher
from core.clock import Clock
from core.conversation.addressing import address
from core.conversation.events import (
    Content,
    Deletion,
    Edit,
    Event,
    Message,
    Person,
    Purge,
    Reaction,
    Relabelling,
    Repinning,
    Space,
    Visibility,
)
from core.conversation.roster import Roster
from core.generators.base import Request
from core.generators.requests import request_for
from core.knowledge.answers import Standing
from core.policy.decisions import Decision, Outcome, Reason
from core.policy.intents import Intent
from core.policy.judging import explicit_reason
from core.policy.policy import Policy
from core.policy.rules import Mode, Rules
from core.text.secrets import redacted

_BACKFILL = 50
_IN_FLIGHT = timedelta(seconds=5)
"""A message this new may still be on its way as an event, and want a reply."""


class Intake:
    def __init__(
        self,
        services: Services,
        outlet: Outlet,
        policy: Policy,
        clock: Clock,
        watcher: Watcher | None,
    ) -> None:
        self.places = Places(services.rulebook, outlet)
        self.curator = Curator(services, outlet, self.places)
        self.unanswered = Unanswered(services, outlet, clock)
        self.notices = Notices(services, outlet)
        self._services = services
        self._contexts = services.contexts
        self._outlet = outlet
        self._policy = policy
        self._clock = clock
        self._watcher = watcher

    async def receive(self, event: Event, listen: bool = True) -> None:
        """Without `listen`, which is for overload, only what names the bot can be answered."""
        async with self._services.channel_locks[event.space.parent]:
            if isinstance(event, Message):
                await self.record(decisions := await self._on_message(event, listen))
                if decisions and event.author != self._outlet.me:
                    waited = (self._clock.now() - event.time).total_seconds()
                    self._services.vitals.deciding.observe(waited)
            else:
                await self.record(await self._on_change(event))

    def is_call(self, message: Message) -> Reason | None:
        return None if message.author.is_bot else explicit_reason(message, self._outlet.me)

    async def reconsider(self, call: Message) -> None:
        """Decide on a mention that an earlier run stored, and got no further with."""
        async with self._services.channel_locks[call.space.parent]:
            rules = await self.places.rules(call.space, call.visibility)
            context = await self._contexts.context(call.space)
            await self.record(self._policy.observe(call, None, context, rules, self._clock.now()))

    async def resume(self, intent: Intent) -> None:
        async with self._services.channel_locks[intent.space.parent]:
            rules = await self.places.rules(intent.space, intent.message.visibility)
            context = await self._contexts.context(intent.space)
            self._policy.resume(intent, context, rules, self._clock.now())

    async def record(self, decisions: Sequence[Decision]) -> None:
        await self._services.decisions.record(decisions, self._clock.now())
        for decision in decisions:
            self._services.vitals.decisions.labels(decision.outcome).inc()
            if decision.outcome is Outcome.SHED and decision.reason:
                self._services.vitals.shed.labels("reply").inc()
        if self._watcher:
            self._watcher.decided(decisions)

    async def backfill(self, space: Space) -> int:
        """Store a channel's recent history as context. The policy never sees it."""
        async with self._services.channel_locks[space.parent]:
            now, rules = self._clock.now(), await self.places.rules_at(space)
            if rules.mode is Mode.OFF:
                return 0
            found = await self._outlet.history(space, _BACKFILL) or []
            recent = [
                m for m in found if _IN_FLIGHT < now - m.time < timedelta(rules.retention_days)
            ]
            added = 0
            # Its own replies stay out: one may repeat what has since been erased.
            theirs = (message for message in recent if message.author != self._outlet.me)
            for message in await self._services.admitted(theirs):
                added += await self._contexts.add(await self._addressed(message))
            await self._services.ear.forget_space(space)
            return added

    async def reset(self, space: Space) -> None:
        """Forget what was said in a thread, or in a channel and its threads."""
        async with self._services.channel_locks[space.parent]:
            await self._forget(space)

    async def request_for(self, intent: Intent, rules: Rules) -> Request:
        """The room as it now stands, for the generator. The caller holds the channel's lock."""
        space = intent.space
        context, heard = await self._contexts.context(space), []
        wants_links = rules.mode.listens or rules.generator.follows_prompts
        has_time = not self._services.backlog.is_pressed(space.server, space.channel, 0)
        if wants_links and has_time and intent.message.visibility is not Visibility.DM:
            heard = await self._services.ear.recall(space, context.messages, self._aliases(space))
        return request_for(intent.fragments, context, self._outlet.me, heard, rules.persona)

    async def _on_change(self, event: Event) -> list[Decision]:
        match event:
            case Edit():
                return await self._on_edit(replace(event, content=redacted(event.content)))
            case Deletion():
                return await self._delete(event)
            case Reaction():
                await self.curator.on_reaction(event, await self.places.rules_at(event.space))
                return self._policy.react(event)
            case Relabelling():
                return self._policy.relabel(event)
            case Repinning():
                self.curator.doubt(event.space, Standing.PINNED)
            case Purge():
                await self._forget(event.space)
                await self._services.library.answers.drop_space(event.space)
        return []

    async def _on_message(self, said: Message, listen: bool) -> list[Decision]:
        if self._services.is_shared and not said.space.server:
            # A member may opt out, or be forgotten, on a server that another process has.
            for cache in (self._services.members, self._contexts):
                cache.let_go(said.space.home)
        layered = await self.places.layered(said.space, said.visibility)
        rules = layered.rules
        if rules.mode is Mode.OFF:
            if layered.is_off_for_privacy and not rules.is_muted(self._clock.now()):
                await self.notices.on_private(address(said, [Roster(self._aliases(said.space))]))
            return []
        if not (kept := await self._services.admitted([said])):
            # Only that they replied, and to what, is looked at.
            bare = replace(said, content=Content(""), title="")
            await self.unanswered.notice(bare, None)
            return self._policy.stand_back(bare, None, rules)
        (message,) = kept
        if message.reply_to and not message.reply_to_author:
            target = await self._contexts.find(message.space, message.reply_to)
            message = replace(message, reply_to_author=target.author if target else None)
        message = await self._addressed(message)
        earlier = (await self._contexts.context(message.space)).messages
        ear, is_dm = self._services.ear, message.visibility is Visibility.DM
        hears = listen and (rules.mode.listens or self._watcher) and not is_dm
        with ExitStack() as stack:
            begun = stack.enter_context(ear.expecting(message)) if hears else {}
            if not await self._contexts.add(message):
                return []
            hearing = Hearing(message, earlier, self._aliases(message.space), begun)
            reading = await ear.hear(hearing) if hears else None
        if self._watcher:
            self._watcher.heard(message, reading)
        reading = reading if rules.mode.listens else None
        context, now = await self._contexts.context(message.space), self._clock.now()
        decisions = self._policy.observe(message, reading, context, rules, now)
        if not listen and rules.mode.listens and not is_dm:
            self._services.vitals.shed.labels("listening").inc()
            if decisions[-1].outcome is Outcome.LISTENER_FAILED:
                decisions[-1] = Decision(message, Outcome.SHED)
            decisions[:0] = self._policy.shed(message.space)
        if decisions[-1].outcome is Outcome.ASKED_FOR_QUIET:
            until = now + timedelta(minutes=rules.hush_minutes)
            await self._services.replies.hush(message.space, until)
        await self.curator.on_message(message, earlier, rules)
        await self.unanswered.notice(message, reading)
        return decisions

    async def _on_edit(self, edit: Edit) -> list[Decision]:
        before = await self._contexts.find(edit.space, edit.id)
        if before and before.content == edit.content:
            return []
        # A pin or an approved answer may be older than anything stored.
        await self.curator.on_edit(edit.space, edit.id, edit.content)
        if before is None:
            return []
        rules = await self.places.rules(before.space, before.visibility)
        if rules.mode is Mode.OFF or not await self._services.members.may_keep(before):
            # The new text may not be stored, and its author has withdrawn the old.
            return await self._delete(edit)
        message = await self._addressed(replace(before, content=edit.content))
        if not await self._contexts.revise(message, edit.time):
            return []
        await self._services.ear.revise(message)
        return self._policy.revise(message)

    async def _delete(self, event: Edit | Deletion) -> list[Decision]:
        await self.curator.on_edit(event.space, event.id, None)
        # Slack does not say which thread a deleted message was in.
        message = await self._contexts.find(event.space, event.id)
        if message is None and (await self.places.rules_at(event.space)).mode is Mode.OFF:
            return []
        space = message.space if message else event.space
        decisions = self._policy.forget(space, event.id)
        await self._contexts.delete(space, event.id, self._clock.now())
        await self._services.ear.forget(space, event.id)
        return decisions

    async def _forget(self, space: Space) -> None:
        self._policy.forget_space(space)
        await self._contexts.purge(space, self._clock.now())
        await self._services.ear.forget_space(space)

    async def _addressed(self, message: Message) -> Message:
        """The bot's names come first, so that nobody diverts its mentions by taking one."""
        spaces = dict.fromkeys((message.space, message.space.parent))
        rosters = [(await self._contexts.context(space)).roster for space in spaces]
        return address(message, [Roster(self._aliases(message.space)), *rosters])

    def _aliases(self, space: Space) -> list[Person]:
        me = self._outlet.me
        names = (self._services.settings.name, *self._outlet.names_in(space), me.name)
        return [replace(me, name=name) for name in dict.fromkeys(names)]
