"""What the chattiness dial does. The middle values were chosen on the dev logs and scenes."""

from dataclasses import dataclass
from functools import cache


@dataclass(frozen=True)
class Thresholds:
    """The least chance, from the listener, that each judgement needs."""

    for_me: float
    follow_up_wants_reply: float
    """That the bot is the one to reply to it."""
    for_room: float
    question_wants_reply: float
    taken_up: float
    """That a message answers a waiting question. A chattier bot is slower to stand back."""
    open_to_all: float
    """In `social`, that a line is for the room, which its purpose also speaks for."""
    worth_joining: float
    reaction: float


_SHY = (0.95, 0.5, 0.98, 0.9, 0.05, 0.9, 0.9, 0.95)
_MIDDLE = (0.5, 0.27, 0.85, 0.55, 0.45, 0.4, 0.5, 0.6)
_CHATTY = (0.3, 0.15, 0.5, 0.4, 0.6, 0.15, 0.15, 0.45)


@cache
def thresholds_at(chattiness: float) -> Thresholds:
    end, way = _SHY if chattiness < 0.5 else _CHATTY, abs(2 * chattiness - 1)
    return Thresholds(*(a + (b - a) * way for a, b in zip(_MIDDLE, end, strict=True)))
