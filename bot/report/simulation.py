"""How often the bot would have spoken at another chattiness.

The real policy and budgets go over the recorded messages again. The listener's readings are
reused, so nobody reacts to a reply that only this setting gives.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from bot.pages.views import Seen
from bot.runtime.pipeline import Pipeline
from core.answering.sureness import has_an_answer
from core.clock import ManualClock
from core.conversation.context import Context
from core.conversation.events import Deletion, Message, Server, Space, Visibility
from core.policy.agenda import Intent
from core.policy.budgets import MESSAGES_IN_SHARE, PastReply, Usage, objection, reach
from core.policy.decisions import Outcome, Reason
from core.policy.policy import Policy
from core.policy.rules import Rules
from core.prompts.context import request_for
from core.search.query import query_in
from core.search.results import ranked


class Simulation:
    def __init__(
        self, pipeline: Pipeline, chattiness: float, sourced: dict[tuple[Space, str], bool]
    ) -> None:
        """`sourced` remembers, from one simulation to the next, which questions have a source."""
        self._pipeline, self._chattiness, self._sourced = pipeline, chattiness, sourced
        self._me = pipeline.outlet.me
        self._policy, self._clock = Policy(self._me), ManualClock()
        self._rules: dict[tuple[Space, Visibility], Rules] = {}
        self._contexts: dict[Space, Context] = {}
        self._hushed_until: dict[Space, datetime] = {}
        self._replies: defaultdict[Server, deque[PastReply]] = defaultdict(deque)
        self._authors: defaultdict[Space, deque[tuple[datetime, str]]] = defaultdict(
            lambda: deque(maxlen=MESSAGES_IN_SHARE)
        )
        self._counts: Counter[Reason] = Counter()

    async def replies_to(
        self, recorded: Sequence[Seen | Deletion], stand_in: bool
    ) -> Counter[Reason]:
        for seen in recorded:
            if isinstance(seen, Deletion):
                await self._answer_until(seen.time)
                self._policy.forget(seen.space, seen.id)
                if context := self._contexts.get(seen.space):
                    context.remove(seen.id)
                continue
            message, is_own = seen.message, seen.message.author == self._me
            await self._answer_until(message.time + timedelta(microseconds=is_own))
            self._clock.advance_to(message.time)
            if stand_in and is_own and not seen.given_for:
                self._policy.agenda.hurry(self._clock.now())
                await self._answer_until(self._clock.now() + timedelta(microseconds=1))
            if not (stand_in and seen.given_for):
                await self._observe(seen)
        await self._answer_until(None)
        return self._counts

    async def _observe(self, seen: Seen) -> None:
        message, now = seen.message, self._clock.now()
        rules, space = await self._rules_for(message), message.space
        if space not in self._contexts:
            parent = self._contexts.get(space.parent)
            opening = [m for m in parent.messages if m.id == space.thread] if parent else []
            limit = self._pipeline.services.settings.context.messages
            self._contexts[space] = Context(space, limit, opening)
        self._contexts[space].add(message)
        self._authors[space.parent].append((message.time, message.author.id))
        reading = seen.reading if rules.mode.listens else None
        decisions = self._policy.observe(message, reading, self._contexts[space], rules, now)
        if decisions[-1].outcome is Outcome.ASKED_FOR_QUIET:
            self._hushed_until[space] = now + timedelta(minutes=rules.hush_minutes)

    async def _answer_until(self, time: datetime | None) -> None:
        agenda = self._policy.agenda
        while (due := agenda.next_due) and (time is None or due < time):
            self._clock.advance_to(due)
            for intent in agenda.take_due(due):
                agenda.close(intent)
                await self._answer(intent, self._clock.now())

    async def _answer(self, intent: Intent, now: datetime) -> None:
        rules, space = await self._rules_for(intent.message), intent.space
        replies = self._replies[space.home]
        while replies and replies[0].time <= now - reach(rules):
            replies.popleft()
        is_hushed = any(now < self._hushed_until.get(s, now) for s in (space, space.parent))
        if objection(
            intent, Usage(replies, self._authors[space.parent], is_hushed), self._me, rules, now
        ):
            return
        if intent.reason is not Reason.UNANSWERED or await self._has_source(intent):
            person = intent.addressee
            replies.append(PastReply(now, intent.reason, space.channel, person.id, person.relay))
            self._counts[intent.reason] += 1

    async def _has_source(self, intent: Intent) -> bool:
        if (key := (intent.space, intent.message.id)) not in self._sourced:
            request = request_for(intent.fragments, self._contexts[intent.space], self._me)
            request = replace(
                request, purposes=await self._pipeline.services.listener.purpose_reader()
            )
            here = await self._pipeline.mirrors.destination(intent.space, intent.message.visibility)
            found = await self._pipeline.replier.searcher.sections(query_in(request), here, intent)
            asked, _ = await self._pipeline.services.requests.read(request.question)
            self._sourced[key] = has_an_answer(ranked(found, [], asked.signals), is_unprompted=True)
        return self._sourced[key]

    async def _rules_for(self, message: Message) -> Rules:
        if (key := (message.space.parent, message.visibility)) not in self._rules:
            rules = await self._pipeline.rules.at(*key)
            self._rules[key] = replace(rules, chattiness=self._chattiness, shadow=False)
        return self._rules[key]
