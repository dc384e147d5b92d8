"""Searching everything that the bot may answer from, away from the event loop.

Each library has an index, and so has each server, for its uploads and its knowledge from chat.
"""

import asyncio
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import NDArray

from bot.rules import Rulebook
from bot.settings import Settings
from bot.sources.indexer import Indexer
from bot.sources.libraries import Library
from bot.sources.library_keeper import LibraryKeeper
from bot.sources.server_indexes import ServerIndexes
from bot.workers.fair_queue import FairQueue
from bot.workers.rereader import Rereader
from core.conversation.events import Person, Server
from core.evidence import Audience, Destination, Evidence, Kind, Post, ServerMembers, may_see
from core.passages import Passage
from core.policy.decisions import Reason
from core.search.encoders import is_foreign
from core.search.query import Query
from core.search.results import Result
from core.sources.answers import Answer, Standing
from core.sources.verdicts import digest_of, is_same_question, terms_in
from storage.answers import AnswerRepository
from storage.documents.stored import UploadRepository, VectorRepository

if TYPE_CHECKING:
    from core.search.documents import OpenIndex

T = TypeVar("T")


class SourceSearch:
    def __init__(
        self,
        settings: Settings,
        answers: AnswerRepository,
        uploads: UploadRepository,
        vectors: VectorRepository,
        rulebook: Rulebook,
    ) -> None:
        self._settings, self._answers, self._uploads = settings, answers, uploads
        self._indexer = Indexer(settings)
        self.rereader = Rereader(self._indexer.search.encoders)
        """It shares the encoders."""
        self.libraries = LibraryKeeper(settings, vectors, rulebook, self._indexer)
        self._servers = ServerIndexes(settings, answers, uploads, self._indexer)
        self._queue, self._is_open = FairQueue(2), asyncio.Event()
        self._searching = ThreadPoolExecutor(1, thread_name_prefix="Search")

    def load_models(self) -> None:
        """So that it fails at the start if one cannot be had."""
        if self.libraries.configured:
            self._indexer.load()

    async def open(self) -> None:
        """Read the folders. Searches wait until then."""
        await self.libraries.open()
        self._is_open.set()

    def close(self) -> None:
        self.libraries.close()
        self._indexer.close()
        self._searching.shutdown(wait=False, cancel_futures=True)

    async def rebuild(self, server: Server) -> None:
        """Take what has been erased out of the server's index now.

        What is left keeps its vectors.
        """
        if server in self._servers.held:
            await self._servers.up_to_date(server)

    def folders_for(self, destination: Destination) -> list[Library]:
        return self.libraries.shared_with(destination)

    async def has_any(self, destination: Destination) -> bool:
        """Whether there might be a source, which is known without a search."""
        server, trusted = destination.space.home, self._settings.sources.trusted
        await self.libraries.sites_of(server)
        return bool(
            self.folders_for(destination)
            or any(each.is_source(trusted) for each in await self._answers.of(server))
            or await self._uploads.of(server)
        )

    async def find(
        self,
        query: Query,
        destination: Destination,
        reason: Reason = Reason.MENTION,
        barred: Collection[str] = (),
    ) -> list[Result[Passage]]:
        """Servers take turns. Raises `WithheldError` if the search is shed.

        `barred` are digests of sections.
        """
        if not (indexes := await self._indexes(destination)):
            return []
        if barred:
            indexes = [(index, partial(_is_open, admits, barred)) for index, admits in indexes]
        if is_foreign(query.text):  # A download must not hold up the searches of others.
            await asyncio.to_thread(self._indexer.search.encoders.multilingual)
        async with self._queue.take(destination.space.home, reason):
            found = await self._run(lambda: self._indexer.search.search(query, indexes))
        found = [each for each in found if await self._still_holds(each.found, destination)]
        return self._without_twins(found, destination.space.home)

    async def meaning_of(self, text: str) -> NDArray[np.float32]:
        encoders = self._indexer.search.encoders
        (meaning,) = await asyncio.to_thread(lambda: encoders.encode([text], is_foreign(text)))
        return np.asarray(meaning, np.float32)

    async def state_at(self, destination: Destination) -> int:
        """It changes when any source there does."""
        return hash(tuple(index.state for index, _ in await self._indexes(destination)))

    async def sections_by_digest(
        self, digests: Sequence[str], destination: Destination
    ) -> list[Passage]:
        """Those that have not been rewritten since."""
        if not digests or not (indexes := await self._indexes(destination)):
            return []

        def find() -> list[Passage]:
            openings = (
                p for i, admits in indexes for p in i.passages if p.is_opening and admits(p)
            )
            known = {digest_of(passage): passage for passage in openings}
            return [known[digest] for digest in digests if digest in known]

        return await self._run(find)

    async def solved_before(self, question: str, destination: Destination) -> Post | None:
        """Where the same question got an answer that its asker liked, and nobody has approved."""
        terms = terms_in(question)
        for answer in reversed(await self._answers.of(destination.space.home)):
            if (
                answer.standing is Standing.SUGGESTED
                and may_see(destination, answer.audience(()))
                and is_same_question(terms_in(answer.question), terms)
            ):
                return answer.post
        return None

    async def evidence_for(self, passage: Passage, destination: Destination) -> list[Evidence]:
        """What stands behind a passage that was found. Nothing, if it may no longer be used there.

        It reads no file and builds no index, so it is quick enough for the last check of a reply.
        """
        origin, server = passage.origin, destination.space.home
        if isinstance(origin, Post):
            for answer in await self._answers.of(server):
                is_it = answer.post == origin and answer.is_source(self._settings.sources.trusted)
                audience = answer.audience(destination.faqs)
                if is_it and may_see(destination, audience) and _holds(answer.passages(), passage):
                    found = Evidence(Kind.SOURCE, passage.text, origin, audience)
                    return [found, *_question_of(answer, audience)]
            return []
        indexes = [(bound.audience, bound.index) for bound in self.folders_for(destination)]
        held, uploads = self._servers.held.get(server), await self._uploads.of(server)
        if held and held.uploads.get(origin.name) == uploads.get(origin.name):
            indexes.append((ServerMembers(server), held.index))
        return [
            Evidence(Kind.SOURCE, passage.text, origin, audience)
            for audience, index in indexes
            if index and may_see(destination, audience) and _holds(index.passages, passage)
        ][:1]

    def _without_twins(self, found: list[Result[Passage]], server: Server) -> list[Result[Passage]]:
        """A draft that staff approved, and its section, would each make the other look doubtful."""
        held, twins = self._servers.held.get(server), set[int]()
        for copy in found if held else ():
            answer = held and held.owners.get(id(copy.found))
            for each in found if answer and answer.rests_on else ():
                if answer and each.asked == copy.asked and digest_of(each.found) in answer.rests_on:
                    if each.signals["score"] <= copy.signals["score"]:
                        twins.add(id(each))
                    elif each.found.text in answer.text:
                        twins.add(id(copy))
        return [each for each in found if id(each) not in twins]

    async def _still_holds(self, passage: Passage, destination: Destination) -> bool:
        """A draft that staff approved is no truer than the sections that it was made from."""
        held = self._servers.held.get(destination.space.home)
        if not (held and (answer := held.owners.get(id(passage))) and answer.rests_on):
            return True
        return len(await self.sections_by_digest(answer.rests_on, destination)) == len(
            answer.rests_on
        )

    async def _indexes(self, destination: Destination) -> list["OpenIndex"]:
        await self._is_open.wait()
        await self.libraries.sites_of(server := destination.space.home)
        await self.libraries.look_over(libraries := self.folders_for(destination))
        indexes: list[OpenIndex] = [
            (each.index, lambda passage: True) for each in libraries if each.index
        ]
        if may_see(destination, ServerMembers(server)) and (
            held := await self._servers.up_to_date(server)
        ):
            indexes.append((held.index, partial(held.admits, destination)))
        return indexes

    async def _run(self, work: Callable[[], T]) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._searching, work)


def _holds(passages: Sequence[Passage], answer: Passage) -> bool:
    """Whether the section that an answer was cut from is there as it was."""
    return any(
        p.heading == answer.heading and p.section_key == answer.section_key for p in passages
    )


def _is_open(admits: Callable[[Passage], bool], barred: Collection[str], passage: Passage) -> bool:
    return admits(passage) and digest_of(passage) not in barred


def _question_of(answer: Answer, audience: Audience) -> list[Evidence]:
    """The question that an answer from chat is filed under is another member's words."""
    if not answer.question_id:
        return []
    asked = Post(
        answer.post.space, answer.question_id, Person(answer.asker_id, ""), answer.post.time
    )
    return [Evidence(Kind.QUESTION, answer.question, asked, audience)]
