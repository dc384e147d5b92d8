"""What to say, in each of the ways that writing a reply can end. It does no I/O."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

from bot.reply.found import Gathered, Recollection, evidence_of
from core.answering.citations import Cited, with_citations
from core.answering.source_quotes import quotation
from core.errors import GeneratorError
from core.evidence import Document, Evidence
from core.guard.composing import Composed, fixed_line
from core.guard.fixed_lines import FixedLine
from core.guard.grounding import sources_used, without_marks
from core.guard.unread import needs_the_image
from core.passages import Passage
from core.policy.agenda import Intent
from core.policy.decisions import Outcome
from core.prompts.request import Request
from core.search.excerpts import excerpt_of
from core.search.query import is_pleasantry, is_remark
from core.sources.learning import verdict_in

_log = logging.getLogger(__name__)

_JUST_NOW = 6
"""In turns."""


@dataclass(frozen=True)
class Draft:
    text: str | None
    """None for silence."""
    evidence: Sequence[Evidence] = ()
    outcome: Outcome = Outcome.REPLIED
    cause: str | None = None
    source: Passage | None = None
    cited: Sequence[str] = ()
    """The ids of the earlier messages that it cites, best first."""
    more_sources: Sequence[Passage] = ()


def quoting(gathered: Gathered) -> Draft:
    """Beyond the first, a source is quoted only if it answers a second question."""
    request = gathered.request
    first, *more = request.sources[:1] if request.weighs_sources else request.sources
    if request.weighs_sources:  # It was cut to a large model's measure.
        first = excerpt_of(first, request.question)
    text = "\n\n".join(map(quotation, (first, *more)))
    return Draft(text, gathered.used(()), source=first, more_sources=more)


def weighed(text: str, gathered: Gathered) -> Draft:
    """Another channel's post is checked only as the first source, so it stays first."""
    used = sources_used(text, gathered.request.sources)
    first, *more = sorted(used, key=lambda source: isinstance(source.origin, Document))
    return Draft(without_marks(text), gathered.used(None), source=first, more_sources=more)


def acknowledging(gathered: Gathered) -> Draft:
    return Draft(fixed_line(FixedLine.REOPENED, gathered.request), gathered.used(()))


def from_history(cited: Cited, evidence: Sequence[Evidence]) -> Draft:
    evidence = [*evidence, *evidence_of(cited.lines)]
    return Draft(cited.text, evidence, cited=[line.message.id for line in cited.lines])


def quoting_history(quoted: Cited, gathered: Gathered) -> Draft:
    return from_history(quoted, gathered.request.evidence_of(()))


def worded_history(draft: Draft, recalled: Recollection, gathered: Gathered) -> Draft:
    """A model's words get their citations. If they stray from the lines, those are quoted."""
    quoted, lines = recalled.quoted, recalled.lines
    if draft.outcome is not Outcome.REPLIED or not draft.text:
        return quoting_history(quoted, gathered) if quoted and quoted.lines else draft
    cited = with_citations(draft.text, lines, recalled.wording)
    if quoted and (cited is None or (quoted.lines and not cited.lines)):
        return quoting_history(quoted, gathered)
    is_shown = bool(gathered.request.guidance)
    return from_history(cited, draft.evidence) if cited and is_shown else draft


def without_source(
    intent: Intent, gathered: Gathered, pointers: Sequence[str] = (), solved: str = ""
) -> Draft:
    """For `help` mode, where the generator never speaks for itself."""
    request, question = gathered.request, gathered.used(())
    if intent.reason.is_unprompted:
        return Draft(None, outcome=Outcome.NO_SOURCE)
    if needs_the_image(request):
        return Draft(fixed_line(FixedLine.CANNOT_SEE, request), question, Outcome.NO_SOURCE)
    if is_pleasantry(request) or not request.question.strip():
        is_glad = verdict_in(request.purposes(request.question))
        line = FixedLine.WELCOME if is_glad else FixedLine.HERE_TO_HELP
        return Draft(fixed_line(line, request), question)
    if is_remark(request):
        return Draft(None, outcome=Outcome.WANTS_NO_REPLY)
    lines = [fixed_line(FixedLine.NOT_SURE, request), *(f"- {each}" for each in pointers)] * bool(
        pointers
    )
    lines += [f"{fixed_line(FixedLine.SOLVED_BEFORE, request)} {solved}"] * bool(solved)
    line = FixedLine.NOR_THAT if _has_just_not_known(request) else FixedLine.DONT_KNOW
    return Draft("\n".join(lines) or fixed_line(line, request), question, Outcome.NO_SOURCE)


def _has_just_not_known(request: Request) -> bool:
    mine = [turn for turn in request.context if turn.speaker == request.speaker]
    is_recent = bool(mine) and mine[-1] in request.context[-_JUST_NOW:]
    lines = (fixed_line(line, request) for line in (FixedLine.DONT_KNOW, FixedLine.NOR_THAT))
    return is_recent and mine[-1].text.endswith(tuple(lines))


def in_own_words(intent: Intent, composed: Composed, evidence: Sequence[Evidence]) -> Draft:
    """Somebody who spoke to the bot is told that it has no answer. Nobody else is."""
    is_owed = not intent.reason.is_unprompted
    if not composed.is_fixed:
        return Draft(composed.text, evidence)
    if is_owed and not composed.fault:
        return Draft(composed.text, evidence, cause=composed.cause)
    _log.info("The guard held back a reply to message %s. %s", intent.message.id, composed.cause)
    return Draft(composed.text if is_owed else None, evidence, Outcome.GUARDED, composed.cause)


def after_failure(intent: Intent, gathered: Gathered, error: Exception) -> Draft:
    """The asker gets an apology. The cause quotes nobody."""
    is_known = isinstance(error, GeneratorError)
    cause = str(error) if is_known else f"The generator raised {type(error).__name__}."
    trace = None if is_known else error
    _log.error("The generator failed on message %s. %s", intent.message.id, cause, exc_info=trace)
    apology = (
        None if intent.reason.is_unprompted else fixed_line(FixedLine.APOLOGY, gathered.request)
    )
    return Draft(apology, gathered.used(()), Outcome.GENERATOR_FAILED, cause)
