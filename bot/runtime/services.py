"""The parts that all pipelines share, assembled in one place."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bot.runtime.workers import Ear, Writer
from bot.settings import Settings
from core.generators.base import Generator, NoGenerator
from core.generators.options import GeneratorName, IcredOptions
from storage.contexts import ContextStore
from storage.database import Database, open_database
from storage.decisions import DecisionRepository
from storage.keys import KeySource
from storage.messages import MessageRepository
from storage.replies import ReplyRepository

if TYPE_CHECKING:
    from core.listening.listener import Listener


@dataclass(frozen=True)
class Services:
    settings: Settings
    contexts: ContextStore
    replies: ReplyRepository
    decisions: DecisionRepository
    ear: Ear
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
    listener: "Listener | None" = None,
) -> AsyncIterator[Services]:
    """The networks that are not passed in are loaded as the settings say."""
    async with database as opened:
        generator = generator or await asyncio.to_thread(_load_generator, settings)
        if listener is None and settings.needs_listener:
            listener = await asyncio.to_thread(load_listener, settings)
        limits, decisions = settings.context, DecisionRepository(opened)
        await decisions.give_up_waiting()
        with closing(Ear(listener)) as ear, closing(Writer(generator)) as writer:
            yield Services(
                settings,
                ContextStore(MessageRepository(opened), limits.messages, limits.spaces),
                ReplyRepository(opened),
                decisions,
                ear,
                writer,
            )


def load_listener(settings: Settings) -> "Listener":
    from core.listening.listener import Listener

    files = settings.listener
    return Listener.load(files.weights, files.encoder, settings.context.spaces)


def _load_generator(settings: Settings) -> Generator:
    if settings.generator is GeneratorName.NONE:
        return NoGenerator()
    from core.generators.icred import IcredGenerator

    return IcredGenerator(IcredOptions(**settings.icred.model_dump()), settings.device)
