"""Reading the best messages of a search again, with the encoders that documents use."""

import asyncio
import logging
import time
from collections.abc import Sequence

from core.errors import ChimeinError
from core.search.encoders import Encoders
from core.search.message_rereading import MOST_READ_AGAIN, read_again
from core.search.message_results import MessageResult

_log = logging.getLogger(__name__)

_TRY_AGAIN_SECONDS = 600


class Rereader:
    """If the encoder cannot be had, the search goes on without it."""

    def __init__(self, encoders: Encoders) -> None:
        self._encoders, self._next_try = encoders, 0.0

    async def read(
        self,
        text: str,
        results: Sequence[MessageResult],
        is_hurried: bool = False,
        most: int = MOST_READ_AGAIN,
    ) -> list[MessageResult]:
        if results and not is_hurried and time.monotonic() >= self._next_try:
            try:
                return await asyncio.to_thread(read_again, text, results, self._encoders, most)
            except ChimeinError as error:
                _log.warning("Messages are searched less well for now. %s", error)
                self._next_try = time.monotonic() + _TRY_AGAIN_SECONDS
        return read_again(text, results, None)
