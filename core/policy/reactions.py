"""Which emoji, if any, a good member of the group would give in place of words."""

from core.listening.purposes import Purpose, is_likely
from core.listening.reading import Reading

SHORTCODES = {"🎉": "tada", "💛": "yellow_heart", "😄": "smile", "👍": "+1"}

_FOR_THE_ROOM = {Purpose.GOOD_NEWS: "🎉", Purpose.BAD_NEWS: "💛", Purpose.JOKES: "😄"}
_FOR_THE_BOT = {Purpose.THANKS: "👍", Purpose.CONFIRMS: "👍", Purpose.JOKES: "😄"}
_DOUBT = 0.15


def emoji_for(reading: Reading, is_for_bot: bool, least_chance: float) -> str:
    """Empty for none. Cheering bad news is worse than silence, so any doubt of it stops that."""
    purposes, choices = reading.purposes, _FOR_THE_BOT if is_for_bot else _FOR_THE_ROOM
    best = max(choices, key=lambda purpose: purposes.get(purpose, 0.0))
    may_be_sad = best is not Purpose.BAD_NEWS and purposes.get(Purpose.BAD_NEWS, 0.0) >= _DOUBT
    if (
        may_be_sad
        or is_likely(Purpose.WANTS_REPLY, purposes)
        or is_likely(Purpose.DISPUTES, purposes)
    ):
        return ""
    return choices[best] if purposes.get(best, 0.0) >= least_chance else ""
