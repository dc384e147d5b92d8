"""The repositories of one open database."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from core.conversation.events import Server
from storage.answers import AnswerRepository
from storage.audit import AuditRepository
from storage.contexts import ContextStore
from storage.database import Database
from storage.decisions import DecisionRepository
from storage.documents.stored import UploadRepository
from storage.erasure import Erasure
from storage.errors import UnavailableError
from storage.evidence import EvidenceRepository
from storage.given_answers import GivenAnswerRepository
from storage.logins import LoginRepository
from storage.members import MemberRepository
from storage.messages import MessageRepository
from storage.notes import NoteRepository
from storage.open_questions import OpenQuestionRepository
from storage.posts import PostRepository
from storage.presence import PresenceRepository
from storage.quotations import QuotationRepository
from storage.records import RecordRepository
from storage.replies import ReplyRepository
from storage.reviews import ReviewRepository
from storage.spending import SpendingRepository
from storage.unfinished import UnfinishedRepository

_LONGEST_WAIT_SECONDS = 2


class Store:
    def __init__(self, database: Database, context_messages: int, context_spaces: int) -> None:
        self._database = database
        self.is_shared = database.is_shared
        """Whether other processes may be using the database."""
        self.ownership = database.ownership
        self.messages = MessageRepository(database)
        self.contexts = ContextStore(self.messages, context_messages, context_spaces)
        self.records = RecordRepository(database)
        self.notes = NoteRepository(database)
        self.decisions = DecisionRepository(database)
        self.replies = ReplyRepository(database)
        self.evidence = EvidenceRepository(database)
        self.posts = PostRepository(database)
        self.quotations = QuotationRepository(database)
        self.answers = AnswerRepository(database)
        self.given_answers = GivenAnswerRepository(database)
        self.uploads = UploadRepository(database)
        self.open_questions = OpenQuestionRepository(database)
        self.reviews = ReviewRepository(database)
        self.members = MemberRepository(database)
        self.audit = AuditRepository(database)
        self.erasure = Erasure(database)
        self.presence = PresenceRepository(database)
        self.unfinished = UnfinishedRepository(database)
        self.spending = SpendingRepository(database)
        self.logins = LoginRepository(database)

    @asynccontextmanager
    async def between_transactions(self) -> AsyncIterator[None]:
        """For cancelling tasks. One that is cancelled within a statement costs the connection."""
        async with AsyncExitStack() as stack:
            with suppress(UnavailableError, TimeoutError):
                async with asyncio.timeout(_LONGEST_WAIT_SECONDS):
                    await stack.enter_async_context(self._database.begin())
            yield

    def evict(self, server: Server) -> None:
        """Drop all that is cached of the server, since its rows may have changed."""
        for cache in (self.contexts, self.answers, self.uploads, self.open_questions, self.members):
            cache.evict(server)
