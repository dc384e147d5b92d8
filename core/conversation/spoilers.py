"""Keeping spoilers hidden when a message is quoted or given to a model as evidence."""

import re

from core.conversation.events import Message
from core.text.markup import CODE, blank_out

HIDDEN = "▒▒▒"
_SPOILER = re.compile(r"\|\|(?:(?!\|\|).)+\|\|", re.DOTALL)


def without_spoilers(message: Message) -> str:
    """Its whole text. Slack has no spoilers, so there the marks mean "or"."""
    text = message.content.full_text
    if "||" not in text or message.space.platform == "slack":
        return text
    parts, start = [], 0
    for spoiler in _SPOILER.finditer(blank_out(text, CODE)):
        parts += [text[start : spoiler.start()], HIDDEN]
        start = spoiler.end()
    return "".join([*parts, text[start:]])
