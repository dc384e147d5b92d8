"""The buttons under a reply. Each runs a command, so it outlasts a restart."""

from collections.abc import Sequence
from typing import Any

import discord

from bot.commands.spec import LONGEST_IN_A_FORM, ROOT, Form
from bot.outlet import Button

_PREFIX, _FOR_A_FORM, _LONGEST_LABEL = f"{ROOT}:", f"{ROOT}:form:", 80


def view_of(buttons: Sequence[Button]) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    for button in buttons:
        label = button.label[:_LONGEST_LABEL]
        key = (_FOR_A_FORM if button.opens_a_form else _PREFIX) + button.command
        view.add_item(discord.ui.Button(label=label, custom_id=key))
    view.stop()  # discord.py then keeps nothing of it, and leaves the press to us.
    return view


def command_pressed(interaction: discord.Interaction) -> str | None:
    key = _key_of(interaction, discord.InteractionType.component)
    return key.removeprefix(_FOR_A_FORM).removeprefix(_PREFIX) if key.startswith(_PREFIX) else None


def opens_a_form(interaction: discord.Interaction) -> bool:
    """A form can only be the first response, so such a press must not be deferred."""
    return _key_of(interaction, discord.InteractionType.component).startswith(_FOR_A_FORM)


def modal_of(form: Form) -> discord.ui.Modal:
    modal = discord.ui.Modal(title=form.title, custom_id=_PREFIX + form.key)
    box: discord.ui.TextInput[discord.ui.Modal] = discord.ui.TextInput(
        style=discord.TextStyle.paragraph, default=form.text, max_length=LONGEST_IN_A_FORM
    )
    modal.add_item(discord.ui.Label(text="The answer", component=box))
    modal.stop()
    return modal


def form_sent(interaction: discord.Interaction) -> tuple[str, dict[str, str]] | None:
    """The command that it is for, with its arguments."""
    if not (key := _key_of(interaction, discord.InteractionType.modal_submit)).startswith(_PREFIX):
        return None
    data: Any = interaction.data
    return Form.sent(key.removeprefix(_PREFIX), data["components"][0]["component"]["value"])


def _key_of(interaction: discord.Interaction, kind: discord.InteractionType) -> str:
    data: Any = interaction.data or {}
    return str(data.get("custom_id", "")) if interaction.type is kind else ""
