"""Decides which messages get a reply, and keeps those plans true as the room moves on.

Each method takes one event and returns the decisions that it led to, for the record. Budgets
are in `budgets`, and are asked when a reply falls due.
"""

from collections.abc import Callable
from datetime import datetime, timedelta

from cachetools import LRUCache

from core.caches import evict_where
from core.conversation.addressing import without_address
from core.conversation.context import Context
from core.conversation.events import Message, Person, Reaction, Relabelling, Server, Space
from core.listening.reading import Reading
from core.policy.agenda import Agenda, Intent
from core.policy.bursts import burst_end, continues, is_bare, lead_in
from core.policy.decisions import Decision, Outcome, Reason
from core.policy.doubts import answers_its_question, follows_a_receipt, may_be_for_it
from core.policy.judging import (
    explicit_reason,
    is_hush,
    judge,
    mode_as_cause,
    reaction_to,
    scores_of,
)
from core.policy.phrases import (
    claims_question,
    is_command,
    marks_solved,
    plainly_asks_for_quiet,
    say_the_same,
)
from core.policy.pointing import pointed_at
from core.policy.rules import Rules
from core.policy.taking_up import takes_up
from core.policy.thresholds import thresholds_at
from core.text.phrases import Phrase

_LEFT_BY_THE_LISTENER = (
    Outcome.FOR_SOMEBODY_ELSE,
    Outcome.ABOUT_THE_BOT,
    Outcome.NOT_FOR_THE_BOT,
    Outcome.WANTS_NO_REPLY,
)
_SOCIAL_WAIT_SECONDS = 20
_REPEATS_WITHIN = timedelta(minutes=10)
_REPEATS_REMEMBERED, _LOOKED_BACK = 10, 8
_MOST_PLANNED = 500
"""On one server."""


class Policy:
    def __init__(
        self, me: Person, can_settle: Callable[[Rules], bool] = lambda rules: False
    ) -> None:
        """`can_settle` says whether a model there can judge a line that is in doubt."""
        self._can_settle = can_settle
        self.agenda = Agenda()
        self._me = me
        self._planned: LRUCache[Space, list[Message]] = LRUCache(2000)
        self._solved: LRUCache[Space, bool] = LRUCache(10_000)

    def observe(
        self,
        message: Message,
        reading: Reading | None,
        context: Context,
        rules: Rules,
        now: datetime,
    ) -> list[Decision]:
        """The last decision is about the message itself."""
        verdict = judge(message, reading, context, self._me, rules)
        scores = scores_of(reading, self._me)
        if verdict is Outcome.OWN_MESSAGE:
            return [Decision(message, verdict)]
        earlier = [each for each in context.messages[-_LOOKED_BACK:] if each.id != message.id]
        may_be_left = verdict in _LEFT_BY_THE_LISTENER and not is_command(message.text)
        is_an_answer = answers_its_question(message, earlier, self._me)
        if (
            is_an_answer
            and verdict is Outcome.NOT_MENTIONED
            and Phrase.ASK_WHEN.ends(earlier[-1].text)
        ):
            verdict = Reason.DIRECT
        elif is_an_answer and (may_be_left or verdict is Reason.FOLLOW_UP):
            verdict, scores = Reason.FOLLOW_UP, scores | {"for_bot": 1.0, "wants_reply": 1.0}
        elif may_be_left and self._can_settle(rules):
            is_worth_asking = may_be_for_it(message, earlier, scores, self._me)
            verdict = Reason.FOLLOW_UP if is_worth_asking else verdict
        waiting = reversed(self.agenda.waiting)
        burst = next((i for i in waiting if continues(i, message, reading, verdict)), None)
        # After a bare "@chime", the next fragment is said to the bot as surely as a mention is.
        call = burst if burst and all(map(is_bare, burst.fragments)) else None
        reason = call.reason if call else verdict
        # After a receipt, "stop nagging me" is about the reminder.
        is_about_a_change = follows_a_receipt(message, earlier, self._me) and not (
            plainly_asks_for_quiet(without_address(message))
        )
        if not is_about_a_change and is_hush(message, reading, reason, self._me, rules):
            asked = Decision(message, Outcome.ASKED_FOR_QUIET, scores=scores)
            return [*self._hush(message, call), asked]

        if (verdict is Reason.MENTION or verdict is Reason.FOLLOW_UP) and (
            question := pointed_at(message, reading, context, self._me)
        ):
            return self._summon(message, question, verdict, scores, rules, now)

        is_calling = isinstance(verdict, Reason) and verdict.is_explicit
        decisions = self.stand_back(message, reading, rules, is_calling)
        if burst and self.agenda.is_open(burst):
            return [*decisions, *self._extend(burst, message, verdict, scores, rules, now)]
        if isinstance(verdict, Outcome):
            cause = mode_as_cause(verdict, reading, rules)
            return [*decisions, Decision(message, verdict, scores=scores, cause=cause)]
        if not verdict.is_explicit and (outcome := self._is_needless(message, verdict, context)):
            return [*decisions, Decision(message, outcome, verdict, scores)]
        intent = Intent(message, verdict, [*lead_in(message, context), message], now, now, scores)
        if verdict is Reason.REACTION and reading:
            intent.emoji = reaction_to(reading, self._me, rules)
        return [*decisions, *self._plan(intent, rules, now)]

    def stand_back(
        self, message: Message, reading: Reading | None, rules: Rules, is_calling: bool = False
    ) -> list[Decision]:
        """Drop what the message takes up. Of an opted-out member's, this is all that is done."""
        least = thresholds_at(rules.chattiness)
        return self._drop(
            lambda intent: (
                intent.space.parent == message.space.parent
                and not (is_calling and intent.addressee == message.author)
                and takes_up(message, reading, intent, least)
            ),
            Outcome.TAKEN_UP,
        )

    def resume(self, intent: Intent, context: Context, rules: Rules, now: datetime) -> None:
        """Take up a plan that an earlier run made."""
        intent.fragments[:0] = lead_in(intent.message, context)
        self._plan(intent, rules, now)

    def shed(self, space: Space) -> list[Decision]:
        """A message there went unread, and it may have answered what the bot was going to."""
        return self._drop(
            lambda intent: intent.reason.is_unprompted and intent.space.parent == space.parent,
            Outcome.SHED,
        )

    def react(self, reaction: Reaction) -> list[Decision]:
        answers = self._answers(reaction.space, reaction.id)
        return self._drop(
            lambda intent: (
                answers(intent)
                and intent.reason.is_unprompted
                and not reaction.person.is_bot
                and claims_question(reaction.emoji, by_asker=reaction.person == intent.addressee)
            ),
            Outcome.TAKEN_UP,
        )

    def relabel(self, change: Relabelling) -> list[Decision]:
        solved = marks_solved(change.title, change.tags)
        self._solved[change.space] = solved
        return self._drop(lambda intent: solved and intent.space == change.space, Outcome.TAKEN_UP)

    def revise(self, message: Message) -> list[Decision]:
        """Follow an edit. It never starts a reply, since link previews also arrive as edits."""
        withdrawn = []
        for intent in self.agenda.select(self._answers(message.space, message.id)):
            intent.fragments = [message if m.id == message.id else m for m in intent.fragments]
            withdrawn += self._review(intent)
        return withdrawn

    def forget(self, space: Space, message_id: str) -> list[Decision]:
        """Follow a deletion. A reply already being written may quote the message, so it goes."""
        if planned := self._planned.get(space):
            planned[:] = [message for message in planned if message.id != message_id]
        withdrawn = []
        for intent in self.agenda.select(self._answers(space, message_id)):
            intent.fragments = [m for m in intent.fragments if m.id != message_id]
            if not self.agenda.is_waiting(intent):
                intent.fragments = []
            withdrawn += self._review(intent)
        return [decision for decision in withdrawn if decision.message.id != message_id]

    def forget_space(self, space: Space) -> None:
        for intent in self.agenda.select(lambda intent: space.holds(intent.space)):
            self.agenda.close(intent)
        evict_where(self._planned, space.holds)

    def evict(self, server: Server, is_erased: Callable[[Message], bool]) -> None:
        """Hold nothing of the messages that have been erased, and answer none of them."""
        for intent in self.agenda.select(lambda intent: intent.space.home == server):
            if any(map(is_erased, intent.fragments)):
                self.agenda.close(intent)
        evict_where(self._planned, lambda space: space.home == server)

    def _plan(self, intent: Intent, rules: Rules, now: datetime) -> list[Decision]:
        # A nudge, "@chime", takes over the reply to the line that it points at.
        nudged = self._answers(intent.space, intent.fragments[0].id)
        replaced = self._drop(nudged, Outcome.PART_OF_BURST)
        home = intent.space.home
        if len(planned := self.agenda.select(lambda i: i.space.home == home)) >= _MOST_PLANNED:
            least = min((*planned, intent), key=lambda i: (i.reason.urgency, i is not intent))
            if least is intent:
                return [*replaced, intent.decided(Outcome.SHED)]
            replaced += self._close([least], Outcome.SHED)
        self._schedule(intent, rules, now)
        self.agenda.add(intent)
        earlier = self._planned.get(intent.space) or []
        self._planned[intent.space] = [*earlier, intent.message][-_REPEATS_REMEMBERED:]
        return [*replaced, intent.decided(Outcome.WAITING)]

    def _summon(
        self,
        call: Message,
        question: Message,
        reason: Reason,
        scores: dict[str, float],
        rules: Rules,
        now: datetime,
    ) -> list[Decision]:
        """The reply goes to the one who asked, and the call does not count as taking it up."""
        planned = self.agenda.select(self._answers(question.space, question.id))
        called = Decision(call, Outcome.PART_OF_BURST, reason, scores)
        if any(not intent.reason.is_unprompted for intent in planned):
            return [called]
        fragments = planned[0].fragments if planned else [question]
        intent = Intent(question, reason, fragments, now, now, scores, called_at=call.time)
        return [*self._plan(intent, rules, now), called]

    def _hush(self, message: Message, call: Intent | None) -> list[Decision]:
        hushed = self._drop(lambda intent: message.space.holds(intent.space), Outcome.HUSHED)
        return [*hushed, *self._close([call] if call else [], Outcome.PART_OF_BURST)]

    def _extend(
        self,
        intent: Intent,
        message: Message,
        verdict: Reason | Outcome,
        scores: dict[str, float],
        rules: Rules,
        now: datetime,
    ) -> list[Decision]:
        intent.fragments.append(message)
        decisions = [Decision(message, Outcome.PART_OF_BURST, intent.reason, scores)]
        if isinstance(verdict, Reason) and verdict.urgency > intent.reason.urgency:
            replaced = intent.decided(Outcome.PART_OF_BURST)
            intent.message, intent.reason, intent.scores = message, verdict, scores
            intent.formed = now
            decisions = [replaced, intent.decided(Outcome.WAITING)]
        self._schedule(intent, rules, now)
        return decisions

    def _is_needless(self, message: Message, reason: Reason, context: Context) -> Outcome | None:
        if reason.is_unprompted and (
            self._solved.get(message.space) or marks_solved(context.title, ())
        ):
            return Outcome.TAKEN_UP
        # After its own answer to them, somebody's "why?" is theirs, whoever else said it before.
        mine = (m for m in context.messages if m.author == self._me)
        answered = [m.time for m in mine if message.author in m.addressees]
        since = max([message.time - _REPEATS_WITHIN, *answered])
        planned = (m for m in self._planned.get(message.space) or () if m.time > since)
        if any(say_the_same(without_address(earlier), message.text) for earlier in planned):
            return Outcome.REPEATED
        return None

    def _schedule(self, intent: Intent, rules: Rules, now: datetime) -> None:
        patience = {
            Reason.UNANSWERED: rules.patience_seconds,
            Reason.SOCIAL: min(rules.patience_seconds, _SOCIAL_WAIT_SECONDS),
        }.get(intent.reason, 0)
        turn = intent.formed + timedelta(seconds=patience)
        intent.due = max(turn, burst_end(intent.fragments[-1], turn, now, rules.burst_seconds))

    def _review(self, intent: Intent) -> list[Decision]:
        """After an edit or a deletion, keep the intent only if something still calls for it."""
        if intent.reason.is_explicit and not intent.called_at:
            callers = [m for m in intent.fragments if explicit_reason(m, self._me)]
        else:
            callers = [m for m in intent.fragments if m.id == intent.message.id]
            if not intent.called_at:
                callers = [m for m in callers if self._me in m.addressees or not m.addressees]
        if callers and callers[0].id == intent.message.id:
            intent.message = callers[0]
            return []
        if callers and self.agenda.is_waiting(intent):
            before = intent.decided(Outcome.PART_OF_BURST)
            intent.message = callers[0]
            return [before, intent.decided(Outcome.WAITING)]
        return self._close([intent], Outcome.WITHDRAWN)

    def _drop(self, matches: Callable[[Intent], bool], outcome: Outcome) -> list[Decision]:
        """Give up replies that nobody asked for by name."""
        dropped = self.agenda.select(lambda i: not i.reason.is_explicit and matches(i))
        return self._close(dropped, outcome)

    def _close(self, intents: list[Intent], outcome: Outcome) -> list[Decision]:
        for intent in intents:
            self.agenda.close(intent)
        return [intent.decided(outcome) for intent in intents]

    @staticmethod
    def _answers(space: Space, message_id: str) -> Callable[[Intent], bool]:
        return lambda intent: intent.space.parent == space.parent and intent.covers(message_id)
