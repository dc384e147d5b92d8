"""The Undo button under a receipt. It runs the command `undo`, so it outlasts a restart."""

from typing import Any

UNDO_ACTION = "undo"
LONGEST_SECTION = 2900
"""Slack's limit for a block is 3,000 characters, and the opening mention takes some."""


def with_undo_button(text: str) -> list[dict[str, Any]]:
    """`text` is mrkdwn."""
    label = {"type": "plain_text", "text": "Undo"}
    return [
        {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}},
        {
            "type": "actions",
            "elements": [{"type": "button", "action_id": UNDO_ACTION, "text": label}],
        },
    ]
