"""Making one draft: wait for the generator, gather, write, call tools, and guard."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from bot.intake.notices import Notices
from bot.reply import drafts
from bot.reply.drafts import Draft
from bot.reply.found import Found, Gathered, StaleEvidenceError
from bot.reply.gather import Gatherer
from bot.reply.outside_tools import ToolCalls
from bot.reply.recalled_prompts import SEARCH, search_again
from bot.reply.streaming import Streamer
from bot.reply.verify import Checker
from bot.reply.write import Writer
from bot.rules import guard_for
from bot.settings import Settings
from bot.sources.search import SourceSearch
from bot.workers.fair_queue import WithheldError
from core.answering.source_quotes import reference
from core.answering.wishes import ERRANDS
from core.clock import Clock
from core.guard.composing import Composed, composed, deserves_retry, retry_of
from core.guard.guard import Fault
from core.guard.unread import needs_what_is_unread
from core.policy.agenda import Agenda, Intent
from core.policy.decisions import Outcome
from core.policy.rules import Mode, Rules
from core.search.excerpts import has_structure
from core.search.query import queries_for
from storage.errors import UnavailableError

_NO_GENERATOR = (Outcome.SHED, Outcome.TOKEN_LIMIT)


@dataclass(frozen=True)
class Job:
    """One reply in the making. Its stream and its tool calls outlast a draft that goes stale."""

    intent: Intent
    rules: Rules
    streamer: Streamer
    tool_calls: ToolCalls


@dataclass(frozen=True, kw_only=True)
class Drafter:
    settings: Settings
    agenda: Agenda
    clock: Clock
    gatherer: Gatherer
    writer: Writer
    checker: Checker
    sources: SourceSearch
    notices: Notices

    async def draft(self, job: Job, found: Found) -> Draft:
        """The generator is waited for only if it has something to do."""
        recalled, feedback = found.recalled, self.gatherer.sourcing.feedback
        if found.disputed:
            gathered = await self._gather(job, found)
            await feedback.mark(job.intent.space, found.disputed, job.intent.addressee, False)
            return drafts.acknowledging(gathered)
        if found.wish in ERRANDS:
            asked = (await self._gather(job, found)).request.evidence_of(())
            return Draft(await self.gatherer.errands.run(job.intent, found.wish, job.rules), asked)
        if recalled is None:
            return await self._draft(job, found)
        if recalled.quoted and not recalled.shown:
            return drafts.quoting_history(recalled.quoted, await self._gather(job, found))
        if recalled.search_again and found.abilities.calls_tools:
            job.tool_calls.offer_own(SEARCH, partial(search_again, recalled))
        try:
            draft = await self._draft(job, found)
        except WithheldError as withheld:
            if not (recalled.quoted and withheld.outcome in _NO_GENERATOR):
                raise
            return drafts.quoting_history(recalled.quoted, await self._gather(job, found))
        return drafts.worded_history(draft, recalled, await self._gather(job, found))

    async def _draft(self, job: Job, found: Found) -> Draft:
        intent, rules = job.intent, job.rules
        abilities = self.writer.abilities(rules)
        if found.source and (not abilities.follows_prompts or not _may_be_worded(found)):
            return drafts.quoting(await self._gather(job, found))
        if not found.source and rules.mode is Mode.HELP:
            return await self._without_source(job, found)
        if not abilities.writes:
            return Draft("", (await self._gather(job, found)).used(()))
        if abilities.calls_tools and not found.source:
            await job.tool_calls.offer(found.destination)
        try:
            gathered, result, turns_read = await self._write(job, found)
        except WithheldError as withheld:
            if not (found.source and withheld.outcome in _NO_GENERATOR):
                raise
            if withheld.outcome is Outcome.TOKEN_LIMIT:
                await self.notices.on_limit(withheld.outcome, intent, rules, self.clock.now())
            return await self._unworded(job, found)
        except (StaleEvidenceError, UnavailableError):
            raise
        except Exception as error:
            apology = drafts.after_failure(intent, await self._gather(job, found), error)
            return await self._unworded(job, found) if found.source else apology
        if not found.source:
            return drafts.in_own_words(intent, result, gathered.used(turns_read))
        if result.fault is Fault.NO_ANSWER:
            return await self._draft(job, replace(found, source=None))
        if result.is_fixed:
            return await self._unworded(job, found)
        draft = Draft(result.text, gathered.used(turns_read), source=found.source)
        draft = drafts.weighed(result.text, gathered) if found.is_large_model else draft
        queries = queries_for(gathered.request)
        is_judged = bool(queries) and queries[0].language == "en"
        if is_judged and not await self.sources.is_to_the_point(
            queries, found.source, draft.text or ""
        ):
            return await self._unworded(job, found)
        return draft

    async def _unworded(self, job: Job, found: Found) -> Draft:
        if found.is_sure:
            return drafts.quoting(await self._gather(job, found))
        return await self._without_source(job, replace(found, source=None))

    async def _without_source(self, job: Job, found: Found) -> Draft:
        gathered, solved = await self._gather(job, found), ""
        if post := found.solved:
            link, day = (
                self.gatherer.outlet.link_to(post.space, post.id),
                f"{post.time.day} {post.time:%B}",
            )
            solved = f"[{day}]({link})" if link else f"{day}, message {post.id}"
        return drafts.without_source(
            job.intent, gathered, list(map(reference, found.nearest)), solved
        )

    async def _write(
        self, job: Job, found: Found
    ) -> tuple[Gathered, Composed, Sequence[int] | None]:
        """It writes once more if the guard refuses. Tools run while others have the generator."""
        intent, rules, is_retry = job.intent, job.rules, False
        guard = guard_for(self.settings, rules)
        while True:
            async with self.writer.turn(intent, rules):
                while True:
                    gathered = await self._gather(job, found)
                    request = retry_of(gathered.request) if is_retry else gathered.request
                    if needs_what_is_unread(request):
                        return gathered, composed("", request), ()
                    written = await job.streamer.follow(
                        partial(self.writer.write, intent, rules), request, gathered, found, guard
                    )
                    if written.tool_calls and request.tools and request.may_call_tools:
                        break
                    verdict = await asyncio.to_thread(guard.check, written, request)
                    if is_retry or not deserves_retry(verdict, request):
                        result = composed(verdict, request, written.read_in_part)
                        return gathered, result, written.turns_read
                    is_retry = True
            may_go_on = partial(
                self.checker.check, intent, found, Draft(None, gathered.used(None)), False
            )
            await job.tool_calls.run(written.tool_calls, gathered.is_sensitive, may_go_on)

    async def _gather(self, job: Job, found: Found) -> Gathered:
        """A reply that is no longer wanted goes no further, and costs the generator nothing."""
        await self.checker.is_wanted(job.intent)
        shown = [part.id for part in job.streamer.stream.parts] if job.streamer.stream else []
        gathered = await self.gatherer.gather(job.intent, job.rules, found, shown)
        if not self.agenda.is_open(job.intent):
            raise WithheldError(Outcome.WITHDRAWN)
        return gathered if found.source else job.tool_calls.added_to(gathered)


def _may_be_worded(found: Found) -> bool:
    """A small model's few sentences would leave out a step, a warning or a second answer."""
    assert found.source
    return found.is_large_model or not (found.more_sources or has_structure(found.source))
