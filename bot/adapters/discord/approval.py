"""The buttons with which a member allows a tool call, or declines it."""

import asyncio

import discord


class ApprovalButtons(discord.ui.View):
    def __init__(self, member_id: str) -> None:
        super().__init__(timeout=None)
        self._member_id = member_id
        self.answer: asyncio.Future[bool] = asyncio.get_running_loop().create_future()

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
