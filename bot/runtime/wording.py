"""What to say for an intent: from a source, as itself, or that it has no answer."""

import logging
from dataclasses import dataclass, replace

from bot.knowledge.library import Audience
from bot.knowledge.lookup import Lookup
from bot.runtime.notices import Notices
from bot.runtime.services import Services
from bot.runtime.turns import WithheldError
from core.clock import Clock
from core.errors import GeneratorError
from core.generators.base import Request
from core.generators.options import GeneratorName
from core.guard.composing import Composed, stock_line
from core.guard.images import needs_the_image
from core.guard.stock import Stock
from core.knowledge.citing import quotation
from core.knowledge.passages import Passage
from core.knowledge.questions import gives_thanks, is_small_talk, queries_for
from core.policy.decisions import Outcome
from core.policy.intents import Intent
from core.policy.rules import Mode, Rules
from storage.errors import UnavailableError

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Brief:
    """All that is known before any writing. The request holds the source, if there is one."""

    intent: Intent
    rules: Rules
    request: Request
    audience: Audience


@dataclass(frozen=True)
class Words:
    text: str | None
    """None for silence."""
    outcome: Outcome = Outcome.REPLIED
    cause: str | None = None
    source: Passage | None = None


class Wording:
    def __init__(self, services: Services, lookup: Lookup, notices: Notices, clock: Clock) -> None:
        self._notices = notices
        self._clock = clock
        self._services = services
        self._lookup = lookup

    async def brief(self, intent: Intent, rules: Rules, request: Request) -> Brief:
        audience = await self._lookup.audience(intent.space, intent.message.visibility)
        queries = [] if needs_the_image(request) else queries_for(request)
        finding = await self._lookup.find(queries, audience, intent.reason)
        sources = [finding.passage] if finding and finding.answers else []
        return Brief(intent, rules, replace(request, sources=sources), audience)

    async def words(self, brief: Brief) -> Words:
        if brief.request.sources:
            (source,) = brief.request.sources
            text = await self._reworded(brief, source) or quotation(source)
            if await self._services.library.holds(source, brief.audience):
                return Words(f"{text}\n{self._lookup.citation(source)}", source=source)
            brief = replace(brief, request=replace(brief.request, sources=()))
        return _without_source(brief) if brief.rules.mode is Mode.HELP else await self._own(brief)

    async def _reworded(self, brief: Brief, source: Passage) -> str | None:
        """None if the passage should be quoted as it stands."""
        if not brief.rules.generator.follows_prompts:
            return None
        try:
            composed = await self._compose(brief)
        except WithheldError:
            return None
        except UnavailableError:
            raise
        except Exception as error:
            _report(error, brief.intent)
            return None
        queries, library = queries_for(brief.request), self._services.library
        is_fit = not composed.is_stock and await library.is_to_the_point(
            queries, source, composed.text
        )
        return composed.text if is_fit else None

    async def _own(self, brief: Brief) -> Words:
        """Somebody who spoke to the bot is told that it has no answer. Nobody else is."""
        intent, request = brief.intent, brief.request
        is_owed = not intent.reason.is_unprompted
        try:
            composed = await self._compose(brief)
        except (WithheldError, UnavailableError):
            raise
        except Exception as error:
            apology = stock_line(Stock.APOLOGY, request) if is_owed else None
            return Words(apology, Outcome.GENERATOR_FAILED, _report(error, intent))
        if not composed.is_stock:
            return Words(composed.text)
        if is_owed and not composed.fault:
            return Words(composed.text, cause=composed.cause)
        _log.info(
            "The guard held back a reply to message %s. %s", intent.message.id, composed.cause
        )
        return Words(composed.text if is_owed else None, Outcome.GUARDED, composed.cause)

    async def _compose(self, brief: Brief) -> Composed:
        """Raises `WithheldError` if the reply is shed, or the server's tokens are used up."""
        intent, rules, services = brief.intent, brief.rules, self._services
        server, writer = intent.space.home, services.writers[rules.generator]
        is_flooded = services.backlog.is_pressed(server.server, intent.space.channel, 0)
        async with writer.turns.take(server, intent.reason, is_flooded):
            is_metered = rules.generator is GeneratorName.ENDPOINT
            spent = await services.spending.today(server, self._clock.now()) if is_metered else -1
            if spent < rules.endpoint_tokens_per_day:
                with services.vitals.writing.labels(rules.generator).time():
                    composed = await writer.write(brief.request)
                if composed.tokens:
                    services.vitals.tokens.inc(composed.tokens)
                    await services.spending.add(server, self._clock.now(), composed.tokens)
                return composed
        await self._notices.on_limit(Outcome.TOKEN_LIMIT, intent, rules, self._clock.now())
        raise WithheldError(Outcome.TOKEN_LIMIT)


def _without_source(brief: Brief) -> Words:
    """In `help` the generator never speaks for itself."""
    request = brief.request
    if brief.intent.reason.is_unprompted:
        return Words(None, Outcome.NO_SOURCE)
    if needs_the_image(request):
        return Words(stock_line(Stock.CANNOT_SEE, request), Outcome.NO_SOURCE)
    if is_small_talk(request.question) or not request.question.strip():
        line = Stock.WELCOME if gives_thanks(request.question) else Stock.HERE_TO_HELP
        return Words(stock_line(line, request))
    return Words(stock_line(Stock.DONT_KNOW, request), Outcome.NO_SOURCE)


def _report(error: Exception, intent: Intent) -> str:
    """Log a generator's failure, and return its cause in words that quote nobody."""
    is_known = isinstance(error, GeneratorError)
    cause = str(error) if is_known else f"The generator raised {type(error).__name__}."
    trace = None if is_known else error
    _log.error("The generator failed on message %s. %s", intent.message.id, cause, exc_info=trace)
    return cause
