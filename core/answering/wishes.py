"""Whether somebody who speaks to the bot wants something of its memory."""

from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from core.conversation.events import Message, Person
from core.listening.line_encoder import LineEncoder
from core.listening.names import MaskedText, plain_words
from core.listening.purposes import Purpose, is_likely
from core.text.markup import CODE, LINK

_WANTED = 0.3
"""These requests are likelier in a line to the bot than in the lines that the listener learnt."""
_LONGEST_REQUEST, _TAKES_IT_BACK = 300, 0.25
_FOR_THEM = (
    "is there anything for me?",
    "are there any tasks for me?",
    "what are my to-dos?",
    "do I have action items?",
    "was anything assigned to me?",
    "did anybody need me?",
    "did anyone mention me?",
)
"""The listener has no purpose for these, so a request is compared with them by meaning."""
_SAME_MEANING = 0.7


class Wish(Enum):
    PAST = auto()
    CATCH_UP = auto()
    FOR_THEM = auto()
    """Only that part of a catch-up."""
    NOTE = auto()
    REMINDER = auto()
    DROP_NOTE = auto()
    QUESTION = auto()
    """Any other question, which something said earlier may happen to answer."""


ERRANDS = (Wish.NOTE, Wish.REMINDER, Wish.DROP_NOTE)
_PURPOSES = {
    Wish.PAST: Purpose.ASKS_ABOUT_PAST,
    Wish.CATCH_UP: Purpose.ASKS_FOR_RECAP,
    Wish.NOTE: Purpose.ASKS_FOR_NOTE,
    Wish.REMINDER: Purpose.ASKS_FOR_REMINDER,
}


def wish_in(
    text: str, fragments: Sequence[Message], me: Person, encoder: LineEncoder
) -> Wish | None:
    line = encoder.read(MaskedText(plain_words(text)))
    purposes = line.purposes
    wish = max(_PURPOSES, key=lambda wish: purposes.get(_PURPOSES[wish], 0.0))
    is_wanted = purposes.get(_PURPOSES[wish], 0.0) >= _WANTED
    if is_wanted and wish in ERRANDS:
        takes_it_back = wish is Wish.NOTE and purposes[Purpose.WITHDRAWS] >= _TAKES_IT_BACK
        return Wish.DROP_NOTE if takes_it_back else wish
    if any(_brings_its_subject(message, me) for message in fragments):
        return None
    if (_examples(encoder) @ line.meaning).max() >= _SAME_MEANING:
        return Wish.FOR_THEM
    if is_wanted:
        return wish
    asks = is_likely(Purpose.ASKS, purposes) or is_likely(Purpose.WANTS_REPLY, purposes)
    return Wish.QUESTION if asks and not is_likely(Purpose.FOLLOWS_ON, purposes) else None


@lru_cache(2)
def _examples(encoder: LineEncoder) -> NDArray[np.float32]:
    return np.array([encoder.meaning_of(example) for example in _FOR_THEM])


def _brings_its_subject(message: Message, me: Person) -> bool:
    """A "tl;dr" with a link, a paste or somebody's post is about that, and not about the room."""
    text = message.text
    has_paste = len(text) > _LONGEST_REQUEST or any("\n" in code for code in CODE.findall(text))
    points_at_one = (
        message.reply_to_author not in (None, me) and message.reply_to != message.space.thread
    )
    return bool(has_paste or points_at_one or message.content.attachments or LINK.search(text))
