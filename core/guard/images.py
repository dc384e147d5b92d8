"""Owning up to an image that the bot cannot see. A model that is merely told so will guess."""

import re

from core.prompts.request import Request
from core.text.words import keywords

_ATTACHMENT = re.compile(r"\[attachment: [^\n]*\]")
_POINTS_AT_IT = re.compile(
    r"\b(?:image|picture|pic|photo|screenshot|screen ?shot|meme|diagram|attached|look|see)s?\b",
    re.IGNORECASE,
)
_ADMITS = re.compile(
    r"\b(?:can.?t|cannot|unable to|not able to) (?:see|view|open)\b", re.IGNORECASE
)
_ENOUGH_TO_GO_ON = 3
_DENSE_WORD = re.compile("[\u3040-\u30ff\u4e00-\u9fff]{3}")
"""About a word, in scripts that have no spaces."""


def needs_the_image(request: Request) -> bool:
    """Whether the words alone leave nothing to answer."""
    asked = _ATTACHMENT.sub("", request.question)
    size = len(keywords(_POINTS_AT_IT.sub("", asked))) + len(_DENSE_WORD.findall(asked))
    return request.has_image and size < _ENOUGH_TO_GO_ON


def admits_blindness(text: str) -> bool:
    return bool(_ADMITS.search(text))
