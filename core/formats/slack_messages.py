"""The words in one of Slack's message objects."""

from collections.abc import Iterator, Mapping
from typing import Any

from core.conversation.events import Content, Person
from core.formats import mrkdwn

Payload = Mapping[str, Any]

SPEECH = (None, "thread_broadcast", "file_share", "me_message", "bot_message")
"""The subtypes that are no notices."""


def content_of(message: Payload, people: Mapping[str, Person]) -> Content:
    text = message.get("text") or ""
    cards = [*map(_attachment_text, message.get("attachments") or ()), *_block_texts(message)]
    ids = (key for part in (text, *cards) for key in mrkdwn.user_ids(part))
    names = {key: people[key].name for key in ids if key in people}
    return Content(
        text=mrkdwn.to_markdown(text, names),
        tagged=tuple(people.get(i) or Person(i, "someone") for i in mrkdwn.tagged_ids(text)),
        embeds=tuple(mrkdwn.to_markdown(card, names) for card in cards if card and card != text),
        attachments=tuple(file.get("name") or "file" for file in message.get("files") or ()),
    )


def _attachment_text(attachment: Payload) -> str:
    """Link previews and forwarded messages both arrive as attachments."""
    parts = [attachment.get(key) for key in ("pretext", "author_name", "title", "text")]
    parts += [f"{f.get('title', '')}: {f.get('value', '')}" for f in attachment.get("fields") or ()]
    return "\n".join(part for part in parts if part) or attachment.get("fallback", "")


def _block_texts(message: Payload) -> Iterator[str]:
    """What an app laid out in blocks. A person's `rich_text` blocks only repeat `text`."""
    for block in message.get("blocks") or ():
        if block.get("type") in ("section", "header"):
            for part in (block.get("text"), *block.get("fields", ())):
                yield part.get("text", "") if part else ""
