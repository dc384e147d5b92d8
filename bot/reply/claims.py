"""The right to answer a message: the budgets must allow it, and nobody may have claimed it."""

from bot.concurrency import KeyedLocks
from core.clock import Clock
from core.conversation.events import Person
from core.policy.agenda import Agenda, Intent
from core.policy.budgets import objection, reach, veto
from core.policy.decisions import Outcome
from core.policy.rules import Rules
from storage.replies import ReplyRepository, ReplyState


class Claims:
    def __init__(self, replies: ReplyRepository, agenda: Agenda, me: Person, clock: Clock) -> None:
        self._replies, self._agenda, self._me, self._clock = replies, agenda, me, clock
        self._server_locks = KeyedLocks()

    async def claim(self, intent: Intent, rules: Rules, lacks_source: bool) -> Outcome | None:
        """WAITING or SHADOW means go ahead. None means that it was withdrawn, or claimed before."""
        # One at a time, or two replies that fall due together would both fit a budget of one.
        async with self._server_locks[intent.space.server]:
            now = self._clock.now()
            usage = await self._replies.usage(
                intent.space, now - reach(rules), now, intent.message.id
            )
            if not self._agenda.is_open(intent):
                return None
            if outcome := objection(intent, usage, self._me, rules, now):
                return outcome
            if lacks_source:
                return Outcome.NO_SOURCE
            in_shadow = rules.shadow and not intent.reason.is_explicit
            state = ReplyState.SHADOW if in_shadow else ReplyState.WRITING
            if not await self._replies.claim(intent, state, now):
                return None
        return Outcome.SHADOW if in_shadow else Outcome.WAITING

    async def late_objection(self, intent: Intent, rules: Rules) -> Outcome | None:
        """What has happened since the claim to stop the reply. A hush never stops a mention's."""
        now = self._clock.now()
        if outcome := veto(intent, rules, now):
            return outcome
        may_be_hushed = not intent.reason.is_explicit
        if may_be_hushed and await self._replies.is_hushed(intent.space, now, intent.message.id):
            return Outcome.HUSHED
        return None if self._agenda.is_open(intent) else Outcome.WITHDRAWN

    async def begin_sending(self, intent: Intent, state: ReplyState = ReplyState.SENDING) -> bool:
        """False if another process has taken the claim over."""
        return await self._replies.begin_sending(intent, state)

    async def release(self, intent: Intent) -> None:
        await self._replies.release(intent)
