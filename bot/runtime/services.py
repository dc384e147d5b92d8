"""The parts that all pipelines share, assembled in one place."""

import signal
import threading
from collections.abc import AsyncIterator, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bot.runtime.ear import Ear
from bot.runtime.generators import batch_size, load_generator
from bot.runtime.writer import Writer
from bot.settings import Settings
from core.generators.base import Generator
from core.generators.options import GeneratorName
from core.guard.guard import Guard
from core.guard.links import AllowList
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
        with _interruptible():
            writer = _writer(settings, generator or load_generator(settings))
            if listener is None and settings.needs_listener:
                listener = load_listener(settings)
        limits, decisions = settings.context, DecisionRepository(opened)
        await decisions.give_up_waiting()
        with closing(Ear(listener)) as ear, closing(writer):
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


def _writer(settings: Settings, generator: Generator) -> Writer:
    lanes = settings.endpoint.concurrency if settings.generator is GeneratorName.ENDPOINT else 1
    return Writer(generator, Guard(AllowList(settings.allowed_links)), batch_size(settings), lanes)


@contextmanager
def _interruptible() -> Iterator[None]:
    """The loop's signal handlers wait for an `await`, and a download may hold it for minutes."""
    usual = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}
    is_main = threading.current_thread() is threading.main_thread()
    before = {n: signal.signal(n, handler) for n, handler in usual.items() if is_main}  # type: ignore[arg-type]
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
