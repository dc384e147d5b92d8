"""Whether a message wanted a reply, as far as the reply links and its wording show."""

import re
from collections.abc import Sequence

from core.research.corpus.generic import telling_words

_QUESTION = re.compile(
    r"\?|^\W*(?:how (?:do|can|to|would)|what(?:'s| is| do)|where(?:'s| is| do| can)|why (?:is|do)"
    r"|is there|(?:can|could|does|has) (?:some|any)\w+)\b|\bany (?:ideas?|help|suggestions?)\b"
)
_CLOSING = re.compile(
    r"\b(?:thanks?|thx|thanx|ty|cheers|bye|night|(?:that|it) (?:worked|works|did it|fixed it)"
    r"|works now|working now|nvm|never ?mind)\b"
)
_GOES_ON = re.compile(r"\b(?:but|not|still|however|though|if|when|except)\b|n'?t\b")
_SUBSTANCE = 3


def wanted_reply(text: str, replies: Sequence[str], *, opens: bool) -> bool | None:
    """All texts are in lower case, without names. None where the log does not show.

    A question wants an answer even if it gets none, and "you're welcome" answers "thanks"
    though nobody was waiting for it.
    """
    if _QUESTION.search(text):
        return True
    if _CLOSING.search(text) and not _GOES_ON.search(text) and len(text.split()) < 15:
        return False
    if any("?" in reply or len(telling_words(reply)) >= _SUBSTANCE for reply in replies):
        return True
    # In a busy room many a problem goes by unanswered.
    return None if opens and len(telling_words(text)) >= _SUBSTANCE else False
