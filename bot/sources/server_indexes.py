"""Each server's own index: its uploads, and its knowledge from chat."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from cachetools import LRUCache

from bot.concurrency import KeyedLocks
from bot.settings import Settings
from bot.sources.indexer import Indexer
from core.conversation.events import Server
from core.evidence import Destination, Document, may_see
from core.passages import Passage, passages_of
from core.sources.answers import Answer
from storage.answers import AnswerRepository
from storage.documents.stored import UploadRepository, Uploads

if TYPE_CHECKING:
    from core.search.document_index import SearchIndex, Vectors


@dataclass(frozen=True)
class ServerIndex:
    answers: Sequence[Answer]
    uploads: Uploads
    index: "SearchIndex"
    owners: dict[int, Answer]
    """By the identity of each passage from chat."""

    def admits(self, destination: Destination, passage: Passage) -> bool:
        answer = self.owners.get(id(passage))
        return not answer or may_see(destination, answer.audience(destination.faqs))


class ServerIndexes:
    def __init__(
        self,
        settings: Settings,
        answers: AnswerRepository,
        uploads: UploadRepository,
        indexer: Indexer,
    ) -> None:
        self._settings, self._answers, self._uploads = settings, answers, uploads
        self._indexer, self._building = indexer, KeyedLocks()
        self.held: LRUCache[Server, ServerIndex] = LRUCache(200)
        """As they were last built."""

    async def up_to_date(self, server: Server) -> ServerIndex | None:
        async with self._building[server]:
            while True:
                answers, uploads = await self._answers.of(server), await self._uploads.of(server)
                held, trusted = self.held.get(server), self._settings.sources.trusted
                if held and held.answers is answers and held.uploads is uploads:
                    return held
                if not (usable := [a for a in answers if a.is_source(trusted)]) and not uploads:
                    self.held.pop(server, None)
                    return None
                known = held.index.vectors if held else {}
                built = await self._indexer.run(partial(self._index, usable, uploads, known))
                # If something was erased meanwhile, the next round replaces this.
                self.held[server] = ServerIndex(answers, uploads, *built)

    def _index(
        self, answers: Sequence[Answer], uploads: Uploads, known: "Vectors"
    ) -> tuple["SearchIndex", dict[int, Answer]]:
        posted = [(p, answer) for answer in answers for p in answer.passages()]
        passages = [passage for passage, _ in posted]
        for name, sections in uploads.items():
            passages += passages_of(sections, Document(name))
        return self._indexer.search.index(passages, known)[0], {
            id(p): answer for p, answer in posted
        }
