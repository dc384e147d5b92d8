"""The buttons with which a member allows a tool call, or declines it."""

import asyncio
from typing import Any
from weakref import WeakSet

import discord

_WAITING: WeakSet["ApprovalButtons"] = WeakSet()


def is_left_over(interaction: discord.Interaction) -> bool:
    """It is a press of a button that nothing waits for, as after a crash."""
    data: Any = interaction.data or {}
    buttons = (button for view in _WAITING for button in view.children)
    is_awaited = any(getattr(each, "custom_id", "") == data.get("custom_id") for each in buttons)
    return interaction.type is discord.InteractionType.component and not is_awaited


class ApprovalButtons(discord.ui.View):
    def __init__(self, member_id: str) -> None:
        super().__init__(timeout=None)
        self._member_id = member_id
        self.answer: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        _WAITING.add(self)

    def stop(self) -> None:
        _WAITING.discard(self)
        super().stop()

    async def interaction_check(self, interaction: discord.Interaction, /) -> bool:
        if not (is_asker := str(interaction.user.id) == self._member_id):
            await interaction.response.send_message(
                "Only the member who asked can decide this.", ephemeral=True
            )
        return is_asker

    @discord.ui.button(label="Run it", style=discord.ButtonStyle.primary)
    async def allow(self, interaction: discord.Interaction, _: object) -> None:
        await self._settle(interaction, True)

    @discord.ui.button(label="Don't")
    async def decline(self, interaction: discord.Interaction, _: object) -> None:
        await self._settle(interaction, False)

    async def _settle(self, interaction: discord.Interaction, is_allowed: bool) -> None:
        await interaction.response.defer()
        if not self.answer.done():
            self.answer.set_result(is_allowed)
