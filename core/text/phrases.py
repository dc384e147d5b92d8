"""What the bot says in fixed words. `phrases.toml` holds each in several languages."""

import tomllib
from enum import StrEnum, auto
from functools import cache
from pathlib import Path

RECEIPT_MARK = "✅"
"""It opens each line that says what the bot has changed."""


class Phrase(StrEnum):
    ABILITIES = auto()
    ALSO_TOOK_PART = auto()
    APOLOGY = auto()
    ASK_WHEN = auto()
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
    DIGEST = auto()
    DONT_KNOW = auto()
    FOR_YOU = auto()
    GOES_TO = auto()
    GOES_TO_THE_CHANNEL = auto()
    HAD_NO_SOURCE = auto()
    HERE_TO_HELP = auto()
    HOW_TO_BE_FORGOTTEN = auto()
    HOW_TO_UNDO = auto()
    I_HOLD_NOTHING = auto()
    MORE_ELSEWHERE = auto()
    NOTE_DROPPED = auto()
    NOTE_KEPT = auto()
    NOTE_SHARED = auto()
    NOTHING_CHANGED = auto()
    NOTHING_FOR_YOU = auto()
    NOTHING_FOUND = auto()
    NOTHING_NEW = auto()
    NOTHING_TO_RECAP = auto()
    NOTHING_TO_UNDO = auto()
    NOT_A_PERSON = auto()
    NOT_DONE = auto()
    NOT_REPEATED = auto()
    NOT_SHARED = auto()
    NO_GOOD_ANSWER = auto()
    NO_TIME_YET = auto()
    ONLY_ADMINS_SCHEDULE = auto()
    ONLY_FOR_YOURSELF = auto()
    ONLY_HERE = auto()
    POSTED_BY = auto()
    READ_IN_PART = auto()
    READ_IN_ZONE = auto()
    REMINDER = auto()
    REMINDER_CANCELLED = auto()
    REMINDER_FROM = auto()
    REMINDER_MOVED = auto()
    REMINDER_SET = auto()
    REMINDER_WHOM = auto()
    REOPENED = auto()
    REPEATS = auto()
    REPEATS_UNTIL = auto()
    REQUEST_SET = auto()
    SCHEDULED_BY = auto()
    SINCE = auto()
    SOLVED_BEFORE = auto()
    SOME_OF_IT = auto()
    STILL_OPEN = auto()
    THEY_REFUSE = auto()
    TOO_LONG = auto()
    TOO_MANY = auto()
    TWO_READINGS = auto()
    UNDONE = auto()
    UNSURE_OF_ACTION = auto()
    WAS_SAID = auto()
    WELCOME = auto()
    WHAT_I_HOLD = auto()
    WHICH_ONE = auto()
    WHICH_ZONE = auto()
    WITHOUT_MY_MODEL = auto()
    OUT_OF_TOKENS = auto()
    ZONE_SET = auto()

    def in_language(self, code: str, **values: object) -> str:
        """In English, if it has not been put into that language."""
        texts = _texts()[self]
        return texts.get(code, texts["en"]).format(**values)

    def ends(self, text: str) -> bool:
        """In any language."""
        return text.endswith(tuple(_texts()[self].values()))

    def opens(self, text: str) -> bool:
        """In any language."""
        return text.startswith(tuple(_texts()[self].values()))


@cache
def _texts() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("phrases.toml").read_text(encoding="utf-8"))
