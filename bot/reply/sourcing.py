"""Finding a reply's sources, at one of three levels: sure, near, or none."""

import logging
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from bot.reply.found import Found
from bot.sources.feedback import Feedback
from bot.sources.search import SourceSearch
from bot.workers.fair_queue import WithheldError
from bot.workers.listener import ListenerWorker
from core.evidence import Destination, Document, Post, may_see
from core.guard.unread import needs_the_image
from core.policy.decisions import Reason
from core.policy.rules import Mode, Rules
from core.prompts.request import Request
from core.search.excerpts import USUAL_SIZE, excerpt_of
from core.search.query import MOST_POINTERS, MOST_WEIGHED, queries_for
from core.sources.answers import Standing
from core.sources.verdicts import is_same_question, terms_in
from storage.answers import AnswerRepository
from storage.errors import UnavailableError

if TYPE_CHECKING:
    from core.search.documents import Finding

_log = logging.getLogger(__name__)

_LARGEST_WEIGHED = 4000


@dataclass(frozen=True)
class Sourcing:
    sources: SourceSearch
    feedback: Feedback
    answers: AnswerRepository
    listener: ListenerWorker

    async def finding(
        self, request: Request, here: Destination, reason: Reason
    ) -> "Finding | None":
        """If the search fails, there is none."""
        try:
            if not (queries := [] if needs_the_image(request) else queries_for(request)):
                return None
            barred = await self.feedback.barred_for(here.space, queries[0].text)
            encoder = None if queries[0].language == "en" else await self.listener.encoder()
            return await self.sources.find(queries, here, reason, barred, encoder)
        except (WithheldError, UnavailableError):
            raise
        except Exception:
            _log.exception("The search for a source failed.")
            return None

    async def solved_before(self, request: Request, here: Destination) -> Post | None:
        terms = terms_in(request.question)
        for answer in reversed(await self.answers.of(here.space.home)):
            if (
                answer.standing is Standing.SUGGESTED
                and may_see(here, answer.audience(()))
                and is_same_question(terms_in(answer.question), terms)
            ):
                return answer.post
        return None


def with_finding(found: Found, finding: "Finding", reason: Reason, rules: Rules) -> Found:
    """A large model judges for itself, so in `help` mode it is also given what is only near."""
    is_sure = finding.answers_unasked if reason.is_unprompted else finding.answers
    others = [each for each in finding.others if isinstance(each.passage.origin, Document)]
    near = [each for each in (finding, *others) if each.is_near]
    pages = [each.passage for each in near if isinstance(each.passage.origin, Document)]
    found = replace(found, nearest=pages[:MOST_POINTERS], is_sure=is_sure)
    if not (is_sure or (found.is_large_model and rules.mode is Mode.HELP and finding.may_answer)):
        return found
    size, more = (
        USUAL_SIZE,
        [] if reason.is_unprompted else [e for e in others if e.is_second_answer][:1],
    )
    if found.is_large_model:
        size = min(2 * (found.abilities.prompt_tokens or 0) // MOST_WEIGHED, _LARGEST_WEIGHED)
        more = [each for each in others if each.may_answer][: MOST_WEIGHED - 1]
    first, *rest = (excerpt_of(each.passage, each.question, size) for each in (finding, *more))
    return replace(found, source=first, more_sources=rest)
