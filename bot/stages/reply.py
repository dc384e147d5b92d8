"""The second half of a message's way, in a straight line.

    claim -> search -> wait for the generator -> gather -> write -> guard -> check -> post

The room moves on while a reply waits and is written. So the evidence is gathered only once the
generator is free, and is checked again just before posting. If it has changed, the reply starts
again from the search.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from bot.concurrency import KeyedLocks
from bot.knowledge.open_questions import OpenQuestions
from bot.knowledge.search import SourceSearch
from bot.outlet import Outlet
from bot.rules import ChannelRules
from bot.stages import drafts
from bot.stages.claims import Claims
from bot.stages.decision_log import DecisionLog
from bot.stages.drafts import Draft
from bot.stages.gather import Found, Gathered, Gatherer, StaleEvidenceError
from bot.stages.notices import Notices
from bot.stages.post import Poster
from bot.stages.write import Writer
from bot.workers.fair_queue import WithheldError
from core.clock import Clock
from core.conversation.events import Message, Space
from core.guard.composing import Composed, composed, deserves_retry, retry_of
from core.guard.guard import Guard
from core.guard.images import needs_the_image
from core.knowledge.questions import queries_for
from core.policy.agenda import Agenda, Intent
from core.policy.budgets import veto
from core.policy.decisions import Decision, Outcome, Reason
from core.policy.rules import Mode, Rules
from storage.errors import UnavailableError
from storage.evidence import EvidenceRepository

_MOST_DRAFTS = 3
_NO_GENERATOR = (Outcome.SHED, Outcome.TOKEN_LIMIT)


@dataclass(frozen=True, kw_only=True)
class Replier:
    agenda: Agenda
    clock: Clock
    rules: ChannelRules
    claims: Claims
    gatherer: Gatherer
    writer: Writer
    guard: Guard
    poster: Poster
    sources: SourceSearch
    evidence: EvidenceRepository
    log: DecisionLog
    notices: Notices
    open_questions: OpenQuestions
    outlet: Outlet
    channel_locks: KeyedLocks
    wait_for_arrivals: Callable[[Space], Awaitable[None]]
    erase_reply_to: Callable[[Message], Awaitable[None]]

    async def answer(self, intent: Intent) -> None:
        """Carry out a reply that is due, and record what became of it."""
        decision: Decision | None = intent.decided(Outcome.POST_FAILED)
        try:
            rules = await self.rules.at(intent.space, intent.message.visibility)
            decision = await self._carry_out(intent, rules)
        except WithheldError as withheld:
            await self.claims.release(intent)
            # If the policy has dropped the intent, it has recorded why.
            decision = intent.decided(withheld.outcome) if self.agenda.is_open(intent) else None
        except (asyncio.CancelledError, UnavailableError):  # Recovery takes it up again.
            decision = None
            raise
        finally:
            self.agenda.close(intent)
            if decision:
                await self.log.record([decision])
        if decision and decision.outcome in (Outcome.SERVER_LIMIT, Outcome.TOKEN_LIMIT):
            await self.notices.on_limit(decision.outcome, intent, rules, self.clock.now())
        if decision and _leaves_a_question(decision):
            await self.open_questions.add(intent, rules)

    async def _carry_out(self, intent: Intent, rules: Rules) -> Decision | None:
        found = None
        # A question with no source must not hold the place in a budget of one that has.
        if intent.reason is Reason.UNANSWERED and not veto(intent, rules, self.clock.now()):
            with suppress(StaleEvidenceError):
                found = await self._search(intent, rules)
        outcome = await self.claims.claim(intent, rules, bool(found and not found.source))
        if outcome not in (Outcome.WAITING, Outcome.SHADOW):
            return intent.decided(outcome) if outcome else None
        is_live = outcome is Outcome.WAITING
        for _ in range(_MOST_DRAFTS):
            try:
                with typing_shown(self.outlet, intent.space, is_live):
                    found = found or await self._search(intent, rules)
                    draft = await self._draft(intent, rules, found)
                if (
                    is_live
                    and draft.text is not None
                    and not await self.claims.begin_sending(intent)
                ):
                    return None
                await self._check(intent, found, draft)
            except StaleEvidenceError:
                found = None
                continue
            if is_live:
                return await self._post(intent, found, draft)
            return replace(intent.decided(outcome), draft=self.poster.text_of(draft))
        raise WithheldError(Outcome.WITHDRAWN)

    async def _search(self, intent: Intent, rules: Rules) -> Found:
        return await self.gatherer.search(
            intent, rules, self.writer.abilities(rules).follows_prompts
        )

    async def _draft(self, intent: Intent, rules: Rules, found: Found) -> Draft:
        """The generator is waited for only if it has something to do."""
        abilities = self.writer.abilities(rules)
        if found.source and not abilities.follows_prompts:
            return drafts.quoting(await self._gather(intent, rules, found))
        if not found.source and rules.mode is Mode.HELP:
            return drafts.without_source(intent, await self._gather(intent, rules, found))
        if not abilities.writes:
            return Draft("", (await self._gather(intent, rules, found)).used(()))
        try:
            gathered, result, turns_read = await self._write(intent, rules, found)
        except WithheldError as withheld:
            if not (found.source and withheld.outcome in _NO_GENERATOR):
                raise
            if withheld.outcome is Outcome.TOKEN_LIMIT:
                await self.notices.on_limit(withheld.outcome, intent, rules, self.clock.now())
            return drafts.quoting(await self._gather(intent, rules, found))
        except (StaleEvidenceError, UnavailableError):
            raise
        except Exception as error:
            return drafts.after_failure(intent, await self._gather(intent, rules, found), error)
        if not found.source:
            return drafts.in_own_words(intent, result, gathered.used(turns_read))
        queries = queries_for(gathered.request)
        if result.is_fixed or not await self.sources.is_to_the_point(
            queries, found.source, result.text
        ):
            return drafts.quoting(gathered)
        return Draft(result.text, gathered.used(turns_read), source=found.source)

    async def _write(
        self, intent: Intent, rules: Rules, found: Found
    ) -> tuple[Gathered, Composed, Sequence[int] | None]:
        """Gather, write and guard, and all of it once more if the guard refuses."""
        async with self.writer.turn(intent, rules):
            for is_retry in (False, True):
                gathered = await self._gather(intent, rules, found)
                request = retry_of(gathered.request) if is_retry else gathered.request
                if needs_the_image(request):
                    return gathered, composed("", request), ()
                written = await self.writer.write(intent, rules, request)
                verdict = await asyncio.to_thread(self.guard.check, written, request)
                if not deserves_retry(verdict, request):
                    break
        return gathered, composed(verdict, request), written.turns_read

    async def _gather(self, intent: Intent, rules: Rules, found: Found) -> Gathered:
        """A reply that is no longer wanted goes no further, and costs the generator nothing."""
        if outcome := await self.claims.late_objection(intent, await self._rules_now(intent)):
            raise WithheldError(outcome)
        gathered = await self.gatherer.gather(intent, rules, found)
        if not self.agenda.is_open(intent):
            raise WithheldError(Outcome.WITHDRAWN)
        return gathered

    async def _check(self, intent: Intent, found: Found, draft: Draft) -> None:
        """The last check. Every event that has arrived has its say first."""
        space = intent.space
        if draft.text is not None:
            await self.evidence.record(space, intent.message.id, draft.evidence, self.clock.now())
        destination = await self.gatherer.as_it_is_now(found, draft.source)
        await self.wait_for_arrivals(space)
        rules = await self._rules_now(intent)
        async with self.channel_locks[space.parent]:
            stands = await self.gatherer.still_stands(draft.evidence, draft.source, destination)
            if outcome := await self.claims.late_objection(intent, rules):
                raise WithheldError(outcome)
            if not stands:
                raise StaleEvidenceError
            self.agenda.close(intent)

    async def _post(self, intent: Intent, found: Found, draft: Draft) -> Decision:
        if draft.text is None:
            await self.claims.release(intent)
            return intent.decided(draft.outcome, draft.cause)
        is_posted = await self.poster.post(intent, draft)
        # An erasure during the posting came too early to find the reply, so it is erased here.
        async with self.channel_locks[intent.space.parent]:
            stands = await self.gatherer.still_stands(
                draft.evidence, draft.source, found.destination
            )
        if not stands:
            await self.erase_reply_to(intent.message)
        return (
            intent.decided(draft.outcome, draft.cause)
            if is_posted
            else intent.decided(Outcome.POST_FAILED)
        )

    async def _rules_now(self, intent: Intent) -> Rules:
        """An admin may have muted the bot since, or the channel may have been made private."""
        return await self.rules.at(intent.space, intent.message.visibility)


@contextmanager
def typing_shown(outlet: Outlet, space: Space, is_wanted: bool) -> Iterator[None]:
    typing = asyncio.create_task(outlet.show_typing(space)) if is_wanted else None
    try:
        yield
    finally:
        if typing:
            typing.cancel()


def _leaves_a_question(decision: Decision) -> bool:
    """Whatever kept the bot from a question that had waited, nobody has answered it."""
    is_settled = decision.outcome in (Outcome.REPLIED, Outcome.TURNED_DOWN)
    return decision.outcome is Outcome.NO_SOURCE or (
        decision.reason is Reason.UNANSWERED and not is_settled
    )
