"""Replies not worth learning: they fit anywhere, or only make sense to a channel bot."""

import re

from core.text.masking import LINK_MASK, NAME_MASK
from core.text.safety import is_unsafe

_STOCK_PHRASE = re.compile(
    r"\b(?:i (?:do ?n[o']?t|dont) know|you(?:'re| are|r|re) (?:very )?welcome|no idea|dunno|idk)\b"
)
_FILLER_WORDS = """
    a ah ahh aha all alot alright and anytime aw bye cheers cool d evening fine for good got great
    ha haha hah he heh hehe hello help hey hi hiya hm hmm hmmm huh i indeed is it k kk know later
    lol lot luck m man me morning much my nah nice night no nope not np o oh ok okay oops p please
    prob problem really right s see so sorry sure thank thanks thanx that the then there thx too
    true try ty u very welcome well what why will worries wow xd ya yay yea yeah yep yes yo you yup
    yw
"""
_FILLER = frozenset(_FILLER_WORDS.split())
_LETTERS = re.compile(r"[^\W\d_]+")


def telling_words(text: str) -> list[str]:
    """The words of lower-case text, less greetings, thanks and the like."""
    return [word for word in _LETTERS.findall(text) if word not in _FILLER]


def is_worth_learning(reply: str) -> bool:
    """Judge a masked reply."""
    return not (
        not telling_words(reply.replace(NAME_MASK, " ").replace(LINK_MASK, " "))
        or reply.startswith("!")
        or _STOCK_PHRASE.search(reply)
        or is_unsafe(reply)
    )
