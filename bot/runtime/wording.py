"""What to say for an intent, and what to say instead when the generator fails or is refused."""

import logging
from dataclasses import dataclass

from bot.runtime.writer import Writer
from core.errors import GeneratorError
from core.generators.base import Request
from core.guard.composing import stock_line
from core.guard.stock import Stock
from core.policy.decisions import Outcome
from core.policy.intents import Intent

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Words:
    text: str | None
    """None for silence."""
    outcome: Outcome = Outcome.REPLIED
    cause: str | None = None


async def words_for(intent: Intent, request: Request, writer: Writer) -> Words:
    """Somebody who spoke to the bot is told that it has no answer. Nobody else is."""
    is_owed = not intent.reason.is_unprompted
    try:
        composed = await writer.write(request)
    except Exception as error:
        is_known = isinstance(error, GeneratorError)
        cause = str(error) if is_known else f"The generator raised {type(error).__name__}."
        _log.error("No reply to message %s. %s", intent.message.id, cause, exc_info=not is_known)
        apology = stock_line(Stock.APOLOGY, request) if is_owed else None
        return Words(apology, Outcome.GENERATOR_FAILED, cause)
    if not composed.is_stock:
        return Words(composed.text)
    if is_owed and not composed.fault:
        return Words(composed.text, cause=composed.cause)
    _log.info("The guard held back a reply to message %s. %s", intent.message.id, composed.cause)
    return Words(composed.text if is_owed else None, Outcome.GUARDED, composed.cause)
