"""A draft about the group, by an able local model: a sentence, and the lines behind it."""

from collections.abc import Sequence
from dataclasses import dataclass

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
from core.answering.plans import is_plainly_general, may_be_beyond_a_bot
from core.answering.room_reading import Picked, RoomQuestion
from core.answering.sureness import MOST_SHOWN, closest_among, is_near
from core.conversation.events import Message
from core.generators.base import Written
from core.prompts.request import request_to
from core.prompts.steps import Step
from core.search.message_records import StoredMessage, record_of
from core.search.results import AnyResult, Result, messages_in, sections_in
from core.text.phrases import Phrase

_SLOW_SECONDS = 2.0
"""If the answer will take longer, what search found is shown meanwhile."""
_SHARE_OF_THE_BEST, _BETTER_THAN_NOTHING = 0.12, 0.05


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
                is_general = is_plainly_general(findings.situation.asked)
                is_wanted = shows_closest or (picked.may_answer and not is_general)
                return await self._closest(results, basis, findings) if is_wanted else None
            best, found = next(iter(picked.lines)), findings.situation.results
            chosen = [_as_result(best, findings), *filter(is_near, messages_in(found)[:1])]
            if later := reading.later_word_on(best, question):
                chosen.append(_as_result(later, findings))
            lines = shown.lines_behind(chosen, found)
            if may_be_beyond_a_bot(findings.situation.asked) or not reading.may_word(
                question, lines
            ):
                return await self._closest([*chosen, *results], basis, findings)
            messages = [line.message for line in lines]
            basis += await self._basis(messages, findings)
            guard = guard_for(self.settings, job.rules)
            sentence = await reading.sentence_for(
                question,
                messages,
                consult,
                lambda text: guard.check(Written(text), request_to(Step(instructions=""))) == text,
            )
        if not sentence:
            return await self._closest([*chosen, *results], basis, findings)
        return Draft(f"{sentence}\n{quoter.quotes(lines, question.text)}", basis, cited=messages)

    async def _question(self, job: Job, findings: Findings) -> RoomQuestion:
        intent, situation, me = job.intent, findings.situation, self.gatherer.me
        lines = await self.gatherer.lines_before(intent)
        recent = reading.recent_lines(lines, me, situation.abilities)
        results = messages_in(situation.results)
        asked = findings.searched_for.replace(f"@{me.name}", "")
        chances = {each.found.message: each.chance for each in results}
        purposes = await self.gatherer.conversations.purpose_reader()
        requests = reading.requests_among(lines, me, purposes)
        told = [line for line in lines if line not in requests]
        chances = reading.with_those_named(chances, asked, told, me)
        return RoomQuestion(
            asked,
            intent.addressee,
            findings.quoter.language,
            findings.quoter.now,
            intent.space,
            recent,
            reading.found_lines(chances, recent, situation.abilities),
            requests,
        )

    async def _basis(self, messages: Sequence[Message], findings: Findings) -> Basis:
        """What was erased during the wait must not reach the model."""
        basis = await self.usable.basis_of(dict.fromkeys(messages), findings.destination)
        here = await self.usable.as_it_is_now(findings.destination, basis)
        if not await self.usable.still_stands(basis, here):
            raise StaleEvidenceError
        return basis

    async def _show_what_was_found(self, job: Job, findings: Findings) -> None:
        if close := closest_among(findings.situation.results, findings.situation.asked):
            draft = await self._closest(close, Basis(), findings)
            await job.streamer.show_meanwhile(findings.destination, draft)

    async def _closest(self, close: Sequence[AnyResult], basis: Basis, findings: Findings) -> Draft:
        """It never denies that something was said."""
        found, quoter = findings.situation.results, findings.quoter
        sections = sections_in(closest_among(found, findings.situation.asked))
        likely = [each for each in sections[:1] if is_near(each) and each not in close]
        place = 0 if likely and likely[0] is found[0] else MOST_SHOWN - 1
        faint = [each for each in sections_in(found) if each.chance >= _BETTER_THAN_NOTHING]
        if not (close := [*close[:place], *likely, *close[place:]] or faint):
            return Draft(quoter.phrase(Phrase.NOTHING_FOUND), basis)
        closest = shown.closest(close, found, quoter, findings.solved)
        basis += await self.usable.basis_of(closest.pieces, findings.destination)
        return Draft(closest.text, basis, results=closest.pieces)


def _as_results(picked: Picked, findings: Findings) -> list[AnyResult]:
    """Those near the best. One that has no bearing on the question must stand out by itself."""
    found = closest_among(findings.situation.results, findings.situation.asked)
    if picked.is_hopeless:  # Its order then means nothing.
        return found
    least = _SHARE_OF_THE_BEST * max(picked.lines.values())
    bearing = {e.found.message for e in messages_in(findings.situation.results) if e.has_a_bearing}
    lines = [
        line
        for line, chance in picked.lines.items()
        if chance > least and (line in bearing or chance >= reading.STANDS_OUT)
    ]
    return [_as_result(line, findings) for line in lines] or found


def _as_result(line: Message, findings: Findings) -> AnyResult:
    """A line that search found keeps what is known of its links."""
    found = (each for each in messages_in(findings.situation.results) if each.found.message == line)
    return next(found, None) or Result(StoredMessage(line, record_of(line)), {})
