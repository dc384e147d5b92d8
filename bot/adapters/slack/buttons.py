"""The buttons under a reply. Each runs a command, so it outlasts a restart."""

from collections.abc import Sequence
from typing import Any

from bot.outlet import Button

PREFIX = "run:"
LONGEST_SECTION = 2900
"""Slack's limit for a block is 3,000 characters, and the opening mention takes some."""
_LONGEST_LABEL = 75


def with_buttons(text: str, buttons: Sequence[Button]) -> list[dict[str, Any]]:
    """`text` is mrkdwn."""
    elements = [
        {
            "type": "button",
            "action_id": PREFIX + button.command,
            "text": {"type": "plain_text", "text": button.label[:_LONGEST_LABEL]},
        }
        for button in buttons
    ]
    return [
        {"type": "section", "text": {"type": "mrkdwn", "text": text, "verbatim": True}},
        {"type": "actions", "elements": elements},
    ]
