"""The second half of a message's way, in a straight line.

    claim -> search -> wait for the generator -> gather -> write -> guard -> check -> post

The room moves on while a reply waits and is written. So the evidence is gathered only once the
generator is free, and is checked again just before posting. If it has changed, the reply starts
again from the search.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from bot.intake.decision_log import DecisionLog
from bot.intake.notices import Notices
from bot.outlet import Outlet
from bot.reply.claims import Claims
from bot.reply.drafter import Drafter, Job
from bot.reply.drafts import Draft
from bot.reply.found import Found, StaleEvidenceError
from bot.reply.gather import Gatherer
from bot.reply.outside_tools import ToolCalls, ToolDesk
from bot.reply.post import Poster
from bot.reply.recall import asked_in
from bot.reply.streaming import Streamer
from bot.reply.verify import Checker
from bot.rules import ChannelRules
from bot.sources.feedback import Feedback
from bot.sources.open_questions import OpenQuestions
from bot.workers.fair_queue import WithheldError
from core.clock import Clock
from core.conversation.events import Message, Space
from core.policy.agenda import Agenda, Intent
from core.policy.budgets import veto
from core.policy.decisions import Decision, Outcome, Reason
from core.policy.rules import Rules
from storage.errors import UnavailableError

_MOST_DRAFTS = 3


@dataclass(frozen=True, kw_only=True)
class Replier:
    agenda: Agenda
    clock: Clock
    rules: ChannelRules
    claims: Claims
    gatherer: Gatherer
    drafter: Drafter
    checker: Checker
    poster: Poster
    tools: ToolDesk
    log: DecisionLog
    notices: Notices
    open_questions: OpenQuestions
    feedback: Feedback
    outlet: Outlet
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
        if intent.reason is Reason.REACTION:
            if not is_live:
                return replace(intent.decided(outcome), draft=intent.emoji)
            return intent.decided(
                Outcome.REPLIED if await self.poster.react(intent) else Outcome.POST_FAILED
            )
        may_stream = is_live and rules.stream and not intent.reason.is_unprompted
        streamer = Streamer(intent, may_stream, self.checker, self.claims, self.poster)
        job = Job(intent, rules, streamer, ToolCalls(self.tools, intent))
        for _ in range(_MOST_DRAFTS):
            try:
                with typing_shown(self.outlet, intent.space, is_live):
                    found = found or await self._search(intent, rules)
                    draft = await self.drafter.draft(job, found)
                is_to_send = is_live and draft.text is not None and not streamer.stream
                if is_to_send and not await self.claims.begin_sending(intent):
                    return None
                await self.checker.check(intent, found, draft)
            except (StaleEvidenceError, WithheldError) as error:
                await streamer.take_back()
                if isinstance(error, WithheldError):
                    raise
                found = None
                job.tool_calls.start_again()
                continue
            if is_live:
                return await self._post(job, found, draft)
            return replace(intent.decided(outcome), draft=self.poster.text_of(draft))
        raise WithheldError(Outcome.WITHDRAWN)

    async def _search(self, intent: Intent, rules: Rules) -> Found:
        return await self.gatherer.search(intent, rules, self.drafter.writer.abilities(rules))

    async def _post(self, job: Job, found: Found, draft: Draft) -> Decision:
        intent = job.intent
        if draft.text is None:
            await job.streamer.take_back()
            await self.claims.release(intent)
            return intent.decided(draft.outcome, draft.cause)
        is_posted = await self.poster.post(intent, draft, job.streamer.stream)
        if is_posted and draft.source:
            await self.feedback.note(
                intent.message, asked_in(intent), [draft.source, *draft.more_sources]
            )
        # An erasure during the posting came too early to find the reply, so it is erased here.
        if not await self.checker.stood_while_posting(found, draft):
            await self.erase_reply_to(intent.message)
        if not is_posted:
            return intent.decided(Outcome.POST_FAILED)
        return intent.decided(draft.outcome, draft.cause)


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
