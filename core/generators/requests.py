"""Preparing what a generator needs to answer a burst of messages."""

import zlib
from collections.abc import Sequence
from dataclasses import replace

from core.conversation.context import Context
from core.conversation.events import Message, Person, Visibility
from core.conversation.turns import turn_of
from core.generators.base import Request


def request_for(fragments: Sequence[Message], context: Context, me: Person) -> Request:
    """The fragments become one turn, which is there even if they have left the context."""
    last = fragments[-1]
    ids = {fragment.id for fragment in fragments}
    # A transcript may put private lines in the same channel as public ones.
    messages = [m for m in context.messages if m.visibility in (last.visibility, Visibility.PUBLIC)]
    others = [message for message in messages if message.id not in ids]
    end = next((index for index, message in enumerate(messages) if message.id == last.id), 0)
    focus = sum(message.id not in ids for message in messages[:end])

    pieces = [turn_of(fragment) for fragment in fragments]
    addressees = tuple(dict.fromkeys(person for piece in pieces for person in piece.addressees))
    text = " ".join(piece.text for piece in pieces if piece.text)
    turns = [turn_of(message) for message in others]
    turns.insert(focus, replace(pieces[-1], addressees=addressees or (me.id,), text=text))
    if context.title:
        turns[0] = replace(turns[0], text=f"{context.title}\n{turns[0].text}".strip())

    people = [p for message in (*others, *fragments) for p in (*message.addressees, message.author)]
    return Request(
        context=turns,
        speaker=me.id,
        addressee=last.author.id,
        focus=focus,
        names={person.id: person.name for person in (*people, me)},
        seed=zlib.crc32(f"{last.space.channel}/{last.id}/{text}".encode(errors="replace")),
    )
