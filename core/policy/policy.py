"""Decides which messages get a reply."""

from collections import deque
from datetime import datetime, timedelta

from core.conversation.context import Context
from core.conversation.events import Message, Person, Space, Visibility
from core.policy.agenda import Agenda
from core.policy.bursts import burst_end, lead_in
from core.policy.intents import Intent, Reason
from core.policy.rules import Mode, Rules
from core.recent import Recent


class Policy:
    def __init__(self, me: Person) -> None:
        self.agenda = Agenda()
        self._me = me
        self._relayed: Recent[tuple[Space, str], deque[datetime]] = Recent(10_000)

    def observe(self, message: Message, context: Context, rules: Rules, now: datetime) -> None:
        if rules.mode is Mode.OFF or message.author == self._me or message.author.is_bot:
            return
        reason = self._reason(message)
        waiting = self.agenda.waiting_in(message.space)
        if burst := next((i for i in waiting if i.addressee == message.author), None):
            if reason or not message.addressees:
                burst.fragments.append(message)
                burst.due = burst_end(message, burst.formed, now, rules.burst_seconds)
        elif reason and self._relay_has_a_turn(message, rules, now):
            due = burst_end(message, now, now, rules.burst_seconds)
            fragments = [*lead_in(message, context), message]
            self.agenda.add(Intent(message, reason, fragments, now, due))

    def revise(self, message: Message) -> None:
        """Follow an edit. It never starts a reply, since link previews also arrive as edits."""
        for intent in self._answering(message.space, message.id):
            intent.fragments = [message if m.id == message.id else m for m in intent.fragments]
            self._review(intent)

    def forget(self, space: Space, message_id: str) -> None:
        """Follow a deletion. A reply already being written may quote the message, so it goes."""
        for intent in self._answering(space, message_id):
            intent.fragments = [m for m in intent.fragments if m.id != message_id]
            if self.agenda.is_waiting(intent):
                self._review(intent)
            else:
                self.agenda.close(intent)

    def forget_space(self, space: Space) -> None:
        for intent in self.agenda.select(lambda intent: space.holds(intent.space)):
            self.agenda.close(intent)

    def _answering(self, space: Space, message_id: str) -> list[Intent]:
        return self.agenda.select(
            lambda intent: (
                intent.space.parent == space.parent
                and any(m.id == message_id for m in intent.fragments)
            )
        )

    def _review(self, intent: Intent) -> None:
        if caller := next((m for m in intent.fragments if self._reason(m)), None):
            intent.message = caller
        else:
            self.agenda.close(intent)

    def _reason(self, message: Message) -> Reason | None:
        if message.visibility is Visibility.DM:
            return Reason.DIRECT
        return Reason.MENTION if self._me in message.addressees else None

    def _relay_has_a_turn(self, message: Message, rules: Rules, now: datetime) -> bool:
        """A bridge may be relaying another bot, under any name, so the bridge itself is capped."""
        if message.author.relay is None:
            return True
        key = (message.space.parent, message.author.relay)
        turns = self._relayed.get(key) or deque()
        self._relayed.put(key, turns)
        while turns and now - turns[0] >= timedelta(hours=1):
            turns.popleft()
        if len(turns) >= rules.relay_replies_per_hour:
            return False
        turns.append(now)
        return True
