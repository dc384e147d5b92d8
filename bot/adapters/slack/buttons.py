"""The buttons under a reply. Each runs a command, so it outlasts a restart."""

from collections.abc import Mapping, Sequence
from typing import Any

from bot.commands.spec import LONGEST_IN_A_FORM, Form
from bot.outlet import Button

PREFIX, FORM = "run:", "form"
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


def view_of(form: Form, channel_id: str) -> dict[str, Any]:
    box = {"type": "plain_text_input", "action_id": "text", "multiline": True}
    box |= {"initial_value": form.text, "max_length": LONGEST_IN_A_FORM}
    label = {"type": "plain_text", "text": "The answer"}
    return {
        "type": "modal",
        "callback_id": FORM,
        "private_metadata": f"{channel_id} {form.key}",
        "title": {"type": "plain_text", "text": form.title},
        "submit": {"type": "plain_text", "text": "Post"},
        "blocks": [{"type": "input", "block_id": "text", "label": label, "element": box}],
    }


def form_sent(view: Mapping[str, Any]) -> tuple[str, str, dict[str, str]]:
    """The channel where it was opened, the command that it is for, and its arguments."""
    channel_id, _, key = view["private_metadata"].partition(" ")
    return channel_id, *Form.sent(key, view["state"]["values"]["text"]["text"]["value"] or "")
