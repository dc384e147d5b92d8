"""The check before any words are shown: is the reply still wanted, and is it still true?"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bot.concurrency import KeyedLocks
from bot.reply.claims import Claims
from bot.reply.drafts import Draft
from bot.reply.found import Found, StaleEvidenceError
from bot.reply.gather import Gatherer
from bot.rules import ChannelRules
from bot.workers.fair_queue import WithheldError
from core.clock import Clock
from core.conversation.events import Space
from core.policy.agenda import Agenda, Intent
from storage.evidence import EvidenceRepository


@dataclass(frozen=True, kw_only=True)
class Checker:
    agenda: Agenda
    clock: Clock
    rules: ChannelRules
    claims: Claims
    gatherer: Gatherer
    evidence: EvidenceRepository
    channel_locks: KeyedLocks
    wait_for_arrivals: Callable[[Space], Awaitable[None]]

    async def is_wanted(self, intent: Intent) -> None:
        """Raises `WithheldError`. An admin may have muted the bot since the claim, for example."""
        rules = await self.rules.at(intent.space, intent.message.visibility)
        if outcome := await self.claims.late_objection(intent, rules):
            raise WithheldError(outcome)

    async def check(self, intent: Intent, found: Found, draft: Draft, is_last: bool = True) -> None:
        """Every event that has arrived has its say first.

        Raises `WithheldError` or `StaleEvidenceError`.
        """
        space = intent.space
        if draft.text is not None:
            await self.evidence.record(space, intent.message.id, draft.evidence, self.clock.now())
        destination = await self.gatherer.as_it_is_now(found, draft.source, draft.evidence)
        await self.wait_for_arrivals(space)
        rules = await self.rules.at(space, intent.message.visibility)
        async with self.channel_locks[space.parent]:
            stands = await self.gatherer.still_stands(draft.evidence, draft.source, destination)
            if outcome := await self.claims.late_objection(intent, rules):
                raise WithheldError(outcome)
            if not stands:
                raise StaleEvidenceError
            if is_last:
                self.agenda.close(intent)

    async def stood_while_posting(self, found: Found, draft: Draft) -> bool:
        async with self.channel_locks[found.destination.space.parent]:
            return await self.gatherer.still_stands(draft.evidence, draft.source, found.destination)
