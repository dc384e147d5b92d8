"""The buttons under a reply. Each runs a command, so it outlasts a restart."""

from collections.abc import Sequence
from typing import Any

import discord

from bot.commands.spec import ROOT
from bot.outlet import Button

_PREFIX, _LONGEST_LABEL = f"{ROOT}:", 80


def view_of(buttons: Sequence[Button]) -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    for button in buttons:
        label = button.label[:_LONGEST_LABEL]
        view.add_item(discord.ui.Button(label=label, custom_id=_PREFIX + button.command))
    view.stop()  # discord.py then keeps nothing of it, and leaves the press to us.
    return view


def command_pressed(interaction: discord.Interaction) -> str | None:
    data: Any = interaction.data or {}
    key = str(data.get("custom_id", ""))
    return key.removeprefix(_PREFIX) if key.startswith(_PREFIX) else None
