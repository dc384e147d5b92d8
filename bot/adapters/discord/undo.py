"""The Undo button under a receipt. It runs the command `undo`, so it outlasts a restart."""

from typing import Any

import discord

from bot.commands.spec import ROOT

_BUTTON_ID = f"{ROOT}:undo"


def undo_button() -> discord.ui.View:
    view = discord.ui.View(timeout=None)
    view.add_item(discord.ui.Button(label="Undo", custom_id=_BUTTON_ID))
    view.stop()  # discord.py then keeps nothing of it, and leaves the press to us.
    return view


def is_undo(interaction: discord.Interaction) -> bool:
    data: Any = interaction.data or {}
    return bool(data.get("custom_id") == _BUTTON_ID)
