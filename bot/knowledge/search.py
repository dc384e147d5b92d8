"""Searching everything that the bot may answer from, away from the event loop.

Each folder has an index, and so has each server, for its uploads and its knowledge from chat.
Indexing has threads of its own, so only those who need an index wait for it.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from cachetools import LRUCache

from bot.concurrency import KeyedLocks
from bot.settings import Settings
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
from core.knowledge.prompt_injection import without_injections
from core.knowledge.questions import Query
from core.passages import Passage, passages_of
from core.policy.decisions import Reason
from storage.answers import AnswerRepository
from storage.documents.folder import DocumentFolder
from storage.documents.stored import UploadRepository, Uploads, VectorRepository

if TYPE_CHECKING:
    from core.knowledge.finder import Finder, Finding, Vectors, View
    from core.knowledge.search_index import SearchIndex

_log = logging.getLogger(__name__)

T = TypeVar("T")

_LOOK_SHARE = 0.02
"""A folder is looked over before each search, or less often if that takes more of the time."""
_INDEXES_BUILT_AT_ONCE = 8


@dataclass(eq=False)
class BoundFolder:
    audience: Audience
    folder: DocumentFolder
    index: "SearchIndex | None" = None
    vectors: "Vectors" = field(default_factory=dict)
    next_look: float = 0.0
    is_indexed: bool = False
    """False from a change of its files until the index holds it."""


@dataclass(frozen=True)
class _ServerIndex:
    answers: Sequence[Answer]
    uploads: Uploads
    index: "SearchIndex"
    vectors: "Vectors"
    owners: dict[int, Answer]
    """By the identity of each passage from chat."""


class SourceSearch:
    def __init__(
        self,
        settings: Settings,
        answers: AnswerRepository,
        uploads: UploadRepository,
        vectors: VectorRepository,
    ) -> None:
        self._settings, self._answers, self._uploads = settings, answers, uploads
        self._stored_vectors = vectors
        self._folders = [
            BoundFolder(docs.audience, DocumentFolder(docs.folder, docs.url, docs.url_ending))
            for docs in settings.docs
        ]
        self._servers: LRUCache[Server, _ServerIndex] = LRUCache(200)
        self._queue, self._building = FairQueue(2), KeyedLocks()
        self._searching = ThreadPoolExecutor(1, thread_name_prefix="Search")
        self._indexing = ThreadPoolExecutor(_INDEXES_BUILT_AT_ONCE, thread_name_prefix="Index")

    async def open(self) -> None:
        """Read the folders, and fail now if a model cannot be had."""
        await self._stored_vectors.keep_only([bound.folder.path for bound in self._folders])
        for bound in self._folders:
            self._finder.load()
            bound.vectors = await self._stored_vectors.load(bound.folder.path)
            if not (await self._folder_index(bound)).passages:
                _log.warning("%s holds no documents that can be read.", bound.folder.path)

    def close(self) -> None:
        for threads in (self._searching, self._indexing):
            threads.shutdown(wait=False, cancel_futures=True)

    async def rebuild(self, server: Server) -> None:
        """Take what has been erased out of the server's index now.

        What is left keeps its vectors.
        """
        if server in self._servers:
            await self._server_index(server)

    def folders_for(self, destination: Destination) -> list[BoundFolder]:
        return [bound for bound in self._folders if may_see(destination, bound.audience)]

    async def has_any(self, destination: Destination) -> bool:
        """Whether there might be a source, which is known without a search."""
        server = destination.space.home
        return bool(
            self.folders_for(destination)
            or await self._answers.of(server)
            or await self._uploads.of(server)
        )

    async def find(
        self, queries: Sequence[Query], destination: Destination, reason: Reason = Reason.MENTION
    ) -> "Finding | None":
        """Servers take turns. Raises `WithheldError` if the search is shed."""
        if not queries or not (views := await self._views(destination)):
            return None
        async with self._queue.take(destination.space.home, reason):
            return await _run(self._searching, lambda: self._finder.find(queries, views))

    async def evidence_for(self, passage: Passage, destination: Destination) -> list[Evidence]:
        """What stands behind a passage that was found. Nothing, if it may no longer be used there.

        It reads no file and builds no index, so it is quick enough for the last check of a reply.
        """
        origin, server = passage.origin, destination.space.home
        if isinstance(origin, Post):
            for answer in await self._answers.of(server):
                is_it = answer.post == origin and answer.is_source(self._settings.sources.trusted)
                audience = answer.audience(destination.faqs)
                if (
                    is_it
                    and may_see(destination, audience)
                    and passage in _cleaned(answer.passages())
                ):
                    found = Evidence(Kind.SOURCE, passage.text, origin, audience)
                    return [found, *_question_of(answer, audience)]
            return []
        indexes = [(bound.audience, bound.index) for bound in self._folders]
        held, uploads = self._servers.get(server), await self._uploads.of(server)
        if held and held.uploads.get(origin.name) == uploads.get(origin.name):
            indexes.append((ServerMembers(server), held.index))
        return [
            Evidence(Kind.SOURCE, passage.text, origin, audience)
            for audience, index in indexes
            if index and may_see(destination, audience) and passage in index.passages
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
        indexes = [await self._folder_index(bound) for bound in self.folders_for(destination)]
        views: list[View] = [(index, lambda passage: True) for index in indexes]
        server = destination.space.home
        if may_see(destination, ServerMembers(server)) and (
            held := await self._server_index(server)
        ):

            def admits(passage: Passage) -> bool:
                answer = held.owners.get(id(passage))
                return not answer or may_see(destination, answer.audience(destination.faqs))

            views.append((held.index, admits))
        return views

    async def _folder_index(self, bound: BoundFolder) -> "SearchIndex":
        async with self._building[bound]:
            if await _run(self._indexing, partial(self._look_over, bound)):
                await self._stored_vectors.save(bound.folder.path, bound.vectors)
        assert bound.index
        return bound.index

    def _look_over(self, bound: BoundFolder) -> bool:
        """Index the folder again if it has changed. True if there are new vectors to store."""
        if (started := time.monotonic()) < bound.next_look:
            return False
        if not bound.folder.refresh() and bound.is_indexed:
            taken = time.monotonic() - started
            bound.next_look = started + (taken / _LOOK_SHARE if taken > 0.05 else 0)
            return False
        passages, known = _cleaned(bound.folder.passages), bound.vectors
        if len(passages) > 1000 + len(known):
            _log.warning("Indexing %d passages of %s.", len(passages), bound.folder.path)
        bound.is_indexed = False  # Should encoding fail, the next look tries again.
        bound.index, bound.vectors = self._finder.index(passages, known)
        bound.is_indexed = True
        _log.info("Read %d passages from %s.", len(passages), bound.folder.path)
        return bound.vectors.keys() != known.keys()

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
                known = held.vectors if held else {}
                built = await _run(self._indexing, partial(self._index, usable, uploads, known))
                # If something was erased meanwhile, the next round replaces this.
                self._servers[server] = _ServerIndex(answers, uploads, *built)

    def _index(
        self, answers: Sequence[Answer], uploads: Uploads, known: "Vectors"
    ) -> tuple["SearchIndex", "Vectors", dict[int, Answer]]:
        posted = [(p, answer) for answer in answers for p in _cleaned(answer.passages())]
        passages = [passage for passage, _ in posted]
        for name, sections in uploads.items():
            passages += _cleaned(passages_of(sections, Document(name)))
        return *self._finder.index(passages, known), {id(p): answer for p, answer in posted}


async def _run(threads: Executor, work: Callable[[], T]) -> T:
    return await asyncio.get_running_loop().run_in_executor(threads, work)


def _cleaned(passages: Sequence[Passage]) -> list[Passage]:
    return [passage for passage in map(without_injections, passages) if passage.text]


def _question_of(answer: Answer, audience: Audience) -> list[Evidence]:
    """The question that an answer from chat is filed under is another member's words."""
    if not answer.question_id:
        return []
    asked = Post(
        answer.post.space, answer.question_id, Person(answer.asker_id, ""), answer.post.time
    )
    return [Evidence(Kind.QUESTION, answer.question, asked, audience)]
