"""Logs with the listener's readings, as the evaluations use them."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from core.conversation.context import Context
from core.conversation.events import Message, Person
from core.listening.listener import Listener
from core.listening.reading import Reading
from core.policy.agenda import Intent
from core.policy.policy import Policy
from core.policy.rules import Rules
from core.research.corpus.logs import Log

_FEWEST_LINES = 10


@dataclass(frozen=True)
class HeardLog:
    log: Log
    readings: Sequence[Reading]
    seconds: float

    @property
    def linked(self) -> list[tuple[Message, Reading]]:
        """The messages that people have linked. The rest is context."""
        pairs = zip(self.log.messages, self.readings, strict=True)
        return [(message, reading) for message, reading in pairs if message.id in self.log.links]

    @property
    def regulars(self) -> list[Person]:
        """The people with ten linked messages or more, who each stand in for the bot."""
        counts = Counter(message.author for message, _ in self.linked)
        return [p for p, count in counts.items() if count >= _FEWEST_LINES and not p.is_bot]

    def plans(self, me: Person, rules: Rules) -> list[Intent]:
        """The replies to linked lines that the whole policy would come to give, before budgets."""
        policy, due = Policy(me), []
        context = Context(self.log.messages[0].space, 100)
        for message, reading in zip(self.log.messages, self.readings, strict=True):
            ready = policy.agenda.take_due(message.time - timedelta(microseconds=1))
            if message.author == me:  # As in `replay --stand-in`.
                policy.agenda.hurry(message.time)
                ready += policy.agenda.take_due(message.time)
            for intent in ready:
                policy.agenda.close(intent)
            due += ready
            context.add(message)
            policy.observe(message, reading, context, rules, message.time)
        return [intent for intent in due if intent.message.id in self.log.links]


def hear_log(log: Log, listener: Listener) -> HeardLog:
    started = time.perf_counter()
    readings = listener.afresh().hear(log.messages)
    return HeardLog(log, readings, time.perf_counter() - started)


def milliseconds_each(logs: Sequence[HeardLog]) -> float:
    return 1000 * sum(heard.seconds for heard in logs) / sum(len(h.readings) for h in logs)
