"""The part of a request's search that is in the stored messages."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from bot.history.messages import MessageHistory, Reader
from bot.history.scope import RecallScope
from bot.reply.findings import Stretch
from bot.reply.gather import Gatherer
from bot.reply.usable import UsableEvidence
from bot.workers.request_reader import RequestReading
from core.answering.briefing import pages_of, period_tokens
from core.answering.plans import Situation
from core.answering.request_kinds import Asked, RequestKind
from core.answering.sureness import is_worth_showing
from core.conversation.events import Space, Visibility
from core.evidence import Destination
from core.policy.rules import Rules
from core.recaps.subjects import on_the_subject
from core.search.channels import channels_named_in
from core.search.message_query import MessageQuery
from core.search.message_results import MessageResult, with_its_thread
from core.search.query import Query
from core.search.results import AnyResult, messages_in
from core.text.times import past_period
from storage.errors import UnavailableError

_log = logging.getLogger(__name__)

ABOUT_THE_ROOM = (RequestKind.TALK, RequestKind.RECAP, RequestKind.FOR_ME)
_THREADS_READ = 4
_PATIENCE_SECONDS = 5.0
"""How long a request that may have nothing to do with the past waits for a large index."""
_MAY_BE = 0.25


@dataclass(frozen=True, kw_only=True)
class PastTalk:
    gatherer: Gatherer
    requests: RequestReading
    history: MessageHistory
    scope: RecallScope
    usable: UsableEvidence

    async def messages(
        self,
        reader: Reader | None,
        names: Mapping[Space, str],
        query: Query,
        asked: Asked,
        rules: Rules,
    ) -> tuple[MessageQuery | None, list[MessageResult]]:
        """If the search fails, or the bot is flooded and can do without it, there are none."""
        is_needed = asked.chance(*ABOUT_THE_ROOM) >= _MAY_BE
        if not reader or not (is_needed or self._has_time(reader)):
            return None, []
        named, text = channels_named_in(query.text, names)
        reader = replace(reader, channels=named or reader.channels)
        try:
            most_seconds = None if is_needed else _PATIENCE_SECONDS
            return await self.history.search(reader, text, self.history.now(rules), most_seconds)
        except UnavailableError:
            raise
        except TimeoutError:
            pass
        except Exception:
            _log.exception("The search of history failed.")
        return None, []

    def _has_time(self, reader: Reader) -> bool:
        return self.gatherer.has_time(reader.here) and not self.history.is_crowded(reader.here.home)

    async def on_the_subject(
        self, asked: Asked, names: Mapping[Space, str], results: Sequence[AnyResult], now: datetime
    ) -> Sequence[AnyResult]:
        if asked.kind is not RequestKind.RECAP or not (
            encoder := await self.history.listener.encoder()
        ):
            return ()
        _, rest = await asyncio.to_thread(past_period, asked.text, now)
        _, subject = channels_named_in(
            self.requests.subject_of_recap(rest), names, without_mark=True
        )
        return on_the_subject(subject, rest, messages_in(results), encoder.rank)

    async def with_revisions(
        self, results: list[AnyResult], reader: Reader | None
    ) -> list[AnyResult]:
        """They come last, to be shown only beside what they revise."""
        held = {each.found.message for each in messages_in(results)}
        if not reader or not self._has_time(reader):
            return results
        for best in messages_in(list(filter(is_worth_showing, results)))[:1]:
            later = await self.history.revising(reader, best.found)
            new = (each for each in later if each.found.message not in held)
            unasked = dict.fromkeys(("score", "coverage", "own_coverage", "meaning"), 0.0)
            results = [*results, *(replace(e, signals={**e.signals, **unasked}) for e in new)]
        return results

    async def with_threads(
        self, results: list[AnyResult], reader: Reader | None
    ) -> list[AnyResult]:
        """A thread's replies seldom repeat its subject, so they follow the line that was found."""
        for result in messages_in(results)[:_THREADS_READ] if reader else ():
            assert reader
            thread = await self.history.thread(reader, result.found.message.own_thread)
            results = with_its_thread(results, result, thread)
        return results

    async def stretch(
        self,
        reader: Reader | None,
        names: Mapping[Space, str],
        situation: Situation,
        rules: Rules,
        here: Destination,
    ) -> Stretch | None:
        asked, abilities, now = situation.asked, situation.abilities, self.history.now(rules)
        recaps = (RequestKind.RECAP, RequestKind.FOR_ME)
        is_recap = asked.kind in recaps or asked.chance(*recaps) >= _MAY_BE
        if not reader or not (is_recap or (abilities.is_large_model and situation.is_about_talk)):
            return None
        period, _ = await asyncio.to_thread(past_period, asked.text, now)
        if not (is_recap or period):
            return None
        named, _ = channels_named_in(asked.text, names, without_mark=is_recap)
        is_wide = here.visibility is Visibility.DM or not is_recap
        channels = named or (reader.channels if is_wide else reader.channels[:1])
        chosen, since = await self.history.catch_up(
            replace(reader, channels=channels), now, period, situation.is_personal
        )
        chosen = chosen.only(await self.usable.still_open(chosen.lines, here))
        stretch = Stretch(chosen, since, min(period.end, now) if period else now, channels)
        if not abilities.is_large_model:
            return stretch
        lines, *more = pages_of(chosen.by_worth, period_tokens(abilities, is_recap)) or [[]]
        if more and not is_recap:
            return None  # Part of a period would only crowd out what the search found.
        return replace(stretch, by_worth=await self.usable.lines(lines, here))

    async def names_a_closed_channel(
        self, text: str, usable: Mapping[Space, str], here: Destination
    ) -> bool:
        if "#" not in text or here.recalls or channels_named_in(text, usable)[0]:
            return False
        stored = await self.scope.channels(here.space)
        return bool(
            channels_named_in(text, {c: await self.history.rules.name(c) for c in stored})[0]
        )
