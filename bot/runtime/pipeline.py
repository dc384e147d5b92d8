"""The one path of a message: store it, decide, write a reply, record that, and post it."""

import asyncio
import logging
from dataclasses import replace
from datetime import datetime

from bot.errors import DeliveryError
from bot.runtime.locks import KeyedLocks
from bot.runtime.outlet import Outlet, Reply
from bot.runtime.services import Services
from core.clock import Clock
from core.conversation.addressing import address
from core.conversation.events import Deletion, Edit, Event, Message, Purge
from core.conversation.roster import Roster
from core.generators.requests import request_for
from core.policy.intents import Intent
from core.policy.policy import Policy
from core.policy.rules import Mode
from storage.replies import ReplyState

_log = logging.getLogger(__name__)

APOLOGY = "Sorry, something went wrong while I was writing a reply."


class Pipeline:
    """Serves one connection. It keeps no timers: a driver calls `take_due` and `answer`."""

    def __init__(self, services: Services, outlet: Outlet, clock: Clock) -> None:
        self._services = services
        self._contexts = services.contexts
        self._outlet = outlet
        self._clock = clock
        self._policy = Policy(outlet.me)
        self._channels = KeyedLocks()

    @property
    def next_due(self) -> datetime | None:
        return self._policy.agenda.next_due

    def take_due(self, time: datetime) -> list[Intent]:
        return self._policy.agenda.take_due(time)

    async def receive(self, event: Event) -> None:
        is_off = self._services.settings.rules_for(event.space).mode is Mode.OFF
        async with self._channels[event.space.parent]:
            match event:
                case Message() if not is_off:
                    await self._on_message(event)
                case Edit():
                    await self._on_edit(event, is_off)
                case Deletion() if not is_off or await self._contexts.find(event.space, event.id):
                    await self._delete(event)
                case Purge():
                    self._policy.forget_space(event.space)
                    await self._contexts.purge(event.space)

    async def answer(self, intent: Intent) -> None:
        try:
            text = await self._write(intent)
            if text is not None and await self._services.replies.claim(intent, self._clock.now()):
                await self._post(intent, text)
        finally:
            self._policy.agenda.close(intent)

    async def _on_message(self, message: Message) -> None:
        if message.reply_to and not message.reply_to_author:
            target = await self._contexts.find(message.space, message.reply_to)
            message = replace(message, reply_to_author=target.author if target else None)
        message = await self._addressed(message)
        if await self._contexts.add(message):
            context = await self._contexts.context(message.space)
            rules = self._services.settings.rules_for(message.space)
            self._policy.observe(message, context, rules, self._clock.now())

    async def _on_edit(self, edit: Edit, is_off: bool) -> None:
        before = await self._contexts.find(edit.space, edit.id)
        if before is None or before.content == edit.content:
            return
        if is_off:  # The new text may not be stored, and its author has withdrawn the old.
            await self._delete(edit)
            return
        message = await self._addressed(replace(before, content=edit.content))
        if await self._contexts.revise(message, edit.time):
            self._policy.revise(message)

    async def _delete(self, event: Edit | Deletion) -> None:
        self._policy.forget(event.space, event.id)
        await self._contexts.delete(event.space, event.id, self._clock.now())

    async def _addressed(self, message: Message) -> Message:
        """The bot's names come first, so that nobody diverts its mentions by taking one."""
        me, space = self._outlet.me, message.space
        names = (self._services.settings.name, *self._outlet.names_in(space), me.name)
        mine = Roster(replace(me, name=name) for name in names)
        contexts = [await self._contexts.context(s) for s in dict.fromkeys((space, space.parent))]
        return address(message, [mine, *(context.roster for context in contexts)])

    async def _write(self, intent: Intent) -> str | None:
        """None if the reply stopped being wanted."""
        async with self._channels[intent.space.parent]:
            context = await self._contexts.context(intent.space)
            if not self._policy.agenda.is_open(intent):
                return None
            request = request_for(intent.fragments, context, self._outlet.me)
        typing = asyncio.create_task(self._outlet.show_typing(intent.space))
        try:
            text = await self._services.writer.write(request)
        except Exception:
            _log.exception("The generator failed on message %s.", intent.message.id)
            text = APOLOGY
        finally:
            typing.cancel()
        return text if self._policy.agenda.is_open(intent) else None

    async def _post(self, intent: Intent, text: str) -> None:
        state, posted = ReplyState.WITHDRAWN, []
        try:
            # Asked once more, because a deletion may have come while the claim was committed.
            if self._policy.agenda.is_open(intent):
                async for part in self._outlet.post(Reply(intent.message, intent.reason, text)):
                    posted.append(part.id)
                    await self.receive(part)
                state = ReplyState.SENT
                _log.info("Answered message %s (%s).", intent.message.id, intent.reason)
        except DeliveryError as error:
            state = ReplyState.FAILED
            _log.warning("%s", error)
        await self._services.replies.settle(intent, state, posted[0] if posted else None)
