"""Searching everything that the bot may answer from, away from the event loop.

Each library has an index, and so has each server, for its uploads and its knowledge from chat.
Indexing has threads of its own, so only those who need an index wait for it.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from cachetools import LRUCache

from bot.concurrency import KeyedLocks
from bot.knowledge.libraries import Library, copies_of, remove_copy
from bot.rules import Rulebook
from bot.settings import Settings
from bot.settings.layers import SERVER
from bot.settings.sources import DocsSettings
from bot.workers.fair_queue import FairQueue
from core.conversation.events import Person, Server
from core.evidence import (
    Audience,
    Destination,
    Document,
    Evidence,
    Kind,
    Post,
    ServerMembers,
    may_see,
)
from core.knowledge.answers import Answer
from core.knowledge.prompt_injection import cleaned
from core.knowledge.questions import Query
from core.knowledge.verdicts import digest_of
from core.passages import Passage, passages_of
from core.policy.decisions import Reason
from storage.answers import AnswerRepository
from storage.documents.stored import UploadRepository, Uploads, VectorRepository

if TYPE_CHECKING:
    from core.knowledge.finder import Finder, Finding, View
    from core.knowledge.search_index import SearchIndex, Vectors
    from core.listening.line_encoder import LineEncoder

_log = logging.getLogger(__name__)

T = TypeVar("T")

_LOOK_SHARE = 0.02
"""A folder is looked over before each search, or less often if that takes more of the time."""
_INDEXES_BUILT_AT_ONCE = 8
_FIRST_WAIT_SECONDS = 30
_WATCH_SECONDS, _A_QUESTION_WAITS_SECONDS = 5, 1.0
"""A change that takes longer to index is answered from the old text until it is in."""


@dataclass(frozen=True)
class _ServerIndex:
    answers: Sequence[Answer]
    uploads: Uploads
    index: "SearchIndex"
    owners: dict[int, Answer]
    """By the identity of each passage from chat."""


class SourceSearch:
    def __init__(
        self,
        settings: Settings,
        answers: AnswerRepository,
        uploads: UploadRepository,
        vectors: VectorRepository,
        rulebook: Rulebook,
    ) -> None:
        self._settings, self._answers, self._uploads = settings, answers, uploads
        self._stored_vectors, self._rulebook = vectors, rulebook
        self._folders = [
            Library.of(docs, docs.audience, settings.data_dir) for docs in settings.docs
        ]
        self._added: dict[Server, dict[str, Library]] = {}
        """The sites that admins have added, by address."""
        self._servers: LRUCache[Server, _ServerIndex] = LRUCache(200)
        self._queue, self._building = FairQueue(2), KeyedLocks()
        self._searching = ThreadPoolExecutor(1, thread_name_prefix="Search")
        self._indexing = ThreadPoolExecutor(_INDEXES_BUILT_AT_ONCE, thread_name_prefix="Index")
        self._is_open = asyncio.Event()
        self._tasks: dict[object, asyncio.Task[None]] = {}

    async def open(
        self, load: Callable[[Callable[[], None]], Awaitable[None]] | None = None
    ) -> None:
        """Read the folders, and fail now if a model cannot be had. Searches wait until then.

        `load` runs the loading of the models, which by default holds up the event loop.
        """
        if self._folders and load:
            await load(lambda: self._finder.load())  # noqa: PLW0108 - making the finder is slow too
        added = (self._settings.data_dir / "copies").glob("*/*")
        await self._stored_vectors.keep_only(
            [*(each.folder.path for each in self._folders), *added]
        )
        for library in self._folders:
            self._finder.load()
            await self._update(library)
            if library.is_due and not library.folder.passages:
                await self._fetch(library)
            if not library.folder.passages:
                _log.warning("There are no documents that can be read in %s.", library.label)
        self._begin("watch", self._watch)
        self._is_open.set()

    def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        for threads in (self._searching, self._indexing):
            threads.shutdown(wait=False, cancel_futures=True)

    async def sites_of(self, server: Server) -> list[Library]:
        """It follows the server's settings: a new site is fetched, and a dropped one is erased."""
        overrides = await self._rulebook.overrides(server)
        wanted = overrides[SERVER].sites if SERVER in overrides else ()
        held, data_dir = self._added.get(server, {}), self._settings.data_dir
        for site in (site for site in wanted if site not in held):
            docs = DocsSettings(site=site, servers=[server.server])
            held[site] = library = Library.of(
                docs, ServerMembers(server), data_dir, "/".join(server)
            )
            self._added[server] = held
            self._begin((library, "fetch"), partial(self._fetch, library))
        for library in [held.pop(site) for site in list(held) if site not in wanted]:
            await self._discard(library)
        return list(held.values())

    async def erase_sites(self, server: Server) -> None:
        for library in self._added.pop(server, {}).values():
            await self._discard(library)
        await remove_copy(copies_of(self._settings.data_dir, "/".join(server)))

    async def rebuild(self, server: Server) -> None:
        """Take what has been erased out of the server's index now.

        What is left keeps its vectors.
        """
        if server in self._servers:
            await self._server_index(server)

    def folders_for(self, destination: Destination) -> list[Library]:
        added = self._added.get(destination.space.home, {}).values()
        return [each for each in (*self._folders, *added) if may_see(destination, each.audience)]

    async def has_any(self, destination: Destination) -> bool:
        """Whether there might be a source, which is known without a search."""
        server = destination.space.home
        await self.sites_of(server)
        return bool(
            self.folders_for(destination)
            or await self._answers.of(server)
            or await self._uploads.of(server)
        )

    async def find(
        self,
        queries: Sequence[Query],
        destination: Destination,
        reason: Reason = Reason.MENTION,
        barred: Collection[str] = (),
        encoder: "LineEncoder | None" = None,
    ) -> "Finding | None":
        """Servers take turns. Raises `WithheldError` if the search is shed.

        `barred` are digests of sections. `encoder` is the listener's, for other languages.
        """
        if not queries or not (views := await self._views(destination)):
            return None
        if barred:
            views = [(index, partial(_is_open, admits, barred)) for index, admits in views]
        async with self._queue.take(destination.space.home, reason):
            return await _run(self._searching, lambda: self._finder.find(queries, views, encoder))

    async def evidence_for(self, passage: Passage, destination: Destination) -> list[Evidence]:
        """What stands behind a passage that was found. Nothing, if it may no longer be used there.

        It reads no file and builds no index, so it is quick enough for the last check of a reply.
        """
        origin, server = passage.origin, destination.space.home
        if isinstance(origin, Post):
            for answer in await self._answers.of(server):
                is_it = answer.post == origin and answer.is_source(self._settings.sources.trusted)
                audience = answer.audience(destination.faqs)
                if is_it and may_see(destination, audience) and _holds(answer.passages(), passage):
                    found = Evidence(Kind.SOURCE, passage.text, origin, audience)
                    return [found, *_question_of(answer, audience)]
            return []
        indexes = [(bound.audience, bound.index) for bound in self.folders_for(destination)]
        held, uploads = self._servers.get(server), await self._uploads.of(server)
        if held and held.uploads.get(origin.name) == uploads.get(origin.name):
            indexes.append((ServerMembers(server), held.index))
        return [
            Evidence(Kind.SOURCE, passage.text, origin, audience)
            for audience, index in indexes
            if index and may_see(destination, audience) and _holds(index.passages, passage)
        ][:1]

    async def is_to_the_point(self, queries: Sequence[Query], source: Passage, text: str) -> bool:
        check = partial(self._finder.is_to_the_point, queries, source, text)
        return await _run(self._searching, check)

    @cached_property
    def _finder(self) -> "Finder":
        from core.knowledge.finder import Finder

        sources = self._settings.sources
        return Finder(self._settings.listener.encoder, sources.reranker, sources.checker)

    async def _views(self, destination: Destination) -> list["View"]:
        await self._is_open.wait()
        await self.sites_of(server := destination.space.home)
        libraries = self.folders_for(destination)
        if looks := [self._begin(each, partial(self._update, each)) for each in libraries]:
            is_ready = all(each.index for each in libraries)
            await asyncio.wait(
                looks, timeout=_A_QUESTION_WAITS_SECONDS if is_ready else _FIRST_WAIT_SECONDS
            )
        views: list[View] = [(each.index, lambda passage: True) for each in libraries if each.index]
        if may_see(destination, ServerMembers(server)) and (
            held := await self._server_index(server)
        ):

            def admits(passage: Passage) -> bool:
                answer = held.owners.get(id(passage))
                return not answer or may_see(destination, answer.audience(destination.faqs))

            views.append((held.index, admits))
        return views

    def _begin(self, key: object, work: Callable[[], Awaitable[None]]) -> asyncio.Task[None]:
        """In the background, unless it is running already."""

        async def run() -> None:
            try:
                await work()
            except Exception:
                _log.exception("Could not bring a source up to date.")

        if key not in self._tasks or self._tasks[key].done():
            self._tasks[key] = asyncio.create_task(run())
        return self._tasks[key]

    async def _watch(self) -> None:
        while True:
            await asyncio.sleep(_WATCH_SECONDS)
            for library in (
                *self._folders,
                *(s for own in self._added.values() for s in own.values()),
            ):
                if library.is_due:
                    self._begin((library, "fetch"), partial(self._fetch, library))
                elif not library.copy:
                    self._begin(library, partial(self._update, library))

    async def _fetch(self, library: Library) -> None:
        await library.fetch(self._settings.private_link_hosts)
        await self._update(library)

    async def _discard(self, library: Library) -> None:
        tasks = [
            self._tasks.pop(key) for key in (library, (library, "fetch")) if key in self._tasks
        ]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await remove_copy(library.folder.path)

    async def _update(self, library: Library) -> None:
        async with self._building[library]:
            known = None if library.index else await self._stored_vectors.load(library.folder.path)
            has_new_vectors = await _run(self._indexing, partial(self._look_over, library, known))
        if has_new_vectors and library.index:
            await self._stored_vectors.save(library.folder.path, library.index.vectors)

    def _look_over(self, library: Library, known: "Vectors | None") -> bool:
        """Index the files that have changed. True if there are new vectors to store."""
        if (started := time.monotonic()) < library.next_look:
            return False
        if not library.folder.refresh() and library.is_indexed:
            taken = time.monotonic() - started
            library.next_look = started + (taken / _LOOK_SHARE if taken > 0.05 else 0)
            return False
        passages, known = (
            library.folder.passages,
            library.index.vectors if library.index else known or {},
        )
        if len(passages) > 1000 + len(known):
            _log.warning("Indexing %d passages of %s.", len(passages), library.label)
        library.is_indexed = False  # Should encoding fail, the next look tries again.
        library.index, vectors = self._finder.index(passages, known, library.index)
        library.is_indexed = True
        _log.info("Read %d passages from %s.", len(passages), library.label)
        return vectors.keys() != known.keys()

    async def _server_index(self, server: Server) -> _ServerIndex | None:
        async with self._building[server]:
            while True:
                answers, uploads = await self._answers.of(server), await self._uploads.of(server)
                held, trusted = self._servers.get(server), self._settings.sources.trusted
                if held and held.answers is answers and held.uploads is uploads:
                    return held
                if not (usable := [a for a in answers if a.is_source(trusted)]) and not uploads:
                    self._servers.pop(server, None)
                    return None
                known = held.index.vectors if held else {}
                built = await _run(self._indexing, partial(self._index, usable, uploads, known))
                # If something was erased meanwhile, the next round replaces this.
                self._servers[server] = _ServerIndex(answers, uploads, *built)

    def _index(
        self, answers: Sequence[Answer], uploads: Uploads, known: "Vectors"
    ) -> tuple["SearchIndex", dict[int, Answer]]:
        posted = [(p, answer) for answer in answers for p in cleaned(answer.passages())]
        passages = [passage for passage, _ in posted]
        for name, sections in uploads.items():
            passages += cleaned(passages_of(sections, Document(name)))
        return self._finder.index(passages, known)[0], {id(p): answer for p, answer in posted}


async def _run(threads: Executor, work: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(threads, work)


def _holds(passages: Sequence[Passage], answer: Passage) -> bool:
    """Whether the section that an answer was cut from is there as it was."""
    return any(
        p.heading == answer.heading and p.section_key == answer.section_key for p in passages
    )


def _is_open(admits: Callable[[Passage], bool], barred: Collection[str], passage: Passage) -> bool:
    return admits(passage) and digest_of(passage) not in barred


def _question_of(answer: Answer, audience: Audience) -> list[Evidence]:
    """The question that an answer from chat is filed under is another member's words."""
    if not answer.question_id:
        return []
    asked = Post(
        answer.post.space, answer.question_id, Person(answer.asker_id, ""), answer.post.time
    )
    return [Evidence(Kind.QUESTION, answer.question, asked, audience)]
