"""Reading the best messages of a search again, with the encoder that documents are searched by."""

import asyncio
import logging
import time
from collections.abc import Sequence

from core.errors import ChimeinError
from core.search.documents import DocumentSearch
from core.search.message_results import MessageResult, read_again

_log = logging.getLogger(__name__)

_TRY_AGAIN_SECONDS = 600


class Rereader:
    """If the encoder cannot be had, the search goes on without it."""

    def __init__(self, documents: DocumentSearch) -> None:
        self._documents, self._next_try = documents, 0.0

    async def read(self, text: str, results: Sequence[MessageResult]) -> list[MessageResult]:
        if results and time.monotonic() >= self._next_try:
            try:
                return await asyncio.to_thread(
                    lambda: read_again(text, results, self._documents.encoder)
                )
            except ChimeinError as error:
                _log.warning("Messages are searched less well for now. %s", error)
                self._next_try = time.monotonic() + _TRY_AGAIN_SECONDS
        return read_again(text, results, None)
