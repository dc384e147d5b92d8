"""The words in one of Slack's message objects."""

from collections.abc import Mapping
from typing import Any

from core.conversation.events import Content, Person
from core.formats import mrkdwn

Payload = Mapping[str, Any]

SPEECH = (None, "thread_broadcast", "file_share", "me_message", "bot_message")
"""The subtypes that are no notices."""


def content_of(
    message: Payload, people: Mapping[str, Person], channels: Mapping[str, str] | None = None
) -> Content:
    text, *cards = texts_in(message)
    ids = (key for part in (text, *cards) for key in mrkdwn.user_ids(part))
    names = {**(channels or {}), **{key: people[key].name for key in ids if key in people}}
    return Content(
        text=mrkdwn.to_markdown(text, names),
        tagged=tuple(people.get(i) or Person(i, "someone") for i in mrkdwn.tagged_ids(text)),
        embeds=tuple(mrkdwn.to_markdown(card, names) for card in cards),
        attachments=tuple(file.get("name") or "file" for file in message.get("files") or ()),
    )


def texts_in(message: Payload) -> list[str]:
    """In mrkdwn: its own text first, and then each card that says something more."""
    text, blocks = message.get("text") or "", message.get("blocks") or ()
    # A person's `rich_text` block only repeats `text`. An app's `text` is just a notification.
    if text and not message.get("bot_id"):
        blocks = [block for block in blocks if block.get("type") != "rich_text"]
    cards = [*map(_attachment_text, message.get("attachments") or ()), *map(_text_of, blocks)]
    return [text, *(card for card in cards if card and card != text)]


def _attachment_text(attachment: Payload) -> str:
    """Link previews, forwarded messages and many apps' alerts arrive as attachments."""
    parts = [attachment.get(key) for key in ("pretext", "author_name", "title", "text")]
    parts += [f"{f.get('title', '')}: {f.get('value', '')}" for f in attachment.get("fields") or ()]
    parts += map(_text_of, attachment.get("blocks") or ())
    return "\n".join(part for part in parts if part) or attachment.get("fallback", "")


def _text_of(node: Payload | None) -> str:
    """One Block Kit block or element, with all that is within it. Buttons and menus say nothing."""
    if not node:
        return ""
    within = [_text_of(child) for child in node.get("elements") or ()]
    match kind := node.get("type"):
        case "section" | "header":
            return "\n".join(
                filter(None, map(_text_of, (node.get("text"), *node.get("fields", ()))))
            )
        case "context":
            return " ".join(filter(None, within))
        case "rich_text":
            return "\n".join(filter(None, within))
        case "rich_text_list":
            return "\n".join(f"• {item}" for item in within)
        case "rich_text_section":
            return "".join(within)
        case "rich_text_preformatted":
            return f"```\n{''.join(within)}\n```"
        case "rich_text_quote":
            return "\n".join(f"&gt; {line}" for line in "".join(within).splitlines())
        case "table":
            return "\n".join(" | ".join(map(_text_of, row)) for row in node.get("rows", ()))
        case "mrkdwn" | "plain_text" | None:
            return str(node.get("text", ""))
        case "text" | "raw_text" | "markdown":
            return mrkdwn.escape(node.get("text", ""))
        case "link":
            label = mrkdwn.escape(node.get("text") or "")
            return f"<{mrkdwn.escape(node.get('url', ''))}{f'|{label}' if label else ''}>"
        case "user" | "channel":
            return f"<{'@' if kind == 'user' else '#'}{node.get(f'{kind}_id')}>"
        case "emoji":
            return f":{node.get('name')}:"
    return ""
