"""Owning up to an image, a file or a link that was not read.

A model that is only told so guesses.
"""

import re

from core.prompts.request import Request, Unread
from core.text.markup import LINK
from core.text.phrases import Phrase
from core.text.words import keywords

_ATTACHMENT = re.compile(r"\[attachment: [^\n]*\]")
_ENOUGH_TO_GO_ON = 3
_DENSE_WORD = re.compile("[\u3040-\u30ff\u4e00-\u9fff]{3}")
"""About a word, in scripts that have no spaces."""


def needs_the_image(request: Request) -> bool:
    """Whether the words alone leave nothing to answer."""
    asked = _ATTACHMENT.sub("", request.question)
    size = len(keywords(asked)) + len(_DENSE_WORD.findall(asked))
    return request.has_image and size < _ENOUGH_TO_GO_ON


def needs_what_is_unread(request: Request) -> bool:
    """The same, for whatever the question holds that was not read."""
    asked = LINK.sub("", _ATTACHMENT.sub("", request.question))[:2000]
    size = len(keywords(asked)) + len(_DENSE_WORD.findall(asked))
    is_bare = bool(request.unread) and size <= _ENOUGH_TO_GO_ON
    return (is_bare or needs_the_image(request)) and not (
        request.briefing or request.materials or request.images or request.tools
    )


def admission(request: Request) -> Phrase | None:
    if request.has_image:
        return Phrase.CANNOT_SEE
    if Unread.FILE in request.unread:
        return Phrase.CANNOT_OPEN_FILE
    return Phrase.CANNOT_OPEN_LINK if request.unread else None
