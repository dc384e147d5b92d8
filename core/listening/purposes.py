"""What a line is for. The listener gives a chance for each, and several may hold at once."""

from collections.abc import Callable, Mapping
from enum import StrEnum


class Purpose(StrEnum):
    """core/research/examples/README.md defines each, with examples."""

    CALLS = "calls"
    """A name in it, with no mention, speaks to its owner."""
    TALKS_ABOUT = "talks_about"
    """A name in it speaks about its owner."""
    WANTS_REPLY = "wants_reply"
    ASKS = "asks"
    FOLLOWS_ON = "follows_on"
    INFORMS = "informs"
    THANKS = "thanks"
    CONFIRMS = "confirms"
    DISPUTES = "disputes"
    ASKS_FOR_QUIET = "asks_for_quiet"
    WITHDRAWS = "withdraws"
    POINTS = "points"
    ASKS_FOR_RECAP = "asks_for_recap"
    ASKS_ABOUT_PAST = "asks_about_past"
    ASKS_FOR_NOTE = "asks_for_note"
    ASKS_FOR_REMINDER = "asks_for_reminder"
    DECIDES = "decides"
    GREETS = "greets"
    GOOD_NEWS = "good_news"
    BAD_NEWS = "bad_news"
    JOKES = "jokes"
    INVITES = "invites"


Purposes = Mapping[Purpose, float]
"""Empty where the listener has not read the line."""
PurposeReader = Callable[[str], Purposes]

LIKELY = 0.5


def unread(text: str) -> Purposes:
    """The reader for when there is no listener."""
    return {}


def is_likely(purpose: Purpose, purposes: Purposes) -> bool:
    return purposes.get(purpose, 0.0) >= LIKELY
