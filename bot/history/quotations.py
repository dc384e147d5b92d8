"""Deleting the bot's posts from the platform, once a message that they quote has been erased."""

import asyncio
import logging
import time
from contextlib import suppress

from bot.errors import DeliveryError
from bot.outlet import Outlet, Reply
from core.clock import Clock
from core.conversation.events import Server, Space
from storage.errors import UnavailableError
from storage.posts import OwnPost
from storage.store import Store

_log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 2.0
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 30.0, 3600.0


class Quotations:
    """What is to be deleted is marked in the database, so it outlasts a failure or a restart."""

    def __init__(self, store: Store, outlet: Outlet, clock: Clock) -> None:
        self._store, self._outlet, self._clock = store, outlet, clock
        self._runs: dict[Server, asyncio.Task[None]] = {}
        self._refused: dict[tuple[Space, str], tuple[float, float]] = {}
        """For each post that the platform would not delete: the next try, and the last pause."""
        self._retries: dict[Server, asyncio.Task[None]] = {}

    async def note(self, space: Space, post_id: str, reply: Reply) -> None:
        theirs = [post for post in reply.quoted if post.author != self._outlet.me]
        if not await self._store.quotations.add(
            space, post_id, theirs, reply.to.time, self._clock.now()
        ):
            await self.delete_withdrawn(space.home)

    async def delete_withdrawn(self, server: Server, seconds: float = _PATIENCE_SECONDS) -> None:
        """It waits a moment, and whatever is left goes on in the background."""
        if not await self._due(server):
            return
        if (run := self._runs.get(server)) is None or run.done():
            run = self._runs[server] = asyncio.create_task(self._run(server))
            await asyncio.wait([run], timeout=seconds)

    async def close(self) -> None:
        for run in (runs := [*self._runs.values(), *self._retries.values()]):
            run.cancel()
        await asyncio.gather(*runs, return_exceptions=True)

    async def _due(self, server: Server) -> list[tuple[Space, str]]:
        posts = await self._store.quotations.withdrawn(server)
        return [post for post in posts if self._refused.get(post, (0, 0))[0] <= time.monotonic()]

    async def _run(self, server: Server) -> None:
        is_done = False
        with suppress(UnavailableError):
            while posts := await self._due(server):
                for post in posts:
                    _, pause = self._refused.pop(post, (0, _FIRST_PAUSE_SECONDS / 2))
                    if not await self._delete(*post):
                        pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
                        self._refused[post] = time.monotonic() + pause, pause
            is_done = not await self._store.quotations.withdrawn(server)
        if not is_done and server not in self._retries:
            self._retries[server] = asyncio.create_task(self._retry(server))

    async def _retry(self, server: Server) -> None:
        await asyncio.sleep(_FIRST_PAUSE_SECONDS)
        del self._retries[server]
        if self._runs[server].done():
            self._runs[server] = asyncio.create_task(self._run(server))

    async def _delete(self, space: Space, post_id: str) -> bool:
        try:
            await self._outlet.retract(space, post_id)
        except DeliveryError as error:
            _log.warning("A quotation of an erased message is tried again later. %s", error)
            return False
        await self._store.quotations.remove(space, post_id)
        await self._store.posts.remove(OwnPost(space, post_id, ""))
        return True
