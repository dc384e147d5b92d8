"""The one path of a message. `Intake` plans a reply; here it is cleared, written and posted."""

import asyncio
import logging

from bot.errors import DeliveryError
from bot.runtime.intake import Intake
from bot.runtime.locks import KeyedLocks
from bot.runtime.outlet import Outlet, Reply
from bot.runtime.services import Services
from bot.runtime.wording import Words, words_for
from core.clock import Clock
from core.conversation.events import Event, Space
from core.policy.budgets import objection, reach
from core.policy.decisions import Decision, Outcome, Reason
from core.policy.intents import Intent
from core.policy.policy import Policy
from storage.replies import ReplyState

_log = logging.getLogger(__name__)


class Pipeline:
    """Serves one connection. It keeps no timers: a driver calls `answer` as the agenda says."""

    def __init__(self, services: Services, outlet: Outlet, clock: Clock) -> None:
        policy = Policy(outlet.me)
        self.agenda = policy.agenda
        self.arrivals = KeyedLocks()
        """By channel or thread id. An adapter holds one from an event's arrival until it is in."""
        self._intake = Intake(services, outlet, policy, clock)
        self._services = services
        self._replies = services.replies
        self._outlet = outlet
        self._clock = clock
        self._server_locks = KeyedLocks()

    async def receive(self, event: Event) -> None:
        await self._intake.receive(event)

    async def catch_up(self, space: Space) -> None:
        """Wait for the events that have arrived there but are still being translated."""
        for place in (space.channel, space.thread):
            async with self.arrivals[place]:
                pass

    async def answer(self, intent: Intent) -> None:
        decision: Decision | None = intent.decided(Outcome.POST_FAILED)
        try:
            outcome = await self._clear(intent)
            if outcome is Outcome.WAITING:
                decision = await self._reply(intent)
            else:
                decision = intent.decided(outcome) if outcome else None
        except asyncio.CancelledError:
            decision = None
            raise
        finally:
            self.agenda.close(intent)
            if decision:
                await self._services.decisions.record([decision], self._clock.now())

    async def _clear(self, intent: Intent) -> Outcome | None:
        """Ask the budgets, and claim the message. WAITING means go ahead; None, it was claimed."""
        space, rules = intent.space, self._services.settings.rules_for(intent.space)
        # One at a time, or two replies that fall due together would both fit a budget of one.
        async with self._server_locks[space.server]:
            now = self._clock.now()
            usage = await self._replies.usage(space, now - reach(rules), now)
            if not self.agenda.is_open(intent):
                return None
            if outcome := objection(intent, usage, self._outlet.me, rules, now):
                return outcome
            if intent.reason is Reason.UNANSWERED:  # These are given only from a source.
                return Outcome.NO_SOURCE
            in_shadow = rules.shadow and not intent.reason.is_explicit
            state = ReplyState.SHADOW if in_shadow else ReplyState.WRITING
            if not await self._replies.claim(intent, state, now):
                return None
        return Outcome.SHADOW if in_shadow else Outcome.WAITING

    async def _reply(self, intent: Intent) -> Decision | None:
        """None if the policy dropped the intent meanwhile, and so has recorded why."""
        words = await self._write(intent)
        if words and words.text is not None:
            await self._replies.mark(intent, ReplyState.SENDING)
        # The last check. Every event that has arrived has its say first.
        await self.catch_up(intent.space)
        async with self._intake.channel_locks[intent.space.parent]:
            words = words if self.agenda.is_open(intent) else None
            self.agenda.close(intent)
        if words is None or words.text is None:
            await self._replies.release(intent)
        elif not await self._post(intent, words.text):
            return intent.decided(Outcome.POST_FAILED)
        return intent.decided(words.outcome, words.cause) if words else None

    async def _write(self, intent: Intent) -> Words | None:
        async with self._intake.channel_locks[intent.space.parent]:
            if not self.agenda.is_open(intent):
                return None
            request = await self._intake.request_for(intent)
        typing = asyncio.create_task(self._outlet.show_typing(intent.space))
        try:
            return await words_for(intent, request, self._services.writer)
        finally:
            typing.cancel()

    async def _post(self, intent: Intent, text: str) -> bool:
        state, posted = ReplyState.SENT, []
        try:
            async for part in self._outlet.post(Reply(intent.message, intent.reason, text)):
                posted.append(part.id)
                await self.receive(part)
            _log.info("Answered message %s (%s).", intent.message.id, intent.reason)
        except DeliveryError as error:
            state = ReplyState.FAILED
            _log.warning("%s", error)
        await self._replies.mark(intent, state, posted[0] if posted else None)
        return state is ReplyState.SENT
