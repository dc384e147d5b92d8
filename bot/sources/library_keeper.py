"""Keeping each library fetched and indexed, in the background."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING

from bot.concurrency import KeyedLocks
from bot.rules import Rulebook
from bot.settings import Settings
from bot.settings.layers import SERVER
from bot.settings.sources import DocsSettings
from bot.sources.indexer import Indexer
from bot.sources.libraries import Library, copies_of, remove_copy
from core.conversation.events import Server
from core.evidence import Destination, ServerMembers, may_see
from storage.documents.stored import VectorRepository

if TYPE_CHECKING:
    from core.search.document_index import Vectors

_log = logging.getLogger(__name__)

_LOOK_SHARE = 0.02
"""A folder is looked over before each search, or less often if that takes more of the time."""
_FIRST_WAIT_SECONDS = 30
_WATCH_SECONDS, _A_QUESTION_WAITS_SECONDS = 5, 1.0
"""A change that takes longer to index is answered from the old text until it is in."""


class LibraryKeeper:
    def __init__(
        self, settings: Settings, vectors: VectorRepository, rulebook: Rulebook, indexer: Indexer
    ) -> None:
        self._settings, self._stored_vectors = settings, vectors
        self._rulebook, self._indexer = rulebook, indexer
        self.configured = [
            Library.of(docs, docs.audience, settings.data_dir) for docs in settings.docs
        ]
        self._added: dict[Server, dict[str, Library]] = {}
        """The sites that admins have added, by address."""
        self._building = KeyedLocks()
        self._tasks: dict[object, asyncio.Task[None]] = {}

    async def open(self) -> None:
        added = (self._settings.data_dir / "copies").glob("*/*")
        await self._stored_vectors.keep_only(
            [*(each.folder.path for each in self.configured), *added]
        )
        for library in self.configured:
            await self._update(library)
            if library.is_due and not library.folder.passages:
                await self._fetch(library)
            if not library.folder.passages:
                _log.warning("There are no documents that can be read in %s.", library.label)
        self._begin("watch", self._watch)

    def close(self) -> None:
        for task in self._tasks.values():
            task.cancel()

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

    def shared_with(self, destination: Destination) -> list[Library]:
        added = self._added.get(destination.space.home, {}).values()
        return [each for each in (*self.configured, *added) if may_see(destination, each.audience)]

    async def look_over(self, libraries: Sequence[Library]) -> None:
        """Before a search. It waits only so long, and the indexing then goes on without it."""
        if looks := [self._begin(each, partial(self._update, each)) for each in libraries]:
            is_ready = all(each.index for each in libraries)
            await asyncio.wait(
                looks, timeout=_A_QUESTION_WAITS_SECONDS if is_ready else _FIRST_WAIT_SECONDS
            )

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
                *self.configured,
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
            has_new_vectors = await self._indexer.run(partial(self._index_changes, library, known))
        if has_new_vectors and library.index:
            await self._stored_vectors.save(library.folder.path, library.index.vectors)

    def _index_changes(self, library: Library, known: "Vectors | None") -> bool:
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
        library.index, vectors = self._indexer.search.index(passages, known, library.index)
        library.is_indexed = True
        _log.info("Read %d passages from %s.", len(passages), library.label)
        return vectors.keys() != known.keys()
