"""A recap of one subject, such as "the potluck", and not of a period."""

import re
from collections.abc import Sequence

from core.listening.names import Rank
from core.recaps.pastes import is_a_paste
from core.search.message_results import MessageResult
from core.search.terms import terms_in
from core.text.words import words

_EVERYDAY_WORDS, _FIRST_RESULTS, _LEAST_LINES, _MOST_LINES = 2500, 10, 2, 7
_EMPTY_WORDS = 200
_ABOUT = re.compile(
    r"\b(?:on|about|re|regarding|über|zu[mr]?|sobre|sur|su\w{0,3}|over|про) ((?:\S+ ?){1,3})", re.I
)
"""An everyday word is a subject only if it follows one of these."""


def on_the_subject(
    subject: str, request: str, results: Sequence[MessageResult], rank: Rank
) -> list[MessageResult]:
    """Nothing unless a telling word of `subject` runs through the best results.

    `subject` is the request, less the words that any request for a recap may hold.
    """
    named = set(words(" ".join(_ABOUT.findall(request))))
    telling = (
        word
        for word in words(subject)
        if (rank(word) or _EVERYDAY_WORDS) >= (_EMPTY_WORDS if word in named else _EVERYDAY_WORDS)
    )
    wanted = set(terms_in(" ".join(telling)))
    usable = [each for each in results if not is_a_paste(each.found.message.text)]
    holding = [each for each in usable if wanted & set(terms_in(each.found.message.text))]
    if sum(each in holding for each in usable[:_FIRST_RESULTS]) < _LEAST_LINES:
        return []
    return holding[:_MOST_LINES]
