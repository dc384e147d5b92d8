"""Replies and the lines that they answer, as far as mentions show. It needs no links."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from core.conversation.events import Message, Person
from core.listening.names import MaskedText
from core.research.corpus.logs import Log

Pair = tuple[str, str]
"""A reply, and the line that it most likely replies to."""

_LONGEST_WAIT, _QUICK = timedelta(minutes=30), timedelta(minutes=2)


def reply_pairs(log: Log, wordings: Sequence[MaskedText]) -> Iterator[Pair]:
    """A mention is taken to answer that person's latest line, and so is a turn in a talk of two.

    Lines that people have linked are left out: the listener must not meet an encoder that has
    already seen their answers.
    """
    latest: dict[Person, tuple[Message, str]] = {}
    speakers: list[Person] = []
    for message, wording in zip(log.messages, wordings, strict=True):
        if message.id in log.links:
            return
        other, wait = next(iter(message.addressees), None), _LONGEST_WAIT
        if not other and len(set(speakers[-4:])) == 2 and message.author in speakers[-4:]:
            other, wait = speakers[-1], _QUICK
        if other in latest and other != message.author and not message.author.is_bot:
            parent, text = latest.pop(other)
            if text and wording.text and message.time - parent.time <= wait:
                yield wording.text, text
        latest[message.author] = message, wording.text
        speakers.append(message.author)
