"""Loading a large model behind a room that is open already."""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import TypeVar

from core.generators.base import Abilities, Written
from core.prompts.request import Request

T = TypeVar("T")

_THREAD = "Loading"


class StillLoading:
    """It stands in for a generator meanwhile. Sources and the past are quoted as usual."""

    abilities = Abilities(leaves_host=False)

    def generate(self, requests: Sequence[Request]) -> list[Written]:
        text = "My language model is still loading. Until it is ready, I can only quote."
        return [Written(text, turns_read=())] * len(requests)


async def in_background(load: Callable[[], T]) -> T:
    """On a thread that does not keep the process alive, since a download cannot be stopped."""
    result: Future[T] = Future()
    result.set_running_or_notify_cancel()

    def run() -> None:
        try:
            result.set_result(load())
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=run, name=_THREAD, daemon=True).start()
    return await asyncio.wrap_future(result)


def is_loading() -> bool:
    return any(thread.name == _THREAD for thread in threading.enumerate())
