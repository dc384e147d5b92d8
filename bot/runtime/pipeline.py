"""The one path of a message. `Intake` plans a reply; here it is cleared, written and posted."""

import asyncio
import logging
from dataclasses import replace

from bot.errors import DeliveryError
from bot.knowledge.lookup import Lookup
from bot.runtime.intake import Intake
from bot.runtime.locks import KeyedLocks
from bot.runtime.outlet import Outlet, Reply
from bot.runtime.services import Services
from bot.runtime.turns import WithheldError
from bot.runtime.watching import Watcher
from bot.runtime.wording import Brief, Wording, Words
from core.clock import Clock
from core.conversation.events import Event, Space
from core.knowledge.passages import Post
from core.policy.budgets import objection, reach, veto
from core.policy.decisions import Decision, Outcome, Reason
from core.policy.intents import Intent
from core.policy.policy import Policy
from core.policy.rules import Rules
from storage.errors import UnavailableError
from storage.replies import ReplyState

_log = logging.getLogger(__name__)


class Pipeline:
    """Serves one connection. It keeps no timers: a driver calls `answer` as the agenda says."""

    def __init__(
        self, services: Services, outlet: Outlet, clock: Clock, watcher: Watcher | None = None
    ) -> None:
        policy = Policy(outlet.me)
        self.agenda = policy.agenda
        self.arrivals = KeyedLocks()
        """By channel or thread id. An adapter holds one from an event's arrival until it is in."""
        self.services = services
        self.outlet = outlet
        self.clock = clock
        self.intake = intake = Intake(services, outlet, policy, clock, watcher)
        self.lookup = Lookup(
            services, outlet, intake.places, intake.curator, services.channel_locks
        )
        self.wording = Wording(services, self.lookup, intake.notices, clock)
        self._replies = services.replies
        self._server_locks = KeyedLocks()
        services.policies.add(policy)

    async def receive(self, event: Event, listen: bool = True) -> None:
        await self.intake.receive(event, listen)

    async def catch_up(self, space: Space) -> None:
        """Wait for the events that have arrived there but are still being translated."""
        for place in (space.channel, space.thread):
            async with self.arrivals[place]:
                pass

    async def answer(self, intent: Intent) -> None:
        decision: Decision | None = intent.decided(Outcome.POST_FAILED)
        try:
            decision = await self._carry_out(intent)
        except WithheldError as withheld:
            await self._replies.release(intent)
            decision = intent.decided(withheld.outcome) if self.agenda.is_open(intent) else None
        except (asyncio.CancelledError, UnavailableError):  # Recovery takes it up again.
            decision = None
            raise
        finally:
            self.agenda.close(intent)
            if decision:
                await self.intake.record([decision])
        if decision and _leaves_a_question(decision):
            await self.intake.unanswered.add(intent, await self._rules(intent))

    async def _carry_out(self, intent: Intent) -> Decision | None:
        """None if the policy dropped the intent meanwhile, and so has recorded why."""
        rules, brief = await self._rules(intent), None
        # A question with no source must not hold the place in a budget of one that has.
        if intent.reason is Reason.UNANSWERED and not veto(intent, rules, self.clock.now()):
            brief = await self._brief(intent, rules)
        outcome = await self._clear(
            intent, rules, lacks_source=bool(brief and not brief.request.sources)
        )
        if outcome is Outcome.SERVER_LIMIT:
            await self.intake.notices.on_limit(outcome, intent, rules, self.clock.now())
        if outcome not in (Outcome.WAITING, Outcome.SHADOW):
            return intent.decided(outcome) if outcome else None
        if outcome is Outcome.WAITING:
            return await self._reply(intent, rules, brief)
        words = await self._write(intent, rules, brief)
        if not self.agenda.is_open(intent):
            return None
        return replace(intent.decided(outcome), draft=words.text if words else None)

    async def _clear(self, intent: Intent, rules: Rules, lacks_source: bool) -> Outcome | None:
        """Ask the budgets, and claim the message. WAITING means go ahead; None, it was claimed."""
        # One at a time, or two replies that fall due together would both fit a budget of one.
        async with self._server_locks[intent.space.server]:
            now = self.clock.now()
            usage = await self._replies.usage(
                intent.space, now - reach(rules), now, intent.message.id
            )
            if not self.agenda.is_open(intent):
                return None
            if outcome := objection(intent, usage, self.outlet.me, rules, now):
                return outcome
            if lacks_source:
                return Outcome.NO_SOURCE
            in_shadow = rules.shadow and not intent.reason.is_explicit
            state = ReplyState.SHADOW if in_shadow else ReplyState.WRITING
            if not await self._replies.claim(intent, state, now):
                return None
        return Outcome.SHADOW if in_shadow else Outcome.WAITING

    async def _reply(self, intent: Intent, rules: Rules, brief: Brief | None) -> Decision | None:
        typing = asyncio.create_task(self.outlet.show_typing(intent.space))
        try:
            words = await self._write(intent, rules, brief)
        finally:
            typing.cancel()
        if words and words.text is not None and not await self._replies.begin_sending(intent):
            return None
        if words and (outcome := veto(intent, await self._rules(intent), self.clock.now())):
            words = Words(None, outcome)
        # The last check. Every event that has arrived has its say first.
        await self.catch_up(intent.space)
        async with self.services.channel_locks[intent.space.parent]:
            words = words if self.agenda.is_open(intent) else None
            self.agenda.close(intent)
        if words is None or words.text is None:
            await self._replies.release(intent)
        elif not await self._post(
            Reply(intent.message, intent.reason, words.text, words.source), intent
        ):
            return intent.decided(Outcome.POST_FAILED)
        return intent.decided(words.outcome, words.cause) if words else None

    async def _write(self, intent: Intent, rules: Rules, brief: Brief | None) -> Words | None:
        brief = brief or await self._brief(intent, rules)
        return await self.wording.words(brief) if brief else None

    async def _brief(self, intent: Intent, rules: Rules) -> Brief | None:
        async with self.services.channel_locks[intent.space.parent]:
            if not self.agenda.is_open(intent):
                return None
            request = await self.intake.request_for(intent, rules)
        return await self.wording.brief(intent, rules, request)

    async def _post(self, reply: Reply, intent: Intent) -> bool:
        state, posted = ReplyState.SENT, []
        origin = reply.source.origin if reply.source else None
        quoted = origin.author.id if isinstance(origin, Post) else ""
        try:
            async for part in self.outlet.post(reply):
                posted.append(part.id)
                await self.services.posts.add(
                    part.space, part.id, reply.to, self.clock.now(), quoted
                )
                await self.receive(part)
            _log.info("Answered message %s (%s).", reply.to.id, reply.reason)
        except DeliveryError as error:
            state = ReplyState.FAILED
            _log.warning("%s", error)
        await self._replies.mark(intent, state, posted[0] if posted else None)
        return state is ReplyState.SENT

    async def _rules(self, intent: Intent) -> Rules:
        return await self.intake.places.rules(intent.space, intent.message.visibility)


def _leaves_a_question(decision: Decision) -> bool:
    """Whatever kept the bot from a question that had waited, nobody has answered it."""
    is_settled = decision.outcome in (Outcome.REPLIED, Outcome.TURNED_DOWN)
    return decision.outcome is Outcome.NO_SOURCE or (
        decision.reason is Reason.UNANSWERED and not is_settled
    )
