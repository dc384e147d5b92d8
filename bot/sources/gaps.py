"""Whether the sources hold an answer to questions of the past, whatever the bot did at the time."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from cachetools import LRUCache
from numpy.typing import NDArray

from bot.sources.mirrors import Mirrors
from bot.sources.search import SourceSearch
from bot.workers.fair_queue import WithheldError
from bot.workers.request_reader import RequestReading
from core.answering.source_quotes import label_of
from core.answering.sureness import is_near, is_worth_showing
from core.conversation.addressing import without_address
from core.conversation.events import Message, Server, Space
from core.evidence import Destination, Document
from core.policy.decisions import Reason
from core.questions.subjects import grouped
from core.questions.tracking import Question
from core.search.query import plain_question, query_for
from core.search.results import ranked, sections_in

_log = logging.getLogger(__name__)

_MOST_KEPT = 5000


@dataclass(frozen=True)
class Asked:
    """A question, with the lines that lead up to it or go on with it."""

    message: Message
    text: str

    @classmethod
    def of(cls, message: Message, parts: Sequence[Message] = ()) -> "Asked":
        said = (without_address(part) for part in parts or [message])
        title = message.title if message.id == message.space.thread else ""
        return cls(message, "\n".join(filter(None, (title, *said))))


@dataclass(frozen=True)
class Looked:
    meaning: NDArray[np.float32]
    is_covered: bool
    nearest: str
    """The closest section of a document, if any bears on it."""
    sources: int
    """Which state of the sources this is true of."""


class Searched(NamedTuple):
    question: Question
    asked: Asked
    looked: Looked


def by_subject(found: Sequence[Searched]) -> list[list[Searched]]:
    """Largest first, down to those of one question. Each opens with the one that names it."""
    subjects, rest = grouped([e.asked.text for e in found], [e.looked.meaning for e in found])
    return [[found[place] for place in own] for own in (*subjects, *([one] for one in rest))]


class Gaps:
    def __init__(self, sources: SourceSearch, mirrors: Mirrors, requests: RequestReading) -> None:
        self._sources, self._mirrors, self._requests = sources, mirrors, requests
        self._looked: LRUCache[tuple[Space, int], Looked] = LRUCache(_MOST_KEPT)
        self._runs: dict[Server, asyncio.Task[None]] = {}

    async def close(self) -> None:
        for run in self._runs.values():
            run.cancel()
        await asyncio.gather(*self._runs.values(), return_exceptions=True)

    async def looked_up(
        self, questions: Sequence[tuple[Question, Asked]], seconds: float | None
    ) -> tuple[list[Searched], bool]:
        """Those of one server that have been searched for, and whether all are up to date.

        What takes longer than `seconds` goes on in the background.
        """
        if not questions:
            return [], True
        server = questions[0][0].post.space.home
        is_ours = server not in self._runs or self._runs[server].done()
        if is_ours:
            work = self._look_up([asked for _, asked in questions])
            self._runs[server] = asyncio.create_task(work)
        done, _ = await asyncio.wait([self._runs[server]], timeout=seconds)
        found = [
            Searched(question, asked, looked)
            for question, asked in questions
            if (looked := self._looked.get(_key(asked)))
        ]
        return found, bool(done) and (is_ours or len(found) == len(questions))

    async def _look_up(self, questions: Sequence[Asked]) -> None:
        places: dict[Space, tuple[Destination, int]] = {}
        try:
            for asked in questions:
                if (channel := asked.message.space.parent) not in places:
                    here = await self._mirrors.destination(channel, asked.message.visibility)
                    places[channel] = here, await self._sources.state_at(here)
                here, state = places[channel]
                if not (known := self._looked.get(_key(asked))) or known.sources != state:
                    self._looked[_key(asked)] = await self._look_for(asked, here, state)
        except WithheldError:
            pass  # The bot is busy, and the next look goes on from here.
        except Exception:
            _log.exception("Could not search for what the documents lack.")

    async def _look_for(self, asked: Asked, here: Destination, state: int) -> Looked:
        meaning = await self._sources.meaning_of(plain_question(asked.text))
        if not (found := await self._sources.find(query_for(asked.text), here, Reason.UNANSWERED)):
            return Looked(meaning, False, "", state)
        kind, _ = await self._requests.read(asked.text)
        best = [*filter(is_worth_showing, sections_in(ranked(found, [], kind.signals)))]
        documents = (
            label_of(each.found) for each in best if isinstance(each.found.origin, Document)
        )
        return Looked(meaning, any(map(is_near, best)), next(documents, ""), state)


def _key(asked: Asked) -> tuple[Space, int]:
    return asked.message.space.parent, hash(asked.text)
