"""The first half of a message's way: store it, read it, decide, and record the decision."""

from dataclasses import replace
from datetime import timedelta

from bot.runtime.locks import KeyedLocks
from bot.runtime.outlet import Outlet
from bot.runtime.services import Services
from core.clock import Clock
from core.conversation.addressing import address
from core.conversation.events import (
    Deletion,
    Edit,
    Event,
    Message,
    Person,
    Purge,
    Reaction,
    Relabelling,
    Space,
    Visibility,
)
from core.conversation.roster import Roster
from core.generators.base import Request
from core.generators.requests import request_for
from core.policy.decisions import Decision, Outcome
from core.policy.intents import Intent
from core.policy.policy import Policy
from core.policy.rules import Mode, Rules


class Intake:
    def __init__(self, services: Services, outlet: Outlet, policy: Policy, clock: Clock) -> None:
        self.channel_locks = KeyedLocks()
        """Whoever holds a channel's lock sees no event half taken in."""
        self._services = services
        self._contexts = services.contexts
        self._outlet = outlet
        self._policy = policy
        self._clock = clock

    async def receive(self, event: Event) -> None:
        async with self.channel_locks[event.space.parent]:
            decisions = await self._take(event, self._services.settings.rules_for(event.space))
            await self._services.decisions.record(decisions, self._clock.now())

    async def request_for(self, intent: Intent) -> Request:
        """The room as it now stands, for the generator. The caller holds the channel's lock."""
        space, settings = intent.space, self._services.settings
        context, heard = await self._contexts.context(space), []
        if intent.message.visibility is not Visibility.DM:
            heard = await self._services.ear.recall(space, context.messages, self._aliases(space))
        persona = settings.rules_for(space).persona
        return request_for(intent.fragments, context, self._outlet.me, heard, persona)

    async def _take(self, event: Event, rules: Rules) -> list[Decision]:
        is_on = rules.mode is not Mode.OFF
        match event:
            case Message() if is_on:
                return await self._on_message(event, rules)
            case Edit():
                return await self._on_edit(event, is_on)
            case Deletion() if is_on or await self._contexts.find(event.space, event.id):
                return await self._delete(event)
            case Reaction():
                return self._policy.react(event)
            case Relabelling():
                return self._policy.relabel(event)
            case Purge():
                self._policy.forget_space(event.space)
                await self._contexts.purge(event.space)
                await self._services.ear.forget_space(event.space)
        return []

    async def _on_message(self, message: Message, rules: Rules) -> list[Decision]:
        if message.reply_to and not message.reply_to_author:
            target = await self._contexts.find(message.space, message.reply_to)
            message = replace(message, reply_to_author=target.author if target else None)
        message = await self._addressed(message)
        earlier = (await self._contexts.context(message.space)).messages
        if not await self._contexts.add(message):
            return []
        reading = None
        if rules.mode.listens and message.visibility is not Visibility.DM:
            reading = await self._services.ear.hear(message, earlier, self._aliases(message.space))
        context, now = await self._contexts.context(message.space), self._clock.now()
        decisions = self._policy.observe(message, reading, context, rules, now)
        if decisions[-1].outcome is Outcome.ASKED_FOR_QUIET:
            until = now + timedelta(minutes=rules.hush_minutes)
            await self._services.replies.hush(message.space, until)
        return decisions

    async def _on_edit(self, edit: Edit, is_on: bool) -> list[Decision]:
        before = await self._contexts.find(edit.space, edit.id)
        if before is None or before.content == edit.content:
            return []
        if not is_on:  # The new text may not be stored, and its author has withdrawn the old.
            return await self._delete(edit)
        message = await self._addressed(replace(before, content=edit.content))
        if not await self._contexts.revise(message, edit.time):
            return []
        await self._services.ear.revise(message)
        return self._policy.revise(message)

    async def _delete(self, event: Edit | Deletion) -> list[Decision]:
        # Slack does not say which thread a deleted message was in.
        message = await self._contexts.find(event.space, event.id)
        space = message.space if message else event.space
        decisions = self._policy.forget(space, event.id)
        await self._contexts.delete(space, event.id, self._clock.now())
        await self._services.ear.forget(space, event.id)
        return decisions

    async def _addressed(self, message: Message) -> Message:
        """The bot's names come first, so that nobody diverts its mentions by taking one."""
        spaces = dict.fromkeys((message.space, message.space.parent))
        rosters = [(await self._contexts.context(space)).roster for space in spaces]
        return address(message, [Roster(self._aliases(message.space)), *rosters])

    def _aliases(self, space: Space) -> list[Person]:
        me = self._outlet.me
        names = (self._services.settings.name, *self._outlet.names_in(space), me.name)
        return [replace(me, name=name) for name in dict.fromkeys(names)]
