"""Owning up to an image, a file or a link that was not read.

A model that is only told so guesses.
"""

import re

from core.guard.fixed_lines import FixedLine
from core.prompts.request import Request, Unread
from core.text.markup import LINK
from core.text.words import keywords

_ATTACHMENT = re.compile(r"\[attachment: [^\n]*\]")
_POINTS_AT_IT = re.compile(
    r"\b(?:image|picture|pic|photo|screenshot|screen ?shot|meme|diagram|attached|look|see)s?\b",
    re.IGNORECASE,
)
_ADMITS = re.compile(
    r"\b(?:can.?t|cannot|unable to|not able to) (?:see|view|open|access|read|browse)\b"
    r"|\b(?:haven.?t|have not) (?:opened|read)\b",
    re.IGNORECASE,
)
_ENOUGH_TO_GO_ON = 3
_DENSE_WORD = re.compile("[\u3040-\u30ff\u4e00-\u9fff]{3}")
"""About a word, in scripts that have no spaces."""


def needs_the_image(request: Request) -> bool:
    """Whether the words alone leave nothing to answer."""
    asked = _ATTACHMENT.sub("", request.question)
    size = len(keywords(_POINTS_AT_IT.sub("", asked))) + len(_DENSE_WORD.findall(asked))
    return request.has_image and size < _ENOUGH_TO_GO_ON


def needs_what_is_unread(request: Request) -> bool:
    """The same, for whatever the question holds that was not read."""
    asked = LINK.sub("", _ATTACHMENT.sub("", request.question))[:2000]
    size = len(keywords(asked)) + len(_DENSE_WORD.findall(asked))
    is_bare = bool(request.unread) and size <= _ENOUGH_TO_GO_ON
    return (is_bare or needs_the_image(request)) and not (
        request.sources or request.materials or request.images or request.tools
    )


def admission(request: Request) -> FixedLine | None:
    if request.has_image:
        return FixedLine.CANNOT_SEE
    if Unread.FILE in request.unread:
        return FixedLine.CANNOT_OPEN_FILE
    return FixedLine.CANNOT_OPEN_LINK if request.unread else None


def admits_blindness(text: str) -> bool:
    return bool(_ADMITS.search(text))
