"""What the bot says in fixed words. `phrases.toml` holds each in several languages."""

import tomllib
from enum import StrEnum, auto
from functools import cache
from pathlib import Path


class Phrase(StrEnum):
    ABILITIES = auto()
    APOLOGY = auto()
    CANNOT_DO = auto()
    CANNOT_OPEN_FILE = auto()
    CANNOT_OPEN_LINK = auto()
    CANNOT_SEE = auto()
    CAN_RECALL = auto()
    CAN_REMIND = auto()
    CAN_SEARCH_DOCUMENTS = auto()
    CAN_WRITE = auto()
    CLOSEST = auto()
    CUT_SHORT = auto()
    DONT_KNOW = auto()
    FOR_YOU = auto()
    HAD_NO_SOURCE = auto()
    HERE_TO_HELP = auto()
    HOW_TO_UNDO = auto()
    I_HOLD_NOTHING = auto()
    MORE_ELSEWHERE = auto()
    MOVE_WHEN = auto()
    NOTE_DROPPED = auto()
    NOTE_KEPT = auto()
    NOTHING_CHANGED = auto()
    NOTHING_FOR_YOU = auto()
    NOTHING_FOUND = auto()
    NOTHING_NEW = auto()
    NOTHING_TO_RECAP = auto()
    NOTHING_TO_UNDO = auto()
    NOT_A_PERSON = auto()
    NOT_REPEATED = auto()
    NO_GOOD_ANSWER = auto()
    ONLY_HERE = auto()
    ONLY_ONCE = auto()
    ONLY_TO_YOU = auto()
    POSTED_BY = auto()
    READ_IN_PART = auto()
    REMINDER = auto()
    REMINDER_CANCELLED = auto()
    REMINDER_MOVED = auto()
    REMINDER_SET = auto()
    REMINDER_WHEN = auto()
    REOPENED = auto()
    SINCE = auto()
    SOLVED_BEFORE = auto()
    STILL_OPEN = auto()
    TOO_LONG = auto()
    TOO_MANY = auto()
    UNDONE = auto()
    UNSURE_OF_ACTION = auto()
    WAS_SAID = auto()
    WELCOME = auto()
    WHAT_I_HOLD = auto()
    WHICH_ONE = auto()
    WITHOUT_MY_MODEL = auto()

    def in_language(self, code: str, **values: object) -> str:
        """In English, if it has not been put into that language."""
        texts = _texts()[self]
        return texts.get(code, texts["en"]).format(**values)

    def opens(self, text: str) -> bool:
        """In any language."""
        return text.startswith(tuple(_texts()[self].values()))


@cache
def _texts() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("phrases.toml").read_text(encoding="utf-8"))
