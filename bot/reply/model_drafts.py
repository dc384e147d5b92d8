"""A draft by the generator: wait for it, gather, write, run its tools, guard, and cite."""

import asyncio
import logging
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from bot.reply.briefer import Briefer
from bot.reply.drafts import Basis, Draft, StaleEvidenceError
from bot.reply.findings import Findings
from bot.reply.gather import Gathered, Gatherer
from bot.reply.job import Job
from bot.reply.own_tools import OwnTools, ToolParts
from bot.reply.usable import UsableEvidence
from bot.reply.verify import Verifier
from bot.reply.write import Writer
from bot.rules import guard_for
from bot.settings import Settings
from bot.workers.fair_queue import WithheldError
from core.answering.briefing import NO_ANSWER, correction_of
from core.answering.citations import Cited, UnsupportedError, without_our_marks
from core.answering.claims_check import Claim, checking_step, claim_in
from core.answering.plans import sounds_like_a_change
from core.answering.room_reading import names_in
from core.errors import GeneratorError
from core.evidence import Post
from core.generators.base import Written
from core.guard.composing import Composed, composed, retry_of
from core.guard.guard import Fault, Guard
from core.guard.links import REMOVED
from core.guard.unread import needs_what_is_unread
from core.policy.agenda import Agenda
from core.policy.decisions import Outcome, Reason
from core.policy.rules import Mode
from core.prompts.focus import with_only_their_exchange, without_receipts
from core.prompts.request import Progress, Request
from core.reminders.notes import Note
from core.text.phrases import Phrase
from core.text.reasoning import without_reasoning
from core.text.words import shares_run, subject_words, words

_log = logging.getLogger(__name__)

_NOTES_FOR_A_SMALL_MODEL, _ECHO_WORDS = 3, 7
_IN_PLACE_OF = {
    Claim.LIFE: Phrase.NOT_A_PERSON,
    Claim.ACTION: Phrase.CANNOT_DO,
    Claim.LIVE_FACT: Phrase.CANNOT_DO,
    Claim.NO_ANSWER: Phrase.NO_GOOD_ANSWER,
}


@dataclass(frozen=True, kw_only=True)
class ModelDrafter:
    settings: Settings
    agenda: Agenda
    gatherer: Gatherer
    usable: UsableEvidence
    writer: Writer
    verifier: Verifier
    tool_parts: ToolParts

    async def draft(self, job: Job, findings: Findings) -> Draft:
        abilities = findings.situation.abilities
        is_watched = job.intent.reason is not Reason.SCHEDULED
        if abilities.calls_tools and job.rules.mode is not Mode.HELP and is_watched:
            await job.tool_calls.offer(findings.destination)
        small = _CheckedDraft if abilities.reads_the_room else _SmallModelDraft
        kind = _LargeModelDraft if abilities.is_large_model else small
        return await kind(self, job, findings).make()


class _SmallModelDraft:
    """It reads the conversation and the asker's notes, and nothing that it writes looks cited."""

    def __init__(self, parts: ModelDrafter, job: Job, findings: Findings) -> None:
        self._parts, self._job, self._findings = parts, job, findings
        self._guard = guard_for(parts.settings, job.rules)
        self._own_tools: OwnTools | None = None
        self._is_retry = False

    async def make(self) -> Draft:
        """It writes once more if it is refused. Tools run while others have the generator."""
        parts, job = self._parts, self._job
        while True:
            async with parts.writer.turn(job.intent, job.rules):
                while True:
                    gathered = await self._gather()
                    request, basis, is_sensitive = await self._request(gathered)
                    if needs_what_is_unread(request):
                        return self._finished(composed("", request), gathered.basis(()))
                    written = await self._write(request, gathered.basis(None) + basis)
                    basis = gathered.basis(written.turns_read) + basis
                    if written.tool_calls and request.tools and request.may_call_tools:
                        break
                    if draft := await asyncio.to_thread(self._checked, written, request, basis):
                        return draft
                    self._is_retry = True
            if draft := await self._run_tools(written, request, basis, is_sensitive):
                return draft

    async def _gather(self) -> Gathered:
        """A reply that is no longer wanted goes no further, and costs the generator nothing."""
        parts, job, findings = self._parts, self._job, self._findings
        await parts.verifier.is_wanted(job.intent)
        shown = [part.id for part in job.streamer.stream.parts] if job.streamer.stream else []
        gathered = await parts.gatherer.gather(
            job.intent, job.rules, findings.situation.abilities, findings.place, shown
        )
        if not parts.agenda.is_open(job.intent):
            raise WithheldError(Outcome.WITHDRAWN)
        return gathered

    async def _request(self, gathered: Gathered) -> tuple[Request, Basis, bool]:
        """With what it holds beside the conversation, and whether any of it is sensitive."""
        parts, calls, here = self._parts, self._job.tool_calls, self._findings.destination
        request, basis, is_sensitive = await self._with_evidence(gathered)
        # What was erased during the wait must not reach the model.
        if not await parts.usable.still_stands(basis, await parts.usable.as_it_is_now(here, basis)):
            raise StaleEvidenceError
        request = calls.added_to(request, self._own_tools.offered if self._own_tools else ())
        is_sensitive = is_sensitive or gathered.is_sensitive or bool(calls.evidence)
        request = retry_of(request) if self._is_retry else request
        return request, basis + Basis(calls.evidence), is_sensitive

    async def _with_evidence(self, gathered: Gathered) -> tuple[Request, Basis, bool]:
        findings, asked = self._findings, subject_words(gathered.request.question)
        notes: list[Note] = [note for note in findings.notes[::-1] if not note.due_at]
        notes.sort(key=lambda note: -len(asked & subject_words(note.text)))
        notes = (
            notes[:_NOTES_FOR_A_SMALL_MODEL] if findings.situation.abilities.follows_prompts else []
        )
        basis = await self._parts.usable.basis_of(notes, findings.destination)
        request = without_receipts(gathered.request)
        return replace(request, notes=[note.text for note in notes]), basis, bool(notes)

    async def _write(self, request: Request, basis: Basis) -> Written:
        def piece(text_so_far: str) -> Draft | None:
            text = self._start_to_show(text_so_far, request)
            return Draft(text, basis) if text else None

        here = self._findings.destination
        return await self._job.streamer.follow(self._call, request, here, piece)

    async def _call(self, request: Request) -> Written:
        job = self._job
        written = await self._parts.writer.write(job.intent, job.rules, request)
        job.model_calls += 1
        job.tokens += written.tokens
        return written

    def _start_to_show(self, text_so_far: str, request: Request) -> str:
        return without_our_marks(self._guard.check_start(text_so_far, request))

    def _checked(self, written: Written, request: Request, basis: Basis) -> Draft | None:
        """None if it deserves another try."""
        verdict = self._guard.check(replace(written, text=without_our_marks(written.text)), request)
        if isinstance(verdict, Fault) and not self._is_retry:
            return None
        return self._finished(composed(verdict, request, written.read_in_part), basis)

    def _finished(self, result: Composed, basis: Basis) -> Draft:
        """Somebody who spoke to the bot is told that it has no answer. Nobody else is."""
        intent = self._job.intent
        is_owed = not intent.reason.is_unprompted
        if not result.is_fixed:
            return Draft(result.text, basis)
        if is_owed and not result.fault:
            return Draft(result.text, basis, cause=result.cause)
        _log.info("The guard held back a reply to message %s. %s", intent.message.id, result.cause)
        return Draft(result.text if is_owed else None, basis, Outcome.GUARDED, result.cause)

    async def _run_tools(
        self, written: Written, request: Request, basis: Basis, is_sensitive: bool
    ) -> Draft | None:
        """The draft, if the calls leave nothing more to write."""
        job, here = self._job, self._findings.destination
        may_go_on = partial(
            self._parts.verifier.verify, job.intent, here, Draft(None, basis), False
        )
        own = self._own_tools.run if self._own_tools else None
        await job.tool_calls.run(written.tool_calls, is_sensitive, may_go_on, own)
        return None


class _CheckedDraft(_SmallModelDraft):
    """An able model reads its reply before anybody else does, for what a bot cannot claim."""

    async def make(self) -> Draft:
        draft, job, findings = await super().make(), self._job, self._findings
        if not draft.text or draft.outcome is not Outcome.REPLIED or draft.cause:
            return draft
        claim = await self._claim_in(draft.text)
        if job.intent.reason.is_unprompted:
            posts = (e.origin for e in draft.basis.evidence if isinstance(e.origin, Post))
            names = {post.author.name for post in posts if post.author != job.intent.addressee}
            is_an_echo = shares_run(draft.text, findings.situation.asked.text, _ECHO_WORDS)
            adds = claim is Claim.NOTHING and not (is_an_echo or names_in(draft.text, names))
            return draft if adds else Draft(None, outcome=Outcome.NOTHING_TO_ADD)
        phrase = _IN_PLACE_OF.get(claim)
        return replace(draft, text=findings.quoter.phrase(phrase)) if phrase else draft

    async def _claim_in(self, text: str) -> Claim:
        if REMOVED in text:  # It has made up a link, and most likely what the link leads to.
            return Claim.NO_ANSWER
        writer, job = self._parts.writer, self._job
        async with writer.turn(job.intent, job.rules):
            step = checking_step(self._findings.situation.asked.text, text)
            return claim_in((await writer.step(job.intent, job.rules, step)).chances)

    async def _with_evidence(self, gathered: Gathered) -> tuple[Request, Basis, bool]:
        request, basis, is_sensitive = await super()._with_evidence(gathered)
        if self._job.intent.reason.is_unprompted:  # It would open by reciting the place and time.
            request = replace(request, setting=None)
        elif request.setting:
            request = replace(request, setting=replace(request.setting, place=""))
        return with_only_their_exchange(request), basis, is_sensitive

    def _start_to_show(self, text_so_far: str, request: Request) -> str:
        return ""


class _LargeModelDraft(_SmallModelDraft):
    """It reads all that was found, and may call the bot's own tools. Its words stand."""

    def __init__(self, parts: ModelDrafter, job: Job, findings: Findings) -> None:
        super().__init__(parts, job, findings)
        self._briefer = Briefer(job.intent, job.rules, findings, parts.gatherer.me)
        self._correction = ""
        self._last_request: Request | None = None
        if self._briefer.powers.has_tools:
            self._own_tools = OwnTools(parts.tool_parts, self._briefer, self._is_asked_to)

    async def make(self) -> Draft:
        """If a change was asked for and none is made, code says so, whatever the model has said."""
        draft = await super().make()
        makes_none = draft.text and not draft.actions and draft.outcome is Outcome.REPLIED
        if makes_none and sounds_like_a_change(self._findings.situation):
            with suppress(WithheldError, GeneratorError):
                if not await self._is_asked_to("set, change or drop a reminder or a note"):
                    return draft
            unchanged = self._findings.quoter.phrase(Phrase.NOTHING_CHANGED)
            return replace(draft, text=f"{draft.text}\n({unchanged})")
        return draft

    async def _with_evidence(self, gathered: Gathered) -> tuple[Request, Basis, bool]:
        briefer, gatherer = self._briefer, self._parts.gatherer
        briefing = replace(briefer.briefing(gathered), correction=self._correction)
        pieces = briefer.beyond_the_conversation(gathered)
        basis = await self._parts.usable.basis_of(pieces, self._findings.destination)
        self._last_request = replace(gathered.request, briefing=briefing)
        return self._last_request, basis, briefer.is_sensitive(pieces, gatherer.is_sensitive)

    async def _call(self, request: Request) -> Written:
        written, rules = await super()._call(request), self._job.rules
        if self._own_tools and not self._parts.writer.abilities(rules).calls_tools:
            raise StaleEvidenceError  # It has turned out to take no tools, so the plan changes.
        return written

    def _start_to_show(self, text_so_far: str, request: Request) -> str:
        """What cites anything is checked as a whole first, and a change waits for its receipt."""
        if self._briefer.powers.only_sources or sounds_like_a_change(self._findings.situation):
            return ""
        try:
            cited = self._briefer.citer.cited(self._open_guard().check_start(text_so_far, request))
        except UnsupportedError:
            return ""
        return "" if cited.pieces else cited.text

    def _checked(self, written: Written, request: Request, basis: Basis) -> Draft | None:
        said = without_reasoning(written.text).strip()
        if NO_ANSWER in said and self._briefer.powers.only_sources:
            return self._declining(written, request, basis)
        if NO_ANSWER in said and self._briefer.powers.is_unprompted:
            return Draft(None, outcome=Outcome.NOTHING_TO_ADD)
        if not said and self._own_tools and self._own_tools.has_plans:
            return self._with_plans(Draft("", basis))
        verdict, cited = self._open_guard().check(written, request), Cited("")
        try:
            self._correction = f"Your last draft {verdict}, so it was not posted. Write it again."
            if not isinstance(verdict, Fault):
                cited = self._briefer.citer.cited(verdict)
                verdict = cited.text or Fault.EMPTY
        except UnsupportedError as error:
            verdict = Fault.STRAYED
            self._correction = correction_of(said, str(error))
        if isinstance(verdict, Fault) and not self._is_retry:
            return None
        if verdict is Fault.STRAYED and self._briefer.powers.only_sources and "[" not in said:
            return self._declining(replace(written, text=""), request, basis)
        draft = self._finished(composed(verdict, request, written.read_in_part), basis)
        return self._with_plans(replace(draft, cited=cited.pieces))

    def _declining(self, written: Written, request: Request, basis: Basis) -> Draft:
        """In `help` mode, its own words for it if they assert nothing, and else fixed ones."""
        if self._job.intent.reason.is_unprompted:
            return Draft(None, outcome=Outcome.NO_SOURCE)
        rest = without_reasoning(written.text).replace(NO_ANSWER, "").lstrip(" \n.:-—")
        verdict = self._open_guard().check(replace(written, text=rest), request)
        try:
            cited = self._briefer.citer.cited(
                "" if isinstance(verdict, Fault) else f"{verdict} [0]"
            )
        except UnsupportedError:
            cited = Cited(self._findings.quoter.phrase(Phrase.DONT_KNOW))
        return self._with_plans(Draft(cited.text, basis, Outcome.NO_SOURCE, cited=cited.pieces))

    def _with_plans(self, draft: Draft) -> Draft:
        if tools := self._own_tools:
            return replace(draft, actions=tools.actions, marks_wrong=tools.marks_wrong)
        return draft

    def _open_guard(self) -> Guard:
        """It also lets through the links of the evidence."""
        return self._briefer.citer.opened(self._guard)

    async def _run_tools(
        self, written: Written, request: Request, basis: Basis, is_sensitive: bool
    ) -> Draft | None:
        if self._own_tools:
            self._own_tools.begin_round(len(written.tool_calls))
        await super()._run_tools(written, request, basis, is_sensitive)
        if not (self._own_tools and self._own_tools.is_round_settled):
            return None
        draft = await asyncio.to_thread(self._checked, written, request, basis)
        self._is_retry = self._is_retry or draft is None
        return draft

    async def _is_asked_to(self, change: str) -> bool:
        """The model is asked again, with the member's own words and no evidence before it."""
        assert self._last_request
        question = f"Does the last of them ask the bot to {change}, or complete such a request?"
        request = replace(self._last_request, yes_or_no=question, images=(), progress=Progress())
        async with self._parts.writer.turn(self._job.intent, self._job.rules):
            written = await self._call(request)
        return words(without_reasoning(written.text))[:1] == ["yes"]
