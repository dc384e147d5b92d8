"""The parts that all pipelines share, assembled in one place."""

import signal
import threading
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping
from contextlib import (
    AbstractAsyncContextManager,
    ExitStack,
    asynccontextmanager,
    closing,
    contextmanager,
)
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from bot.knowledge.library import Library
from bot.runtime.backlog import Backlog
from bot.runtime.ear import Ear
from bot.runtime.generators import writer_for
from bot.runtime.locks import KeyedLocks
from bot.runtime.rulebook import Rulebook
from bot.runtime.vitals import Vitals
from bot.runtime.writer import Writer
from bot.settings import Settings
from core.conversation.events import Event, Message, Server
from core.generators.base import Generator
from core.generators.options import GeneratorName
from core.policy.policy import Policy
from core.text.secrets import redacted, without_secrets
from storage.audit import AuditRepository
from storage.contexts import ContextStore
from storage.database import Database, open_database
from storage.decisions import DecisionRepository
from storage.engines import Location, Postgres
from storage.erasure import Erasure
from storage.keys import KeySource
from storage.logins import LoginRepository
from storage.members import MemberRepository
from storage.messages import MessageRepository
from storage.open_questions import OpenQuestionRepository
from storage.overrides import OverrideRepository
from storage.ownership import Ownership, Use
from storage.posts import PostRepository
from storage.presence import PresenceRepository
from storage.replies import ReplyRepository
from storage.spending import SpendingRepository
from storage.unfinished import UnfinishedRepository

if TYPE_CHECKING:
    from core.listening.listener import Listener


@dataclass(frozen=True)
class Services:
    settings: Settings
    rulebook: Rulebook
    ear: Ear
    writers: Mapping[GeneratorName, Writer]
    library: Library
    contexts: ContextStore
    messages: MessageRepository
    replies: ReplyRepository
    decisions: DecisionRepository
    posts: PostRepository
    open_questions: OpenQuestionRepository
    members: MemberRepository
    audit: AuditRepository
    erasure: Erasure
    presence: PresenceRepository
    unfinished: UnfinishedRepository
    spending: SpendingRepository
    logins: LoginRepository
    ownership: Ownership
    is_shared: bool
    """Whether other processes may be using the database."""
    vitals: Vitals = field(default_factory=Vitals)
    backlog: Backlog = field(default_factory=Backlog)
    held_events: dict[str, list[Event]] = field(default_factory=dict)
    """By connection, while the database cannot be used."""
    served: set[Server] = field(default_factory=set)
    """The servers whose events come to this process."""
    channel_locks: KeyedLocks = field(default_factory=KeyedLocks)
    """Whoever holds a channel's lock sees no event half taken in."""
    policies: WeakSet[Policy] = field(default_factory=WeakSet)
    """One for each connection."""

    async def admitted(self, messages: Iterable[Message]) -> list[Message]:
        """Those that may be kept, less their secrets. Every message passes here first."""
        return [
            replace(m, content=redacted(m.content), title=without_secrets(m.title))
            for m in messages
            if await self.members.may_keep(m)
        ]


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


@asynccontextmanager
async def open_services(
    settings: Settings,
    database: AbstractAsyncContextManager[Database],
    generator: Generator | None = None,
    listener: "Listener | None" = None,
) -> AsyncIterator[Services]:
    """The networks that are not passed in are loaded as the settings say."""
    async with database as opened:
        with ExitStack() as stack:
            with _interruptible():
                library = stack.enter_context(closing(Library(settings, opened)))
                writers = {
                    name: stack.enter_context(closing(writer_for(name, settings, generator)))
                    for name in settings.generators
                }
                if listener is None and settings.needs_listener:
                    listener = load_listener(settings)
                await library.open()
            local = [w for name, w in writers.items() if name is not GeneratorName.ENDPOINT]
            ear = Ear(
                listener, lambda: load_listener(settings), lambda: any(w.is_busy for w in local)
            )
            stack.callback(ear.close)
            messages = MessageRepository(opened)
            yield Services(
                settings,
                Rulebook(settings, OverrideRepository(opened)),
                ear,
                writers,
                library,
                ContextStore(messages, settings.context.messages, settings.context.spaces),
                messages,
                ReplyRepository(opened),
                DecisionRepository(opened),
                PostRepository(opened),
                OpenQuestionRepository(opened),
                MemberRepository(opened),
                AuditRepository(opened),
                Erasure(opened),
                PresenceRepository(opened),
                UnfinishedRepository(opened),
                SpendingRepository(opened),
                LoginRepository(opened),
                opened.ownership,
                opened.is_shared,
            )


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
