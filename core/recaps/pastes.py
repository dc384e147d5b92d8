"""Telling talk from what was pasted: code, logs, keys and the like."""

import re

from core.text.markup import LINK

_BLOCK = re.compile(r"```.*?(?:```|\Z)|-----BEGIN .*|(?:^(?: {4}|\t).*\n?){2,}", re.DOTALL | re.M)
_LONGEST_WORD, _SHARE_OF_PROSE = 40, 0.7
_PROSE = re.compile(
    r"\W{0,3}(?:[^\W\d_]|['’-])+\W{0,4}|[\d.,:%$€£-]{1,10}\w{0,2}\W?|@\S+|\W{1,3}|.*[^\x00-\u2e7f].*"
)


def without_pastes(text: str) -> str:
    return " ".join(_BLOCK.sub(" … ", text[:4000]).split()).strip("… ")


def is_a_paste(text: str) -> bool:
    """Whether too little of it is in words to be worth retelling."""
    parts = LINK.sub("link", without_pastes(text)).split()
    prose = (part for part in parts if _PROSE.fullmatch(part[:200]))
    size = sum(len(part) for part in prose if len(part) <= _LONGEST_WORD or not part.isascii())
    return size <= _SHARE_OF_PROSE * sum(map(len, parts))
