"""Showing a reply sentence by sentence, while the generator writes it.

Each piece passes the guard and the check of evidence, as a whole reply does. The claim is marked
before the first piece, so that after a crash the unfinished reply is found and removed.
"""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from dataclasses import replace
from typing import Any

from bot.errors import DeliveryError
from bot.outlet import Reply, Stream
from bot.reply.claims import Claims
from bot.reply.drafts import Draft
from bot.reply.post import Poster
from bot.reply.verify import Verifier
from bot.workers.fair_queue import WithheldError
from core.evidence import Destination
from core.generators.base import Written
from core.policy.agenda import Intent
from core.policy.decisions import Outcome
from core.prompts.request import Progress, Request
from storage.replies import ReplyState

_log = logging.getLogger(__name__)

_GRACE_SECONDS = 0.025
"""A reply that ends within this time of a piece is posted whole, which saves a call."""


class Streamer:
    def __init__(
        self, intent: Intent, may_stream: bool, verifier: Verifier, claims: Claims, poster: Poster
    ) -> None:
        self.stream: Stream | None = None
        """Set once a piece has been sent."""
        self._intent, self._may_stream = intent, may_stream
        self._verifier, self._claims, self._poster = verifier, claims, poster

    async def follow(
        self,
        write: Callable[[Request], Coroutine[Any, Any, Written]],
        request: Request,
        here: Destination,
        piece_of: Callable[[str], Draft | None],
    ) -> Written:
        """`piece_of` gives what may be shown of the text so far. It runs on a thread."""
        if (stream := self._stream()) is None:
            return await write(replace(request, progress=Progress()))
        loop, grown, so_far, shown = asyncio.get_running_loop(), asyncio.Event(), "", ""

        def on_text(text: str) -> None:
            nonlocal so_far
            so_far = text
            if not grown.is_set():
                loop.call_soon_threadsafe(grown.set)

        writing = asyncio.create_task(write(replace(request, progress=Progress(on_text))))
        writing.add_done_callback(lambda _: grown.set())
        try:
            while self._may_stream and await grown.wait() and not writing.done():
                grown.clear()
                piece = await asyncio.to_thread(piece_of, so_far)
                if piece and piece.text != shown:
                    await asyncio.wait([writing], timeout=_GRACE_SECONDS)
                    if not writing.done():
                        shown = piece.text or ""
                        await self._show(stream, here, piece)
                        await asyncio.wait([writing], timeout=stream.seconds_between)
                if writing.done():
                    break
            return await writing
        finally:
            writing.cancel()
            await asyncio.gather(writing, return_exceptions=True)

    async def show_meanwhile(self, here: Destination, draft: Draft) -> None:
        """The reply will take its place."""
        if stream := self._stream():
            await self._show(stream, here, draft)

    async def take_back(self) -> None:
        if stream := self.stream:
            self.stream = None
            await self._poster.take_back(stream.parts)

    def _stream(self) -> Stream | None:
        reply = Reply(self._intent.message, self._intent.reason, "")
        return self.stream or self._poster.outlet.stream(reply) if self._may_stream else None

    async def _show(self, stream: Stream, here: Destination, piece: Draft) -> None:
        intent = self._intent
        if not (self.stream or await self._claims.begin_sending(intent, ReplyState.STREAMING)):
            raise WithheldError(Outcome.WITHDRAWN)
        await self._verifier.verify(intent, here, piece, is_last=False)
        self.stream = stream
        try:
            await self._poster.show(intent, stream, piece.text or "")
        except DeliveryError as error:  # The whole reply has one more try.
            _log.warning("%s", error)
            self._may_stream = False
