"""A message as a database row, with all that people wrote sealed in one column."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from core.conversation.events import Content, Message, Person, Space, Visibility
from storage.cipher import Cipher, places_in
from storage.errors import StorageError
from storage.schema import key_of


def to_row(message: Message, cipher: Cipher, **more: object) -> dict[str, Any]:
    """`more` is sealed with it, and `body_of` gives it back."""
    content = message.content
    body = {
        "author": _packed(message.author),
        "text": content.text,
        "tagged": [_packed(person) for person in content.tagged],
        "embeds": content.embeds,
        "attachments": content.attachments,
        "visibility": message.visibility,
        "reply_to": message.reply_to,
        "reply_to_author": message.reply_to_author and _packed(message.reply_to_author),
        "title": message.title,
        "addressees": [_packed(person) for person in message.addressees],
        "in_private_thread": message.in_private_thread,
        **more,
    }
    return {
        **key_of(message.space, message.id),
        "thread": message.space.thread,
        "sent_at": message.time,
        "author_id": message.author.id,
        "body": cipher.seal_json(body, *key_of(message.space, message.id).values()),
    }


def body_of(row: sa.Row[Any], cipher: Cipher) -> Any:
    return cipher.unseal_json(row.body, row.platform, row.server, row.channel, row.message_id)


def from_row(row: sa.Row[Any], cipher: Cipher) -> Message:
    space = Space(row.platform, row.server, row.channel, row.thread)
    body = body_of(row, cipher)
    return Message(
        space=space,
        id=row.message_id,
        time=row.sent_at,
        author=Person(*body["author"]),
        content=Content(
            text=body["text"],
            tagged=tuple(Person(*fields) for fields in body["tagged"]),
            embeds=tuple(body["embeds"]),
            attachments=tuple(body["attachments"]),
        ),
        visibility=Visibility(body["visibility"]),
        reply_to=body["reply_to"],
        reply_to_author=body["reply_to_author"] and Person(*body["reply_to_author"]),
        title=body["title"],
        addressees=tuple(Person(*fields) for fields in body["addressees"]),
        in_private_thread=body.get("in_private_thread", False),
    )


def positions_naming(
    person_id: str, channel: Space, rows: Iterable[Sequence[Any]], cipher: Cipher
) -> list[int]:
    """Each row is a position, an id and a body. Only the bytes are looked at, which is quick."""
    place, packed = places_in(*channel.home, channel.channel), f"[{json.dumps(person_id)},".encode()
    found = []
    for position, message_id, body in rows:
        try:
            if packed in cipher.unseal(body, place(message_id)):
                found.append(position)
        except StorageError:  # Nobody can read a damaged row.
            continue
    return found


def _packed(person: Person) -> list[Any]:
    return [person.id, person.name, person.is_bot, person.relay]
