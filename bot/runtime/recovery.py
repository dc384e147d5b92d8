"""Picking a server up again after a restart, a lost connection, or a fault of the database.

Nothing is answered twice: a reply is claimed in the database before it is sent, and a claim is
taken back only if the platform shows that nothing was posted under it.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta

from bot.runtime.outlet import MOST_MISSED
from bot.runtime.pipeline import Pipeline
from core.conversation.events import Deletion, Edit, Message, Server, Space
from core.policy.budgets import STALE_AFTER
from core.policy.decisions import Outcome
from core.policy.intents import Intent
from core.policy.rules import Mode
from storage.replies import ReplyState
from storage.unfinished import Unfinished

_FURTHEST_BACK = timedelta(days=1)
_LONGEST_PLAN = timedelta(days=1, hours=1)
_CLOCK_SKEW = timedelta(seconds=30)
_KNOWN_SPACES = 50
_SETTLED = {
    ReplyState.SENT: Outcome.REPLIED,
    ReplyState.FAILED: Outcome.POST_FAILED,
    ReplyState.SHADOW: Outcome.SHADOW,
}

Found = Mapping[Space, Sequence[Message] | None]
"""None where the platform will not say."""


class Recovery:
    def __init__(
        self, pipeline: Pipeline, server: Server, in_hand: Callable[[], set[tuple[Space, str]]]
    ) -> None:
        """`in_hand` gives the messages that this process is answering, or means to."""
        self._pipeline, self._server, self._in_hand = pipeline, server, in_hand
        self._services, self._outlet = pipeline.services, pipeline.outlet
        self._began = self._since = pipeline.clock.now()

    async def run(self) -> None:
        """A server that has never been heard has missed nothing."""
        heard_until = await self._services.presence.heard_until(self._server)
        if heard_until is None:
            await self._services.presence.note([self._server], self._began)
        self._since = max(heard_until or self._began, self._began - _FURTHEST_BACK)
        self._planned_since = (heard_until or self._began) - _LONGEST_PLAN
        unfinished: defaultdict[Space, list[Unfinished]] = defaultdict(list)
        starts: defaultdict[Space, dict[Space, datetime]] = defaultdict(dict)
        for each in await self._unfinished(self._server):
            message, channel = each.message, each.message.space.parent
            unfinished[channel].append(each)
            for space in (
                (message.space, self._outlet.reply_space(message)) if _is_owed(each) else ()
            ):
                start = min(self._since, message.time - timedelta(seconds=1))
                starts[channel][space] = min(start, starts[channel].get(space, start))
        if heard_until:
            known = await self._services.messages.spaces_since(
                self._server, self._since - _FURTHEST_BACK, _KNOWN_SPACES
            )
            for space in await self._outlet.stirred(self._server, self._since, known):
                starts[space.parent].setdefault(space, self._since)
        for channel, spaces in starts.items():
            is_on = (await self._pipeline.intake.places.rules_at(channel)).mode is not Mode.OFF
            # Fetched before the lock is taken, so that a rate limit holds up nothing new.
            found = {
                s: await self._outlet.missed(s, t) if is_on else None for s, t in spaces.items()
            }
            async with self._pipeline.arrivals[channel.channel]:
                if unfinished[channel]:
                    await self._resume_all(channel, unfinished[channel], found)
                await self._take_in(found)

    async def _unfinished(self, place: Server | Space) -> list[Unfinished]:
        busy = self._in_hand()
        found = await self._services.unfinished.of(
            place, self._planned_since, self._began - STALE_AFTER
        )
        busy |= self._in_hand()
        return [
            each
            for each in found
            if (each.message.space, each.message.id) not in busy
            and (each.decision or self._pipeline.intake.is_call(each.message))
        ]

    async def _resume_all(self, channel: Space, before: Sequence[Unfinished], found: Found) -> None:
        """Only what was unfinished before the fetch, and still is, can be judged by it."""
        earlier = {each.message.id for each in before}
        still = [each for each in await self._unfinished(channel) if each.message.id in earlier]
        for each in filter(_is_owed, still):
            if each.decision is None and each.claim is None:
                await self._pipeline.intake.reconsider(each.message)
            else:
                await self._resume(each, still, found)
        now = self._pipeline.clock.now()
        for message in (each.message for each in still if _is_owed(each)):
            if (said := found.get(message.space)) is not None:
                if current := next((m for m in said if m.id == message.id), None):
                    await self._pipeline.receive(
                        Edit(message.space, message.id, now, current.content)
                    )
                elif len(said) < MOST_MISSED:
                    await self._pipeline.receive(Deletion(message.space, message.id, now))

    async def _resume(self, each: Unfinished, others: Sequence[Unfinished], found: Found) -> None:
        message, replies = each.message, self._services.replies
        reason = each.decision.reason if each.decision else self._pipeline.intake.is_call(message)
        assert reason
        fragments = [message]
        for later in others[others.index(each) + 1 :]:
            if later.message.author == message.author:
                if _is_owed(later) or (each.claim and later.message.time > each.claimed_at):
                    break
                fragments.append(later.message)
        scores = each.decision.scores if each.decision else {}
        intent = Intent(message, reason, fragments, each.decided_at, each.decided_at, scores)
        state = each.claim
        if state is ReplyState.SENDING:
            state = await self._fate_of_post(intent, each.claimed_at, found)
        if state in _SETTLED:
            await self._pipeline.intake.record([intent.decided(_SETTLED[state])])
        else:
            await replies.release(intent)
            await self._pipeline.intake.resume(intent)

    async def _fate_of_post(
        self, intent: Intent, claimed_at: datetime, found: Found
    ) -> ReplyState | None:
        """None if it surely was not posted."""
        said = found.get(space := self._outlet.reply_space(intent.message))
        posts = [
            m
            for m in said or ()
            if (m.author, m.space) == (self._outlet.me, space)
            and m.reply_to in (None, intent.message.id)
            and m.time > max(claimed_at - _CLOCK_SKEW, intent.message.time)
        ]
        if not posts and said is not None and len(said) < MOST_MISSED:
            return None
        for post in posts[:1]:
            await self._services.posts.add(space, post.id, intent.message, post.time)
        state = ReplyState.SENT if posts else ReplyState.FAILED
        await self._services.replies.mark(intent, state, posts[0].id if posts else None)
        return state

    async def _take_in(self, found: Found) -> None:
        """Its own replies stay out: one may repeat what has since been erased."""
        said = {m.id: m for messages in found.values() for m in messages or ()}
        for message in sorted(said.values(), key=lambda message: message.time):
            if message.time > self._since and message.author != self._outlet.me:
                await self._pipeline.receive(message)


def _is_owed(each: Unfinished) -> bool:
    """The rest are later fragments of what is."""
    return each.decision is None or each.decision.outcome is Outcome.WAITING
