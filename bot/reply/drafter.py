"""Making the draft that the plan calls for."""

import logging
from collections.abc import Awaitable
from dataclasses import dataclass, replace

from bot.reply.action_drafts import ActionDrafter
from bot.reply.drafts import Basis, Draft, StaleEvidenceError
from bot.reply.findings import Findings
from bot.reply.job import Job
from bot.reply.model_drafts import ModelDrafter
from bot.reply.room_drafts import RoomDrafter
from bot.reply.usable import UsableEvidence
from bot.workers.fair_queue import WithheldError
from core.answering import without_a_model as shown
from core.answering.plans import (
    NO_MODEL,
    Act,
    MarkWrong,
    Plan,
    Quote,
    Read,
    Recap,
    Say,
    Show,
    ShowNotes,
    Silence,
    Write,
    plan_for,
)
from core.answering.sureness import is_near
from core.answering.without_a_model import Shown
from core.errors import GeneratorError
from core.evidence import Evidence
from core.policy.decisions import Outcome
from core.policy.rules import Mode
from core.search.results import messages_in
from core.text.phrases import Phrase
from core.text.times import Period
from storage.errors import UnavailableError

_log = logging.getLogger(__name__)

_OUT_OF_TOKENS = (Outcome.TOKEN_LIMIT, Outcome.TOKEN_SHARE)


@dataclass(frozen=True, kw_only=True)
class Drafter:
    model: ModelDrafter
    room: RoomDrafter
    usable: UsableEvidence
    actions: ActionDrafter

    async def draft(self, job: Job, findings: Findings) -> Draft:
        draft = await self._draft(job, findings, plan_for(findings.situation))
        if not job.intent.fragments:
            raise StaleEvidenceError
        asked = Basis([*map(Evidence.of, job.intent.fragments)])
        return replace(draft, basis=asked + draft.basis + Basis(job.tool_calls.own_calls))

    async def _draft(self, job: Job, findings: Findings, plan: Plan) -> Draft:
        quoter, situation = findings.quoter, findings.situation
        match plan:
            case Write():
                return await self._by_the_model(job, findings, self.model.draft(job, findings))
            case Read(otherwise):
                return await self._by_the_model(job, findings, self._read(job, findings, otherwise))
            case Quote(results):
                return await self._of(shown.answer(results, situation.results, quoter), findings)
            case Show(results, outcome):
                closest = shown.closest(results, situation.results, quoter, findings.solved)
                return replace(await self._of(closest, findings), outcome=outcome)
            case Recap(only_what_is_theirs):
                stretch = findings.stretch
                assert stretch
                close = [each for each in messages_in(situation.results) if is_near(each)]
                if close and not (stretch.chosen.lines or only_what_is_theirs):
                    return await self._draft(job, findings, Show(close))  # It may be elsewhere.
                period = Period(stretch.since, stretch.until)
                recap = shown.recap(
                    stretch.chosen, period, only_what_is_theirs, situation.is_personal, quoter
                )
                return await self._of(recap, findings)
            case ShowNotes():
                return await self.actions.notes_on(situation.asked, findings)
            case Act(asked, then):
                done = await self.actions.draft(asked, findings)
                if then is None:
                    return done
                answer = await self._draft(job, findings, then)
                text = "\n".join(filter(None, (answer.text, done.text)))
                basis = answer.basis + done.basis
                return replace(
                    answer,
                    text=text,
                    basis=basis,
                    actions=done.actions,
                )
            case MarkWrong():
                return Draft("", marks_wrong=True)
            case Say(Phrase.ABILITIES):
                days = job.rules.retention_days if situation.may_recall else 0
                writes = situation.abilities.writes and job.rules.mode is not Mode.HELP
                return Draft(
                    shown.abilities(quoter, findings.situation.has_documents, days, writes)
                )
            case Say(Phrase.DONT_KNOW, outcome) if findings.solved:
                return Draft(shown.solved_before(findings.solved, quoter), outcome=outcome)
            case Say(phrase, outcome):
                return Draft(quoter.phrase(phrase), outcome=outcome)
            case Silence(outcome):
                return Draft(None, outcome=outcome)

    async def _read(self, job: Job, findings: Findings, otherwise: Plan | None) -> Draft:
        draft = await self.room.draft(job, findings, shows_closest=otherwise is None)
        return draft or await self._draft(job, findings, otherwise or Say(Phrase.NOTHING_FOUND))

    async def _by_the_model(self, job: Job, findings: Findings, making: Awaitable[Draft]) -> Draft:
        """If the generator gives nothing that may be posted, the bot goes on without it."""
        try:
            draft = await making
        except WithheldError as withheld:
            if withheld.outcome not in (Outcome.SHED, *_OUT_OF_TOKENS):
                raise
            job.has_met_token_limit = withheld.outcome is Outcome.TOKEN_LIMIT
            draft = Draft(None, outcome=withheld.outcome)
        except (StaleEvidenceError, UnavailableError):
            raise
        except Exception as error:
            draft = _after_failure(job, findings, error)
        if draft.outcome in (Outcome.REPLIED, Outcome.NO_SOURCE, Outcome.NOTHING_TO_ADD):
            return draft
        plan = plan_for(replace(findings.situation, abilities=NO_MODEL))
        is_some_use = not isinstance(plan, Say | Silence) or plan == Say(Phrase.ABILITIES)
        if draft.outcome in _OUT_OF_TOKENS and not job.intent.reason.is_unprompted:
            without = await self._draft(job, findings, plan)
            why = findings.quoter.phrase(Phrase.OUT_OF_TOKENS)
            return replace(without, text=f"{without.text}\n{why}") if without.text else without
        if is_some_use and not draft.actions:
            without = await self._draft(job, findings, plan)
            is_results = isinstance(plan, Show) and not job.intent.reason.is_unprompted
            why = f"\n{findings.quoter.phrase(Phrase.WITHOUT_MY_MODEL)}" if is_results else ""
            return replace(without, text=f"{without.text}{why}", cause=draft.cause)
        if draft.outcome in (Outcome.SHED, *_OUT_OF_TOKENS):
            raise WithheldError(draft.outcome)
        return draft

    async def _of(self, what: Shown, findings: Findings) -> Draft:
        basis = await self.usable.basis_of(what.pieces, findings.destination)
        if what.is_asserted:
            return Draft(what.text, basis, cited=what.pieces)
        return Draft(what.text, basis, results=what.pieces)


def _after_failure(job: Job, findings: Findings, error: Exception) -> Draft:
    """The asker gets an apology. The cause quotes nobody."""
    is_known, intent = isinstance(error, GeneratorError), job.intent
    cause = str(error) if is_known else f"The generator raised {type(error).__name__}."
    trace = None if is_known else error
    _log.error("The generator failed on message %s. %s", intent.message.id, cause, exc_info=trace)
    apology = None if intent.reason.is_unprompted else findings.quoter.phrase(Phrase.APOLOGY)
    return Draft(apology, outcome=Outcome.GENERATOR_FAILED, cause=cause)
