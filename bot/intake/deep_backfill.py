"""Reading a server's past from the platform, back to the retention limit, when an admin asks."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from bot.errors import PassingError
from bot.history.reading import HistoryReader
from bot.intake.backfill import Backfill
from core.conversation.events import Message, Server, Space
from core.policy.rules import Mode

_log = logging.getLogger(__name__)

_MESSAGES_AT_ONCE = 5000


@dataclass
class Progress:
    channels: int
    done: int = 0
    failed: int = 0
    read: int = 0
    added: int = 0
    task: asyncio.Task[None] | None = None

    @property
    def is_running(self) -> bool:
        return self.task is not None and not self.task.done()


@dataclass(frozen=True)
class DeepBackfill:
    """What is stored already is passed over, so after a restart it can simply be run again."""

    backfill: Backfill
    reader: HistoryReader
    progress: dict[Server, Progress] = field(default_factory=dict)

    def start(self, server: Server, channels: Sequence[Space]) -> None:
        self.progress[server] = progress = Progress(len(channels))
        progress.task = asyncio.create_task(self._run(channels, progress))

    def cancel(self, server: Server) -> None:
        if (progress := self.progress.get(server)) and progress.task:
            progress.task.cancel()

    async def close(self) -> None:
        for server in self.progress:
            self.cancel(server)
        tasks = (progress.task for progress in self.progress.values() if progress.task)
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _run(self, channels: Sequence[Space], progress: Progress) -> None:
        for channel in channels:
            try:
                await self._fill(channel, progress)
            except Exception as error:
                trace = not isinstance(error, PassingError)
                _log.warning(
                    "Could not read the past of channel %s.", channel.channel, exc_info=trace
                )
                progress.failed += 1
            progress.done += 1
            self.reader.read_later(channel)

    async def _fill(self, channel: Space, progress: Progress) -> None:
        backfill = self.backfill
        rules = await backfill.rules.at(channel)
        past = backfill.outlet.past(channel, backfill.clock.now() - timedelta(rules.retention_days))
        faults: list[PassingError] = []
        while (await backfill.rules.at(channel)).mode is not Mode.OFF:
            before = progress.read
            progress.added += await backfill.store(channel, _some_of(past, progress, faults))
            for fault in faults:
                raise fault
            if progress.read - before < _MESSAGES_AT_ONCE:
                return


async def _some_of(
    past: AsyncIterator[Message], progress: Progress, faults: list[PassingError]
) -> list[Message]:
    """Oldest first. What was read before a fault is kept."""
    found: list[Message] = []
    try:
        while len(found) < _MESSAGES_AT_ONCE and (message := await anext(past, None)):
            found.append(message)
            progress.read += 1
    except PassingError as fault:
        faults.append(fault)
    return sorted(found, key=lambda message: message.time)
