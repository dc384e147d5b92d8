"""Calling the bot to somebody else's question: "@chime can you answer this?", or "@chime ^"."""

from datetime import timedelta
from itertools import takewhile

from core.conversation.context import Context
from core.conversation.events import Message, Person, Visibility
from core.listening.purposes import Purpose, is_likely
from core.listening.reading import Reading
from core.policy.budgets import STALE_AFTER
from core.policy.bursts import is_bare, lead_in

_LOOKED_BACK = 6


def pointed_at(
    call: Message, reading: Reading | None, context: Context, me: Person
) -> Message | None:
    """The other member's message that the call is about, unless the bot has answered it."""
    says_so = reading is not None and is_likely(Purpose.POINTS, reading.purposes)
    shows_it = is_bare(call) and bool(call.reply_to or call.space.thread or "^" in call.text)
    if not (says_so or shows_it) or call.visibility is Visibility.DM:
        return None
    earlier = list(takewhile(lambda message: message.id != call.id, context.messages))
    if call.reply_to:
        theirs = [message for message in earlier if message.id == call.reply_to]
    elif lead_in(call, context)[:1] == earlier[-1:]:
        return None
    else:
        longest = timedelta.max if call.space.thread else 3 * STALE_AFTER
        theirs = [m for m in earlier[-_LOOKED_BACK:] if call.time - m.time <= longest]
    theirs = [
        m for m in theirs if m.author != call.author and not m.author.is_bot and not is_bare(m)
    ]
    named = [message for message in theirs if message.author in call.addressees]
    asking = [message for message in named or theirs if message.text.rstrip().endswith(("?", "？"))]
    if (meant := next(reversed(asking or named or theirs), None)) is None:
        return None
    is_answered = any(m.author == me and m.reply_to == meant.id for m in earlier)
    return None if is_answered or meant.visibility is not call.visibility else meant
