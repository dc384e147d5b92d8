"""How fast the listener and the policy decide, one message at a time and in batches.

python benchmarks/listening.py LOG
"""

import statistics
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from core.conversation.context import Context
from core.conversation.events import Message, Person
from core.listening.listener import Listener
from core.policy.policy import Policy
from core.policy.rules import Mode, Rules
from storage.logs.folders import load_log

ME = Person("chime", "chime", is_bot=True)
RULES = Rules(mode=Mode.HELP)
BATCH = 256


def seconds_per_batch(messages: Sequence[Message], listener: Listener, size: int) -> list[float]:
    policy, context, seconds = Policy(ME), Context(messages[0].space, 100), []
    for start in range(0, len(messages), size):
        batch = messages[start : start + size]
        started = time.perf_counter()
        for message, reading in zip(batch, listener.hear(batch, me=[ME]), strict=True):
            for intent in policy.agenda.take_due(message.time):
                policy.agenda.close(intent)
            context.add(message)
            policy.observe(message, reading, context, RULES, message.time)
        seconds.append(time.perf_counter() - started)
    return seconds


def main(log: Path) -> None:
    messages, listener = load_log(log).messages, Listener.load()
    listener.afresh().hear(messages[:20])
    singly = seconds_per_batch(messages, listener.afresh(), 1)
    median, slow = statistics.median(singly), statistics.quantiles(singly, n=20)[-1]
    print(f"one at a time: median {1000 * median:.1f} ms, 95% within {1000 * slow:.1f} ms")
    runs = [sum(seconds_per_batch(messages, listener.afresh(), BATCH)) for _ in range(3)]
    print(f"in batches of {BATCH}: {len(messages) / statistics.median(runs):.0f} a second")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
