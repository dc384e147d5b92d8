"""A conversation as the generators read it: (speaker, addressee, text)."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from core.conversation.addressing import without_address
from core.conversation.events import Message

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Turn:
    speaker: str
    addressees: tuple[str, ...]
    """Empty for the room."""
    text: str


def turn_of(message: Message) -> Turn:
    """People appear by id, and the names that address the message are cut from its text."""
    content = replace(message.content, text=without_address(message))
    return Turn(message.author.id, tuple(p.id for p in message.addressees), content.full_text)


def window_with(items: Sequence[T], index: int, size: int) -> list[T]:
    """The last `size` items, with the one at `index` in place of the oldest if it is older."""
    start = max(len(items) - size, 0)
    if index >= start:
        return list(items[start:])
    return [items[index], *items[start + 1 :]]
