"""Taking up one reply that was cut short."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from bot.outlet import MOST_MISSED
from bot.runtime.pipeline import Pipeline
from core.conversation.events import Message, Space
from core.evidence import Post
from core.policy.agenda import Intent
from core.policy.decisions import Outcome, Reason
from storage.replies import ReplyState
from storage.unfinished import Unfinished

CLOCK_SKEW = timedelta(seconds=30)
"""How far out the bot's idea of the platform's time may be, at the very most."""
_LONGEST_PAUSE_IN_BURST = timedelta(seconds=90)
_SETTLED = {
    ReplyState.SENT: Outcome.REPLIED,
    ReplyState.FAILED: Outcome.POST_FAILED,
    ReplyState.SHADOW: Outcome.SHADOW,
}

Found = Mapping[Space, Sequence[Message] | None]
"""What the platform holds now. A space is None, or missing, where it will not say."""


def reaches_back_to(time: datetime, said: Sequence[Message] | None, space: Space) -> bool:
    """Whether what was fetched holds all that has been said there since then."""
    own = [message for message in said or () if message.space == space]
    return said is not None and (len(own) < MOST_MISSED or own[0].time <= time)


class Resumer:
    def __init__(self, pipeline: Pipeline) -> None:
        self._intake, self._outlet = pipeline.intake, pipeline.outlet
        self._replies, self._posts = pipeline.services.store.replies, pipeline.services.store.posts
        self._log, self._poster = pipeline.log, pipeline.poster
        self._quotations = pipeline.services.store.quotations
        self._adopted: set[str] = set()

    def is_owed(self, each: Unfinished) -> bool:
        if each.decision:
            return each.decision.outcome is Outcome.WAITING
        return self._intake.is_call(each.message) is not None

    async def resume(self, each: Unfinished, later: Sequence[Unfinished], found: Found) -> None:
        """`later` are those after it in its channel."""
        if each.decision is None and each.claim is None:
            await self._intake.reconsider(each.message)
            return
        intent, state = self._intent(each, later), each.claim
        if state in (ReplyState.SENDING, ReplyState.STREAMING):
            state = await self._fate_of_post(intent, found)
        if each.claim is ReplyState.STREAMING:
            parts = await self._posts.reply_holding(intent.space, intent.message.id)
            await self._poster.take_back(parts)
            if parts and not await self._posts.reply_holding(intent.space, intent.message.id):
                await self._replies.mark(intent, state := ReplyState.WRITING)
        if state in _SETTLED:
            await self._log.record([intent.decided(_SETTLED[state])])
            return
        if each.claim:
            await self._replies.release(intent)
        # A later message that was stored and never judged may have answered it, or hushed the bot.
        is_unsure = not intent.reason.is_explicit and any(o.decision is None for o in later)
        if is_unsure or intent.reason is Reason.REACTION:  # Its moment has passed.
            await self._log.record([intent.decided(Outcome.SHED)])
        else:
            await self._intake.resume(intent)

    def _intent(self, each: Unfinished, later: Sequence[Unfinished]) -> Intent:
        message, fragments = each.message, [each.message]
        for other in later:
            if (other.message.author, other.message.space) == (message.author, message.space):
                is_apart = other.message.time - fragments[-1].time > _LONGEST_PAUSE_IN_BURST
                came_after = each.claim and other.message.time > each.claimed_at
                if is_apart or came_after or not other.decision or self.is_owed(other):
                    break
                fragments.append(other.message)
        reason = each.decision.reason if each.decision else self._intake.is_call(message)
        assert reason
        scores = each.decision.scores if each.decision else {}
        return Intent(
            message, reason, fragments, each.decided_at, each.decided_at, scores, each.claimed_at
        )

    async def _fate_of_post(self, intent: Intent, found: Found) -> ReplyState | None:
        """None if it surely was not posted. Only the platform's own times are compared."""
        asked = intent.message
        said = found.get(space := self._outlet.reply_space(asked))
        own = (m for m in said or () if (m.author, m.space) == (self._outlet.me, space))
        for post in (m for m in own if m.reply_to in (None, asked.id) and m.time > asked.time):
            known = await self._posts.reply_holding(space, post.id)
            if not known:
                self._adopted.add(post.id)
                await self._posts.add(space, post.id, asked, post.time)
                await self._quotations.add_from_evidence(space, post.id, Post.of(asked))
            # Where posts name no message, one that was just adopted may as well be this one's.
            if post.id in self._adopted or known[0].answers_id == asked.id:
                await self._replies.mark(intent, ReplyState.SENT, post.id)
                return ReplyState.SENT
        if reaches_back_to(asked.time, said, space):
            return None
        await self._replies.mark(intent, ReplyState.FAILED)
        return ReplyState.FAILED
