"""Messages as lines on a terminal."""

import re

from core.conversation.events import Message, Visibility

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Members' text can neither steer the terminal nor pass for a line of its own."""
    return _CONTROL.sub("", text).replace("\n", "\n      | ")


def line(message: Message) -> str:
    to = f" -> {message.reply_to_author.name}" if message.reply_to_author else ""
    dm = " (DM)" if message.visibility is Visibility.DM else ""
    return printable(f"{message.author.name}{to}{dm}: {message.text}".rstrip())
