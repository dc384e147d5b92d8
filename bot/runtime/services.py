"""The parts that all pipelines share, assembled in one place."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass

from bot.settings import Settings
from core.generators.base import Generator, NoGenerator, Request
from core.generators.options import GeneratorName, IcredOptions
from storage.contexts import ContextStore
from storage.database import Database, open_database
from storage.keys import KeySource
from storage.messages import MessageRepository
from storage.replies import ReplyRepository


class Writer:
    """Runs the generator on a thread of its own, so that heartbeats and intake go on."""

    def __init__(self, generator: Generator) -> None:
        self._generator = generator
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="generator")

    async def write(self, request: Request) -> str:
        loop = asyncio.get_running_loop()
        return (await loop.run_in_executor(self._thread, self._generator.generate, [request]))[0]

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)


@dataclass(frozen=True)
class Services:
    settings: Settings
    contexts: ContextStore
    replies: ReplyRepository
    writer: Writer


def live_database(settings: Settings) -> AbstractAsyncContextManager[Database]:
    key = KeySource(
        settings.key_file or settings.data_dir / "chimein.key",
        settings.key.get_secret_value() if settings.key else None,
    )
    return open_database(settings.data_dir / "chimein.db", key)


@asynccontextmanager
async def open_services(
    settings: Settings,
    database: AbstractAsyncContextManager[Database],
    generator: Generator | None = None,
) -> AsyncIterator[Services]:
    async with database as opened:
        writer = Writer(generator or await asyncio.to_thread(_load_generator, settings))
        limits = settings.context
        contexts = ContextStore(MessageRepository(opened), limits.messages, limits.spaces)
        try:
            yield Services(settings, contexts, ReplyRepository(opened), writer)
        finally:
            writer.close()


def _load_generator(settings: Settings) -> Generator:
    if settings.generator is GeneratorName.NONE:
        return NoGenerator()
    from core.generators.icred import IcredGenerator

    return IcredGenerator(IcredOptions(**settings.icred.model_dump()), settings.device)
