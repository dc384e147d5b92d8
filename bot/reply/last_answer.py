"""The answer that a request follows, so that "source?", "shorter" and "that's wrong" work."""

from collections.abc import Sequence
from dataclasses import dataclass

from bot.concurrency import KeyedLocks
from bot.intake.conversations import Conversations
from bot.reply.usable import UsableEvidence
from bot.sources.feedback import Feedback
from bot.sources.search import SourceSearch
from core.conversation.events import Space
from core.evidence import Destination
from core.policy.agenda import Intent
from core.search.message_records import StoredMessage, record_of
from core.search.results import AnyResult, Result
from core.text.phrases import Phrase
from storage.members import MemberRepository


@dataclass(frozen=True)
class LastAnswer:
    id: str
    cited: Sequence[AnyResult]
    """As far as it may still be shown there."""
    showed_results: bool


@dataclass(frozen=True, kw_only=True)
class LastAnswers:
    channel_locks: KeyedLocks
    conversations: Conversations
    members: MemberRepository
    feedback: Feedback
    sources: SourceSearch
    usable: UsableEvidence

    async def before(self, intent: Intent, here: Destination) -> LastAnswer | None:
        if intent.reason.is_unprompted:
            return None
        async with self.channel_locks[intent.space.parent]:
            earlier = (await self.conversations.context(intent.space)).messages
        if not (post_id := self.feedback.answer_meant_by(intent.message, earlier)):
            return None
        if not (given := await self.feedback.given_in(intent.space, post_id)):
            return None
        sections = await self.sources.sections_by_digest(given.sections, here)
        cited: list[AnyResult] = [Result(section, {}) for section in sections]
        for channel, message_id in given.messages:
            message = await self.conversations.stored(Space(*here.space.home, channel), message_id)
            if message and await self.members.may_keep(message):
                cited.append(Result(StoredMessage(message, record_of(message)), {}))
        text = next(message.text for message in earlier if message.id == post_id)
        cited, _ = await self.usable.among(cited, here)
        return LastAnswer(post_id, cited, Phrase.CLOSEST.opens(text))
