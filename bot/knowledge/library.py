"""Everything that the bot may answer from, and the search in it, away from the event loop."""

import asyncio
import logging
import time
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from bot.runtime.turns import Turns
from bot.settings import Settings
from bot.settings.sources import DocsSettings
from core.conversation.events import Server, Space, Visibility
from core.knowledge.answers import Answer
from core.knowledge.passages import Document, Passage, Post, passages_of
from core.knowledge.planted import without_planted
from core.knowledge.questions import Query
from core.listening.reading import VECTOR_SIZE
from core.recent import Recent
from storage.answers import AnswerRepository
from storage.database import Database
from storage.documents.folder import DocumentFolder
from storage.documents.stored import UploadRepository, Uploads, VectorRepository

if TYPE_CHECKING:
    from core.knowledge.finder import Finder, Finding, Vectors, View
    from core.knowledge.shelf import Shelf

_log = logging.getLogger(__name__)

T = TypeVar("T")

_LOOK_SHARE = 0.02
"""A folder is looked over before each search, or less often if that takes more of the time."""


@dataclass(frozen=True)
class Audience:
    """Where an answer would be shown."""

    space: Space
    visibility: Visibility
    channel_name: str
    faqs: Collection[str]
    """The ids of the server's FAQ channels."""


@dataclass
class BoundFolder:
    binding: DocsSettings
    folder: DocumentFolder
    shelf: "Shelf | None" = None
    vectors: "Vectors" = field(default_factory=dict)
    next_look: float = 0.0


@dataclass(frozen=True)
class _ServerShelf:
    answers: Sequence[Answer]
    uploads: Uploads
    shelf: "Shelf"
    vectors: "Vectors"
    owners: dict[int, Answer]
    """By the identity of each passage from chat."""


class Library:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.answers = AnswerRepository(database)
        self.uploads = UploadRepository(database)
        self.turns = Turns(2)
        self._settings = settings
        self._stored_vectors = VectorRepository(database, VECTOR_SIZE)
        self._folders = [
            BoundFolder(docs, DocumentFolder(docs.folder, docs.url, docs.url_ending))
            for docs in settings.docs
        ]
        self._servers: Recent[Server, _ServerShelf] = Recent(200)
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="Library")

    async def open(self) -> None:
        """Read the folders, and fail now if a model cannot be had."""
        await self._stored_vectors.keep_only([bound.folder.path for bound in self._folders])
        for bound in self._folders:
            self._finder.load()
            bound.vectors = await self._stored_vectors.load(bound.folder.path)
            if not (await self._folder_shelf(bound)).passages:
                _log.warning("%s holds no documents that can be read.", bound.folder.path)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def let_go(self, server: Server) -> None:
        """For when rows have been deleted from outside. What is left keeps its vectors."""
        for cache in (self.answers, self.uploads):
            cache.let_go(server)
        if self._servers.get(server):
            await self._server_shelf(server)

    def folders_for(self, audience: Audience) -> list[BoundFolder]:
        place = (audience.space, audience.visibility, audience.channel_name)
        return [bound for bound in self._folders if bound.binding.covers(*place)]

    async def has_any(self, audience: Audience) -> bool:
        """Whether there might be a source, which is known without a search."""
        server = audience.space.home
        return bool(
            self.folders_for(audience)
            or await self.answers.of(server)
            or await self.uploads.of(server)
        )

    async def find(self, queries: Sequence[Query], audience: Audience) -> "Finding | None":
        views = await self._views(audience) if queries else []
        return await self._run(lambda: self._finder.find(queries, views)) if views else None

    async def holds(self, passage: Passage, audience: Audience) -> bool:
        """Whether it is still a source. A message may be edited while a reply is being written."""
        views = await self._views(audience)
        return any(admits(p) for shelf, admits in views for p in shelf.passages if p == passage)

    async def is_to_the_point(self, queries: Sequence[Query], source: Passage, text: str) -> bool:
        return await self._run(lambda: self._finder.is_to_the_point(queries, source, text))

    @cached_property
    def _finder(self) -> "Finder":
        from core.knowledge.finder import Finder

        sources = self._settings.sources
        return Finder(self._settings.listener.encoder, sources.reranker, sources.checker)

    async def _views(self, audience: Audience) -> list["View"]:
        shelves = [await self._folder_shelf(bound) for bound in self.folders_for(audience)]
        views: list[View] = [(shelf, lambda passage: True) for shelf in shelves]
        is_dm = audience.visibility is Visibility.DM
        if not is_dm and (held := await self._server_shelf(audience.space.home)):
            place = (audience.space, audience.visibility, audience.faqs)

            def admits(passage: Passage) -> bool:
                is_post = isinstance(passage.origin, Post)
                return not is_post or held.owners[id(passage)].may_be_shown(*place)

            views.append((held.shelf, admits))
        return views

    async def _folder_shelf(self, bound: BoundFolder) -> "Shelf":
        def look() -> bool:
            if (started := time.monotonic()) < bound.next_look:
                return False
            if not bound.folder.refresh() and bound.shelf:
                taken = time.monotonic() - started
                bound.next_look = started + (taken / _LOOK_SHARE if taken > 0.05 else 0)
                return False
            passages, known = _cleaned(bound.folder.passages), bound.vectors
            if len(passages) > 1000 + len(known):
                _log.warning("Indexing %d passages of %s.", len(passages), bound.folder.path)
            bound.shelf = None  # Should encoding fail, the next look tries again.
            bound.shelf, bound.vectors = self._finder.shelve(passages, known)
            _log.info("Read %d passages from %s.", len(passages), bound.folder.path)
            return bound.vectors.keys() != known.keys()

        def looked() -> tuple[bool, "Shelf | None"]:
            return look(), bound.shelf

        has_new_vectors, shelf = await self._run(looked)
        if has_new_vectors:
            await self._stored_vectors.save(bound.folder.path, bound.vectors)
        assert shelf
        return shelf

    async def _server_shelf(self, server: Server) -> _ServerShelf | None:
        while True:
            answers, uploads = await self.answers.of(server), await self.uploads.of(server)
            held, trusted = self._servers.get(server), self._settings.sources.trusted
            if held and held.answers is answers and held.uploads is uploads:
                return held
            self._servers.drop(server)
            if not (usable := [a for a in answers if a.is_source(trusted)]) and not uploads:
                return None
            built = await self._run(
                partial(self._shelve, usable, uploads, held.vectors if held else {})
            )
            # Kept only if nothing was erased meanwhile.
            if answers is await self.answers.of(server):
                self._servers.put(server, _ServerShelf(answers, uploads, *built))

    def _shelve(
        self, answers: Sequence[Answer], uploads: Uploads, known: "Vectors"
    ) -> tuple["Shelf", "Vectors", dict[int, Answer]]:
        posted = [(p, answer) for answer in answers for p in _cleaned(answer.passages())]
        passages = [passage for passage, _ in posted]
        for name, sections in uploads.items():
            passages += _cleaned(passages_of(sections, Document(name)))
        return *self._finder.shelve(passages, known), {id(p): answer for p, answer in posted}

    async def _run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work)


def _cleaned(passages: Sequence[Passage]) -> list[Passage]:
    return [passage for passage in map(without_planted, passages) if passage.text]
