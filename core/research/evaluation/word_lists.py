"""English word lists for what a line is for: the baseline that the listener is measured beside."""

import re
from collections.abc import Callable

from core.listening.purposes import Purpose
from core.policy.phrases import plainly_asks_for_quiet
from core.search.query import plain_question
from core.text.words import keywords

_NO_LONGER_NEEDED = re.compile(
    r"\b(?:never ?mind|nvm)\b"
    r"|\b(?:nm|(?:figured|worked|sorted) (?:it|this|that) out|problem solved|ignore (?:that|me)"
    r"|(?:fixed|solved|found|got) (?:it|the (?:problem|issue|answer))"
    r"|(?:works|working|fixed|solved|sorted) now)(?: (?:now|myself|thanks|thx))?(?:\W*$|[,.!] )",
    re.IGNORECASE,
)
_DENIAL = re.compile(
    r"\?|\b(?:not|but|still|if|never(?! ?mind)|no(?:body| one)|any\w+)\b|n['’]t\b", re.IGNORECASE
)
_THANKS = re.compile(
    r"\b(?:thanks?|thx|ty|cheers|worked|perfect|great|awesome|got it)\b", re.IGNORECASE
)
_ASKS = re.compile(
    r"\?|？|\b(?:how|why|where|when|which|who|whats?|is there|can (?:i|you|we)|do i|does"
    r"|should i)\b",
    re.IGNORECASE,
)
_GRACES = frozenset(
    keywords("nice cool good helped helpful works fixed solved mate buddy really lot")
)
_WORKED = re.compile(
    r"\b(?:works|working now|fixed|solved|sorted|did (?:it|the trick)|that was it)\b", re.IGNORECASE
)
_FAILED = re.compile(
    r"(?:n['’]?t|\bnot|\bnever) (?:\w+ )?(?:work|help|fix|solve|change)|\bno (?:luck|dice|change)\b"
    r"|\bstill (?:\w+ )?(?:fail|broken|crash|get|see|not|the same|happen|does)|\bsame (?:error"
    r"|problem)",
    re.IGNORECASE,
)


def takes_question_back(text: str) -> bool:
    return bool(_NO_LONGER_NEEDED.search(text)) and not _DENIAL.search(text)


def asks(text: str) -> bool:
    return bool(_ASKS.search(text))


def gives_thanks(text: str) -> bool:
    return bool(_THANKS.search(text))


def is_small_talk(text: str) -> bool:
    """Greetings and thanks, which no source answers and which need no "I don't know"."""
    subject = set(keywords(_THANKS.sub("", plain_question(text)))) - _GRACES
    return (
        not subject
        and not asks(text)
        and (plain_question(text) != text.strip() or gives_thanks(text))
    )


def confirms(text: str) -> bool:
    return (
        not denies(text) and "?" not in text and (gives_thanks(text) or bool(_WORKED.search(text)))
    )


def denies(text: str) -> bool:
    return bool(_FAILED.search(text))


WORD_LISTS: dict[Purpose, Callable[[str], bool]] = {
    Purpose.ASKS: asks,
    Purpose.THANKS: gives_thanks,
    Purpose.CONFIRMS: confirms,
    Purpose.DISPUTES: denies,
    Purpose.ASKS_FOR_QUIET: plainly_asks_for_quiet,
    Purpose.WITHDRAWS: takes_question_back,
    Purpose.GREETS: is_small_talk,
}
