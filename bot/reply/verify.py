"""The check before any words are shown: is the reply still wanted, and is it still true?"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from bot.concurrency import KeyedLocks
from bot.intake.conversations import Conversations
from bot.reply.claims import Claims
from bot.reply.drafts import Basis, Draft, StaleEvidenceError
from bot.reply.usable import UsableEvidence
from bot.rules import ChannelRules
from bot.workers.fair_queue import WithheldError
from core.clock import Clock
from core.conversation.events import Space
from core.evidence import Destination
from core.policy.agenda import Agenda, Intent
from storage.evidence import EvidenceRepository


@dataclass(frozen=True, kw_only=True)
class Verifier:
    agenda: Agenda
    clock: Clock
    rules: ChannelRules
    claims: Claims
    usable: UsableEvidence
    conversations: Conversations
    evidence: EvidenceRepository
    channel_locks: KeyedLocks
    wait_for_arrivals: Callable[[Space], Awaitable[None]]

    async def is_wanted(self, intent: Intent) -> None:
        """Raises `WithheldError`. An admin may have muted the bot since the claim, for example."""
        rules = await self.rules.at(intent.space, intent.message.visibility)
        if outcome := await self.claims.late_objection(intent, rules):
            raise WithheldError(outcome)

    async def verify(
        self, intent: Intent, here: Destination, draft: Draft, is_last: bool = True
    ) -> None:
        """Every event that has arrived has its say first.

        Raises `WithheldError` or `StaleEvidenceError`.
        """
        space, basis = intent.space, draft.basis
        if draft.text is not None:
            await self.evidence.record(space, intent.message.id, basis.evidence, self.clock.now())
        here = await self.usable.as_it_is_now(here, basis)
        await self.wait_for_arrivals(space)
        rules = await self.rules.at(space, intent.message.visibility)
        async with self.channel_locks[space.parent]:
            stands = await self._stands(basis, here)
            if outcome := await self.claims.late_objection(intent, rules):
                raise WithheldError(outcome)
            if not stands:
                raise StaleEvidenceError
            if is_last:
                self.agenda.close(intent)

    async def stood_while_posting(self, here: Destination, basis: Basis) -> bool:
        async with self.channel_locks[here.space.parent]:
            return await self._stands(basis, here)

    async def _stands(self, basis: Basis, here: Destination) -> bool:
        context = await self.conversations.context(here.space)
        return await self.usable.still_stands(basis, here, context.messages)
