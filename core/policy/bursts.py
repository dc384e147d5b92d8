"""People type one thought as several messages. These rules say when the thought is over."""

from datetime import datetime, timedelta
from itertools import takewhile

from core.conversation.addressing import is_directed, without_address
from core.conversation.context import Context
from core.conversation.events import Message
from core.listening.reading import Reading
from core.policy.agenda import Intent
from core.policy.decisions import Outcome, Reason

_LONGEST_WAIT = 10
"""In units of the burst setting. Somebody who never pauses is still answered."""
_LEAD_IN = timedelta(minutes=5)
_SAME_BREATH = timedelta(seconds=10)
_ENDINGS = ("?", ".", "!", "```", "？", "。", "！")


def is_bare(message: Message) -> bool:
    """Whether the message holds a name and nothing else."""
    said = without_address(message).strip(" ?!.^,")
    return not (said or message.content.embeds or message.content.attachments)


def burst_end(latest: Message, began: datetime, now: datetime, burst_seconds: float) -> datetime:
    """Wait one unit after a finished sentence, two after a fragment, four after a bare name."""
    text = without_address(latest)
    finished = text.endswith(_ENDINGS) and not text.endswith("..")
    units = 4 if is_bare(latest) else 1 if finished else 2
    unit = timedelta(seconds=burst_seconds)
    return min(now + units * unit, began + _LONGEST_WAIT * unit)


def continues(
    intent: Intent, message: Message, reading: Reading | None, verdict: Reason | Outcome
) -> bool:
    """Whether the message is more of what a waiting reply is to answer."""
    first = intent.message
    if (message.author, message.visibility) != (first.author, first.visibility):
        return False
    in_its_thread = message.space.parent == first.space and intent.covers(message.space.thread)
    if message.space != first.space and not in_its_thread:
        return False
    if isinstance(verdict, Reason) and not verdict.is_unprompted:
        return True
    if is_directed(message) or (reading and reading.hailed) or intent.reason is Reason.REACTION:
        return False
    # The wait for other people is long, and the asker may turn to something else during it.
    return (
        not intent.reason.is_unprompted
        or in_its_thread
        or message.time - intent.fragments[-1].time <= _SAME_BREATH
        or (reading is not None and intent.covers(reading.reply_to))
    )


def lead_in(message: Message, context: Context) -> list[Message]:
    """A bare "@chime" points at what its author has just said to the room, if anything."""
    if not is_bare(message):
        return []
    before = takewhile(lambda m: m.id != message.id, context.messages)
    earlier = [m for m in before if m.author == message.author]
    recent = [m for m in earlier[-1:] if message.time - m.time <= _LEAD_IN]
    return [m for m in recent if not m.addressees and m.visibility is message.visibility]
