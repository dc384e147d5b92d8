"""Telling kinds of request apart, away from the event loop."""

import asyncio
import logging
from collections.abc import Collection
from typing import TYPE_CHECKING

from bot.workers.listener import ListenerWorker
from core.answering.request_kinds import Asked, RequestReader

if TYPE_CHECKING:
    from core.listening.line_encoder import LineEncoder

_log = logging.getLogger(__name__)


class RequestReading:
    """Without the listener, every request counts as an ordinary one."""

    def __init__(self, listener: ListenerWorker) -> None:
        self._listener = listener
        self._reader: RequestReader | None = None

    @property
    def asking_words(self) -> Collection[str]:
        return self._reader.asking_words if self._reader else ()

    def subject_of_recap(self, text: str) -> str:
        return self._reader.subject_of_recap(text) if self._reader else ""

    async def read(self, text: str) -> tuple[Asked, Asked | None]:
        """If the message holds a question and an action, the second is the action."""
        try:
            if encoder := await self._listener.encoder():
                return await asyncio.to_thread(self._read, text, encoder)
        except Exception:
            _log.exception("The kind of a request could not be told.")
        return Asked(text), None

    def _read(self, text: str, encoder: "LineEncoder") -> tuple[Asked, Asked | None]:
        reader = self._reader = self._reader or _reader_for(encoder)
        return reader.with_its_action(text)


def _reader_for(encoder: "LineEncoder") -> RequestReader:
    """An operator's own listener has vectors that the reader was not fitted to."""
    from core.listening.listener import Listener

    reader = RequestReader(encoder)
    is_fitted = reader.encoder_identity == encoder.identity
    return reader if is_fitted else RequestReader(Listener.load().encoder)
