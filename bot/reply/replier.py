"""The second half of a message's way, in a straight line.

    claim -> search -> plan -> draft -> verify -> act -> post

The room moves on while a reply waits and is written. So its evidence is checked again just before
posting. If any has changed, the reply starts again from the search.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from bot.intake.decision_log import DecisionLog
from bot.intake.notices import Notices
from bot.outlet import UNDO, Outlet, Reply
from bot.reminders.notes import Notes
from bot.reply.claims import Claims
from bot.reply.drafter import Drafter
from bot.reply.drafts import Draft, StaleEvidenceError
from bot.reply.findings import Findings
from bot.reply.job import Job
from bot.reply.outside_tools import OutsideTools, ToolCalls
from bot.reply.post import Poster
from bot.reply.reviews import Reviews
from bot.reply.search import Searcher, asked_in
from bot.reply.streaming import Streamer
from bot.reply.verify import Verifier
from bot.reply.write import Writer
from bot.rules import ChannelRules
from bot.sources.feedback import Feedback
from bot.sources.open_questions import OpenQuestions
from bot.workers.fair_queue import WithheldError
from core.answering.plans import NO_MODEL, Silence, plan_for
from core.clock import Clock
from core.conversation.events import Message, Space
from core.evidence import Kind, Post
from core.passages import Passage
from core.policy.agenda import Agenda, Intent
from core.policy.budgets import veto
from core.policy.decisions import Decision, Outcome, Reason
from core.policy.doubts import is_in_doubt
from core.policy.explaining import LEFT_A_DRAFT
from core.policy.rules import Reviewing, Rules
from core.sources.verdicts import Verdict
from core.text.phrases import Phrase
from storage.errors import UnavailableError
from storage.replies import ReplyState

_MOST_DRAFTS, _A_HEADING = 3, 20


@dataclass(frozen=True, kw_only=True)
class Replier:
    agenda: Agenda
    clock: Clock
    rules: ChannelRules
    claims: Claims
    searcher: Searcher
    writer: Writer
    drafter: Drafter
    verifier: Verifier
    notes: Notes
    poster: Poster
    tools: OutsideTools
    log: DecisionLog
    notices: Notices
    open_questions: OpenQuestions
    reviews: Reviews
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

    async def answer_scheduled(self, request: Message) -> Reply | None:
        """The reply to a standing request, for the scheduler to post. None if there is none now."""
        now = self.clock.now()
        intent = Intent(request, Reason.SCHEDULED, [request], now, now, called_at=now)
        self.agenda.add(intent)
        self.agenda.take(intent, now)
        try:
            rules = await self.rules.at(request.space, request.visibility)
            if await self.claims.claim(intent, rules, lacks_source=False) is not Outcome.WAITING:
                return None
            streamer = Streamer(intent, False, self.verifier, self.claims, self.poster)
            job = Job(intent, rules, streamer, ToolCalls(self.tools, intent))
            found = await self._search(intent, rules)
            draft = await self.drafter.draft(job, found)
            await self.verifier.verify(intent, found.destination, draft)
            await self.claims.begin_sending(intent, ReplyState.SENT)
            return await self._acted_on(job, found, draft) if draft.text else None
        except (StaleEvidenceError, WithheldError):
            await self.claims.release(intent)
            return None
        finally:
            self.agenda.close(intent)

    async def _carry_out(self, intent: Intent, rules: Rules) -> Decision | None:
        if await self._is_not_for_the_bot(intent, rules):
            return intent.decided(Outcome.NOT_FOR_THE_BOT)
        found = None
        # A question with no source must not hold the place in a budget of one that has.
        if intent.reason is Reason.UNANSWERED and not veto(intent, rules, self.clock.now()):
            with suppress(StaleEvidenceError):
                found = await self._search(intent, rules)
        lacks_source = found is not None and isinstance(plan_for(found.situation), Silence)
        outcome = await self.claims.claim(intent, rules, lacks_source)
        if outcome not in (Outcome.WAITING, Outcome.SHADOW):
            if outcome and found and self.agenda.is_open(intent):
                return await self._left_to_staff(intent.decided(outcome), intent, rules, found)
            return intent.decided(outcome) if outcome else None
        is_live = outcome is Outcome.WAITING
        if intent.reason is Reason.REACTION:
            if not is_live:
                return replace(intent.decided(outcome), draft=intent.emoji)
            return intent.decided(
                Outcome.REPLIED if await self.poster.react(intent) else Outcome.POST_FAILED
            )
        needs_review = rules.review is Reviewing.ALL and intent.reason.is_unprompted
        may_stream = is_live and rules.stream and not intent.reason.is_unprompted
        streamer = Streamer(intent, may_stream, self.verifier, self.claims, self.poster)
        job = Job(intent, rules, streamer, ToolCalls(self.tools, intent))
        for _ in range(_MOST_DRAFTS):
            try:
                with typing_shown(self.outlet, intent.space, is_live and not needs_review):
                    found = found or await self._search(intent, rules)
                    if needs_review and await self.reviews.has_an_approved_answer(found):
                        found, needs_review = _without_a_model(found), False
                    draft = await self.drafter.draft(job, found)
                if draft.actions:  # The receipt needs a message of its own, with its button.
                    await streamer.take_back()
                is_to_send = is_live and not (needs_review or draft.text is None or streamer.stream)
                if is_to_send and not await self.claims.begin_sending(intent):
                    return None
                await self.verifier.verify(intent, found.destination, draft)
            except (StaleEvidenceError, WithheldError) as error:
                await streamer.take_back()
                if isinstance(error, WithheldError):
                    raise
                found = None
                job.tool_calls.start_again()
                continue
            if draft.text is None or (is_live and needs_review):
                return await self._hold_back(job, found, draft)
            if is_live:
                return await self._post(job, found, draft)
            return replace(intent.decided(outcome), draft=draft.text)
        raise WithheldError(Outcome.WITHDRAWN)

    async def _is_not_for_the_bot(self, intent: Intent, rules: Rules) -> bool:
        can_settle = self.writer.abilities(rules).reads_the_room
        if not (can_settle and intent.reason is Reason.FOLLOW_UP and is_in_doubt(intent.scores)):
            return False
        return not await self.searcher.local_model.takes_it_as_for_the_bot(intent, rules)

    async def _search(self, intent: Intent, rules: Rules) -> Findings:
        return await self.searcher.search(intent, rules, self.writer.abilities(rules))

    async def _hold_back(self, job: Job, found: Findings, draft: Draft) -> Decision:
        intent = job.intent
        await job.streamer.take_back()
        await self.claims.release(intent)
        if draft.text is not None:
            is_offered = await self.reviews.offer(intent, job.rules, found, draft)
            return intent.decided(Outcome.IN_REVIEW if is_offered else Outcome.WITHDRAWN)
        decision = intent.decided(draft.outcome, draft.cause)
        return await self._left_to_staff(decision, intent, job.rules, found, draft)

    async def _left_to_staff(
        self,
        decision: Decision,
        intent: Intent,
        rules: Rules,
        found: Findings,
        draft: Draft | None = None,
    ) -> Decision:
        """A question to the room that gets no reply may still have a draft worth their time."""
        if intent.reason is Reason.UNANSWERED and await self.reviews.offer(
            intent, rules, found, draft
        ):
            return replace(decision, cause=decision.cause or LEFT_A_DRAFT)
        return decision

    async def _post(self, job: Job, found: Findings, draft: Draft) -> Decision:
        intent = job.intent
        reply = await self._acted_on(job, found, draft)
        is_posted = await self.poster.post(intent, reply, job.streamer.stream)
        if job.has_met_token_limit:
            await self.notices.on_limit(Outcome.TOKEN_LIMIT, intent, job.rules, self.clock.now())
        if is_posted and draft.cited:
            await self.feedback.note(intent.message, asked_in(intent), draft.cited)
            if intent.called_at:
                await self.open_questions.close(intent.space, [m.id for m in intent.fragments])
        # An erasure during the posting came too early to find the reply, so it is erased here.
        basis = draft.basis.without_notes() if draft.actions else draft.basis
        if not await self.verifier.stood_while_posting(found.destination, basis):
            await self.erase_reply_to(intent.message)
        if not is_posted:
            return intent.decided(Outcome.POST_FAILED)
        return intent.decided(draft.outcome, draft.cause)

    async def _acted_on(self, job: Job, found: Findings, draft: Draft) -> Reply:
        """Carry out what the draft planned. Returns the reply, with a receipt for each change."""
        intent, quoter, lines = job.intent, found.quoter, [draft.text]
        if draft.marks_wrong and found.last_answer_id:
            mark = await self.feedback.mark(
                intent.space, found.last_answer_id, intent.addressee, False
            )
            is_marked = mark in (Verdict.WRONG, Verdict.BARRED)
            lines.append(quoter.phrase(Phrase.REOPENED if is_marked else Phrase.NO_GOOD_ANSWER))
        receipts = await self.notes.carry_out(
            intent.message, draft.actions, found.writer, job.rules
        )
        lines += (receipt.text for receipt in receipts)
        buttons = list(dict.fromkeys(button for each in receipts for button in each.buttons))
        if UNDO in buttons and not self.outlet.has_buttons():
            lines.append(quoter.phrase(Phrase.HOW_TO_UNDO))
        return Reply(
            intent.message,
            intent.reason,
            "\n".join(filter(None, lines)),
            source=next((piece for piece in draft.cited if isinstance(piece, Passage)), None),
            cited=_names_of(draft.cited),
            results=_names_of(draft.results),
            quoted=[*_posts_behind(draft, job), *[Post.of(intent.message)] * bool(receipts)],
            buttons=buttons,
            model_calls=job.model_calls,
            tokens=job.tokens,
        )


@contextmanager
def typing_shown(outlet: Outlet, space: Space, is_wanted: bool) -> Iterator[None]:
    typing = asyncio.create_task(outlet.show_typing(space)) if is_wanted else None
    try:
        yield
    finally:
        if typing:
            typing.cancel()


def _without_a_model(found: Findings) -> Findings:
    return replace(found, situation=replace(found.situation, abilities=NO_MODEL))


def _names_of(pieces: Sequence[Passage | Message]) -> list[str]:
    return [piece.name if isinstance(piece, Passage) else piece.id for piece in pieces]


def _posts_behind(draft: Draft, job: Job) -> list[Post]:
    pieces = (*draft.cited, *draft.results)
    origins = [each.origin if isinstance(each, Passage) else Post.of(each) for each in pieces]
    if not job.model_calls:  # Code shows each note that it draws on, and a model may show none.
        origins += [each.origin for each in draft.basis.evidence if each.kind is Kind.NOTE]
    # A saved answer is headed by its question, which is its asker's words.
    questions = (each for each in draft.basis.evidence if each.kind is Kind.QUESTION)
    origins += (each.origin for each in questions if each.text[:_A_HEADING] in (draft.text or ""))
    return [origin for origin in origins if isinstance(origin, Post)]


def _leaves_a_question(decision: Decision) -> bool:
    """Whatever kept the bot from a question that had waited, nobody has answered it."""
    is_settled = decision.outcome in (Outcome.REPLIED, Outcome.TURNED_DOWN)
    return decision.outcome is Outcome.NO_SOURCE or (
        decision.reason is Reason.UNANSWERED and not is_settled
    )
