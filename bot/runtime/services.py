"""The parts that all pipelines share, assembled in one place."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import (
    AbstractAsyncContextManager,
    ExitStack,
    asynccontextmanager,
    closing,
    contextmanager,
    suppress,
)
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from bot.concurrency import KeyedLocks
from bot.generators import worker_for
from bot.health import Health
from bot.history.indexes import MessageIndexes
from bot.history.questions import QuestionLedger
from bot.rules import Rulebook
from bot.runtime.console_keys import ConsoleKeys
from bot.settings import Settings
from bot.settings.layers import Override
from bot.sources.search import SourceSearch
from bot.workers.backlog import Backlog
from bot.workers.generator import GeneratorWorker
from bot.workers.late_loading import StillLoading, in_background
from bot.workers.listener import ListenerWorker
from bot.workers.pace import Pace
from bot.workers.request_reader import RequestReading
from bot.workers.tool_servers import ToolServer
from core.conversation.events import Event, Server
from core.errors import ChimeinError
from core.generators.base import AsyncGenerator, Generator
from core.listening.reading import VECTOR_SIZE
from core.policy.policy import Policy
from core.text.language import load_language_model
from storage.database import Database, open_database
from storage.documents.stored import VectorRepository
from storage.engines import FAULTS, Location, Postgres
from storage.errors import UnavailableError
from storage.keys import KeySource
from storage.overrides import OverrideRepository
from storage.ownership import Use
from storage.store import Store

if TYPE_CHECKING:
    from core.listening.listener import Listener


_SEARCH, _MODEL = "the models for documents", "the language model"


@dataclass(frozen=True)
class SharedState:
    """What the connections of one process keep in common, in memory."""

    backlog: Backlog = field(default_factory=Backlog)
    pace: Pace = field(default_factory=Pace)
    channel_locks: KeyedLocks = field(default_factory=KeyedLocks)
    """Whoever holds a channel's lock sees no event half taken in."""
    policies: WeakSet[Policy] = field(default_factory=WeakSet)
    """One for each connection."""
    served: set[Server] = field(default_factory=set)
    """The servers whose events come to this process."""
    held_events: dict[str, list[Event]] = field(default_factory=dict)
    """By connection, while the database cannot be used."""
    console: ConsoleKeys = field(default_factory=ConsoleKeys)
    loading: dict[str, asyncio.Task[None]] = field(default_factory=dict)
    """What is still being loaded in the background, by its name for people."""


@dataclass(frozen=True)
class Services:
    """For building a `Pipeline`, which hands each stage its share. No stage sees this."""

    settings: Settings
    store: Store
    rulebook: Rulebook
    listener: ListenerWorker
    generators: Mapping[str, GeneratorWorker]
    sources: SourceSearch
    history: MessageIndexes
    questions: QuestionLedger
    requests: RequestReading
    health: Health = field(default_factory=Health)
    shared: SharedState = field(default_factory=SharedState)
    tools: Sequence[ToolServer] = ()


def key_source(settings: Settings) -> KeySource:
    given = settings.key.get_secret_value() if settings.key else None
    return KeySource(settings.key_file or settings.data_dir / "chimein.key", given)


def database_location(settings: Settings) -> Location:
    url = settings.database_url
    return Postgres(url.get_secret_value()) if url else settings.data_dir / "chimein.db"


def live_database(
    settings: Settings, use: Use = Use.SERVING
) -> AbstractAsyncContextManager[Database]:
    return open_database(database_location(settings), key_source(settings), use=use)


async def stored_overrides(settings: Settings, server: Server) -> Mapping[str, Override]:
    """What a server's admins have set, for a look from outside. Empty if it cannot be read."""
    location = database_location(settings)
    with suppress(ChimeinError, *FAULTS):
        if not isinstance(location, Path) or await asyncio.to_thread(location.exists):
            async with live_database(settings, Use.LOOKING) as database:
                return await Rulebook(settings, OverrideRepository(database)).overrides(server)
    return {}


@asynccontextmanager
async def open_services(
    settings: Settings,
    database: AbstractAsyncContextManager[Database],
    generator: Generator | AsyncGenerator | None = None,
    listener: "Listener | None" = None,
    loads_late: bool = False,
    reads_documents: bool = True,
) -> AsyncIterator[Services]:
    """The networks that are not passed in are loaded as the settings say.

    If it `loads_late`, all but the listener load in the background: see `SharedState.loading`.
    Unless it `reads_documents`, the caller must open `sources`, and searches wait until then.
    """
    # Unpacking it leaves the interpreter free, so it runs beside all the rest.
    languages = asyncio.get_running_loop().run_in_executor(None, load_language_model)
    async with database as opened:
        store = Store(opened, settings.context.messages, settings.context.spaces)
        rulebook = Rulebook(settings, OverrideRepository(opened))
        vectors = VectorRepository(opened, VECTOR_SIZE)
        sources = SourceSearch(settings, store.answers, store.uploads, vectors, rulebook)
        with closing(sources), ExitStack() as stack:
            with _interruptible():
                generators = {
                    name: stack.enter_context(
                        closing(
                            worker_for(name, settings, StillLoading() if loads_late else generator)
                        )
                    )
                    for name in settings.generators
                }
                # A prompt is built from the listener's links, whatever the mode.
                has_prompts = any(g.abilities.follows_prompts for g in generators.values())
                if listener is None and (settings.needs_listener or has_prompts):
                    listener = load_listener(settings)
                if not loads_late:
                    sources.load_models()
                    if reads_documents:
                        await sources.open()
                await languages
            listening = ListenerWorker(listener, lambda: load_listener(settings))
            stack.callback(listening.close)
            history = stack.enter_context(closing(MessageIndexes(store.records, listening)))
            tools = [ToolServer(name, own) for name, own in settings.tools.items()]
            services = Services(
                settings,
                store,
                rulebook,
                listening,
                generators,
                sources,
                history,
                QuestionLedger(store.records, history),
                RequestReading(listening),
                tools=tools,
            )
            if loads_late:
                _load_late(services, generators, stack)
            try:
                yield services
            finally:
                await asyncio.gather(*(server.close() for server in tools))
                async with store.between_transactions():
                    await services.questions.close()
                with suppress(UnavailableError):
                    await store.records.flush()


def _load_late(
    services: Services, generators: dict[str, GeneratorWorker], stack: ExitStack
) -> None:
    """One after the other, since transformers cannot be imported by two threads at once."""
    loading = services.shared.loading

    async def load_sources() -> None:
        await in_background(services.sources.load_models)
        await services.sources.open()
        del loading[_SEARCH]

    async def load_generators() -> None:
        await searching
        for name in generators:
            worker = await in_background(partial(worker_for, name, services.settings))
            generators[name] = stack.enter_context(closing(worker))
        del loading[_MODEL]

    loading[_SEARCH] = searching = asyncio.create_task(load_sources())
    loading[_MODEL] = asyncio.create_task(load_generators())
    for task in loading.values():
        stack.callback(task.cancel)


def load_listener(settings: Settings) -> "Listener":
    from core.listening.listener import Listener

    files = settings.listener
    return Listener.load(files.weights, files.encoder, settings.context.spaces)


@contextmanager
def _interruptible() -> Iterator[None]:
    """The loop's signal handlers wait for an `await`, and a download may hold it for minutes."""
    usual: dict[int, Any] = {
        signal.SIGINT: signal.default_int_handler,
        signal.SIGTERM: signal.SIG_DFL,
    }
    is_main = threading.current_thread() is threading.main_thread()
    before = {n: signal.signal(n, handler) for n, handler in usual.items() if is_main}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
