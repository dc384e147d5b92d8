"""Having an able local model read in idle time what it would otherwise read while somebody waits.

That is the openings of its prompts, and the latest lines of the rooms that are in use.
"""

import asyncio
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from zoneinfo import ZoneInfo

from cachetools import LRUCache

from bot.reply.gather import Gatherer
from bot.rules import ChannelRules
from bot.workers.fair_queue import WithheldError
from bot.workers.generator import GeneratorWorker
from core.answering.addressee_check import settling_step
from core.answering.claims_check import checking_step
from core.answering.room_reading import reading_ahead, recent_lines, wording_opening
from core.answering.sorting import sorting_step
from core.conversation.events import Event, Message, Server, Space, Visibility
from core.policy.decisions import Reason
from core.policy.rules import Mode
from core.prompts.request import request_to

_log = logging.getLogger(__name__)

_MOST_ROOMS, _PAUSE_SECONDS = 4, 1.0
_REST_FOR_EACH_SECOND = 3.0
"""So that however busy the rooms are, this takes at most a quarter of the time."""
_LEAST_URGENT = Reason.REACTION


class ReadAhead:
    def __init__(
        self, generators: Mapping[str, GeneratorWorker], rules: ChannelRules, gatherer: Gatherer
    ) -> None:
        self._generators, self._rules, self._gatherer = generators, rules, gatherer
        self._unread: LRUCache[Space, Visibility] = LRUCache(_MOST_ROOMS)
        self._openings = [sorting_step(""), wording_opening(), checking_step(), settling_step()]

    def note(self, event: Event) -> None:
        if isinstance(event, Message) and not event.author.is_bot:
            self._unread[event.space] = event.visibility

    async def run(self) -> None:
        while True:
            able = [each for each in self._generators.values() if each.abilities.reads_the_room]
            await asyncio.sleep(_PAUSE_SECONDS / (10 if able and self._openings else 1))
            if not able or any(each.is_busy or each.waiting for each in able):
                continue
            try:
                with suppress(WithheldError):
                    await self._read_next(able[0])
            except Exception:
                _log.exception("The model could not read ahead.")

    async def _read_next(self, able: GeneratorWorker) -> None:
        if self._openings:
            async with able.turn(Server("", ""), _LEAST_URGENT, False):
                await able.write(request_to(self._openings.pop(0)))
        elif self._unread:
            began = time.monotonic()
            await self._read_room(*self._unread.popitem())
            await asyncio.sleep(_REST_FOR_EACH_SECOND * (time.monotonic() - began))

    async def _read_room(self, room: Space, visibility: Visibility) -> None:
        rules = await self._rules.at(room, visibility)
        worker = self._generators[rules.generator]
        if rules.mode is Mode.OFF or not worker.abilities.reads_the_room:
            return
        async with worker.turn(room.home, _LEAST_URGENT, False):
            lines = await self._gatherer.lines_in(room, visibility)
            if recent := recent_lines(lines, self._gatherer.me, worker.abilities):
                step = reading_ahead(room, recent, ZoneInfo(rules.time_zone))
                await worker.write(request_to(step))
