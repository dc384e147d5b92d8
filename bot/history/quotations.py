"""Deleting the bot's posts from the platform, once a message that they quote has been erased."""

import asyncio
import logging
from collections.abc import Sequence

from bot.errors import DeliveryError
from bot.outlet import Outlet
from core.clock import Clock
from core.conversation.events import Server, Space
from core.evidence import Post
from storage.errors import UnavailableError
from storage.posts import OwnPost
from storage.store import Store

_log = logging.getLogger(__name__)

_PATIENCE_SECONDS = 2.0
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 5.0, 3600.0


class Quotations:
    """What is to be deleted is marked in the database, so it outlasts a failure or a restart."""

    def __init__(self, store: Store, outlet: Outlet, clock: Clock) -> None:
        self._store, self._outlet, self._clock = store, outlet, clock
        self._runs: dict[Server, asyncio.Task[None]] = {}

    async def note(self, space: Space, post_id: str, quoted: Sequence[Post]) -> None:
        theirs = [post for post in quoted if post.author != self._outlet.me]
        if not await self._store.quotations.add(space, post_id, theirs, self._clock.now()):
            await self.delete_withdrawn(space.home)

    async def delete_withdrawn(self, server: Server) -> None:
        """It waits a moment, and whatever is left goes on in the background."""
        if not await self._store.quotations.withdrawn(server):
            return
        if (run := self._runs.get(server)) is None or run.done():
            run = self._runs[server] = asyncio.create_task(self._run(server))
        await asyncio.wait([run], timeout=_PATIENCE_SECONDS)

    async def close(self) -> None:
        for run in self._runs.values():
            run.cancel()
        await asyncio.gather(*self._runs.values(), return_exceptions=True)

    async def _run(self, server: Server) -> None:
        pause = _FIRST_PAUSE_SECONDS
        while True:
            try:
                if not (posts := await self._store.quotations.withdrawn(server)):
                    return
                if all([await self._delete(*post) for post in posts]):
                    continue
            except UnavailableError:
                pass
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)

    async def _delete(self, space: Space, post_id: str) -> bool:
        try:
            await self._outlet.retract(space, post_id)
        except DeliveryError as error:
            _log.warning("A quotation of an erased message is tried again later. %s", error)
            return False
        await self._store.quotations.remove(space, post_id)
        await self._store.posts.remove(OwnPost(space, post_id, ""))
        return True
