"""A draft about the group, by an able local model: a sentence, and the lines behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from bot.reply.drafts import Basis, Draft, StaleEvidenceError
from bot.reply.findings import Findings
from bot.reply.gather import Gatherer
from bot.reply.job import Job
from bot.reply.usable import UsableEvidence
from bot.reply.verify import Verifier
from bot.reply.write import Writer
from bot.rules import guard_for
from bot.settings import Settings
from core.answering import room_reading as reading
from core.answering import without_a_model as shown
from core.answering.plans import MOST_SHOWN, is_near, is_worth_showing
from core.answering.room_reading import Picked, RoomQuestion
from core.conversation.events import Message
from core.generators.base import Written
from core.prompts.request import request_to
from core.prompts.steps import Step
from core.search.message_records import StoredMessage, record_of
from core.search.results import AnyResult, Result, messages_in, sections_in
from core.text.phrases import Phrase

_SLOW_SECONDS = 2.0
"""If the answer will take longer, what search found is shown meanwhile."""
_SHARE_OF_THE_BEST = 0.12


@dataclass(frozen=True, kw_only=True)
class RoomDrafter:
    settings: Settings
    gatherer: Gatherer
    usable: UsableEvidence
    writer: Writer
    verifier: Verifier

    async def draft(self, job: Job, findings: Findings, shows_closest: bool) -> Draft | None:
        """None if the model is unsure, and its closest lines are not wanted."""
        abilities, quoter = findings.situation.abilities, findings.quoter

        async def consult(step: Step) -> Written:
            job.model_calls += 1
            return await self.writer.step(job.intent, job.rules, step)

        question = await self._question(job, findings)
        if shows_closest and reading.seconds_to_pick(question, abilities) > _SLOW_SECONDS:
            await self._show_what_was_found(job, findings)
        async with self.writer.turn(job.intent, job.rules):
            await self.verifier.is_wanted(job.intent)
            question = await self._question(job, findings)
            basis = await self._basis([*question.recent, *question.found], findings)
            picked = await reading.picked_for(question, consult)
            results = _as_results(picked, findings)
            if not picked.is_sure:
                return await self._closest(results, basis, findings) if shows_closest else None
            lines = shown.lines_behind(results[:MOST_SHOWN], findings.situation.results)
            messages = [line.message for line in lines]
            basis += await self._basis(messages, findings)
            guard = guard_for(self.settings, job.rules)
            sentence = await reading.sentence_for(
                question,
                messages,
                consult,
                lambda text: guard.check(Written(text), request_to(Step(instructions=""))) == text,
            )
        opening = sentence or quoter.phrase(Phrase.WAS_SAID)
        return Draft(f"{opening}\n{quoter.quotes(lines, question.text)}", basis, cited=messages)

    async def _question(self, job: Job, findings: Findings) -> RoomQuestion:
        intent, situation, me = job.intent, findings.situation, self.gatherer.me
        lines = await self.gatherer.lines_in(intent.space, intent.message.visibility)
        lines = [m for m in lines if m.time <= intent.message.time and not intent.covers(m.id)]
        recent = reading.recent_lines(lines, me, situation.abilities)
        results = messages_in(situation.results)
        chances = {each.found.message: each.chance for each in results}
        return RoomQuestion(
            findings.searched_for.replace(f"@{me.name}", ""),
            intent.addressee,
            findings.quoter.language,
            findings.quoter.now,
            intent.space,
            recent,
            reading.found_lines(chances, recent, situation.abilities),
        )

    async def _basis(self, messages: Sequence[Message], findings: Findings) -> Basis:
        """What was erased during the wait must not reach the model."""
        basis = await self.usable.basis_of(dict.fromkeys(messages), findings.destination)
        here = await self.usable.as_it_is_now(findings.destination, basis)
        if not await self.usable.still_stands(basis, here):
            raise StaleEvidenceError
        return basis

    async def _show_what_was_found(self, job: Job, findings: Findings) -> None:
        if close := list(filter(is_worth_showing, findings.situation.results)):
            draft = await self._closest(close, Basis(), findings)
            await job.streamer.show_meanwhile(findings.destination, draft)

    async def _closest(self, close: Sequence[AnyResult], basis: Basis, findings: Findings) -> Draft:
        """It never denies that something was said."""
        found, quoter = findings.situation.results, findings.quoter
        likely = [each for each in sections_in(found)[:1] if is_near(each)]
        if not (close := [*close[:2], *(each for each in likely if each not in close), *close[2:]]):
            return Draft(quoter.phrase(Phrase.NOTHING_FOUND), basis)
        closest = shown.closest(close, found, quoter, findings.solved)
        basis += await self.usable.basis_of(closest.pieces, findings.destination)
        return Draft(closest.text, basis, results=closest.pieces)


def _as_results(picked: Picked, findings: Findings) -> list[AnyResult]:
    """Those near the best. A line that search found keeps what is known of its links."""
    found = {each.found.message: each for each in messages_in(findings.situation.results)}
    least = _SHARE_OF_THE_BEST * max(picked.lines.values(), default=0.0)
    return [
        replace(found.get(line) or Result(StoredMessage(line, record_of(line)), {}), chance=chance)
        for line, chance in picked.lines.items()
        if chance >= least
    ]
