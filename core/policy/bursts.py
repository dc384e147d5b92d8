"""People type one thought as several messages. These rules say when the thought is over."""

from datetime import datetime, timedelta

from core.conversation.addressing import without_address
from core.conversation.context import Context
from core.conversation.events import Message

_LONGEST_WAIT = 10
"""In units of the burst setting. Somebody who never pauses is still answered."""
_LEAD_IN = timedelta(minutes=5)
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


def lead_in(message: Message, context: Context) -> list[Message]:
    """A bare "@chime" points at what its author has just said to the room, if anything."""
    if not is_bare(message):
        return []
    earlier = [m for m in context.messages if m.author == message.author and m.id != message.id]
    return [m for m in earlier[-1:] if not m.addressees and message.time - m.time <= _LEAD_IN]
