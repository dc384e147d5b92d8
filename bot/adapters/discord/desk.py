"""What Discord says of whoever uses a command."""

import re
from collections.abc import Collection
from typing import Any

import discord

from bot.commands.spec import Refusal
from core.conversation.events import Person
from storage.documents.reading import LARGEST_UPLOAD

_LINK = re.compile(r"https://(?:\w+\.)?discord(?:app)?\.com/channels/(?:\d+|@me)/(\d+)/(\d+)/?")


class DiscordDesk:
    replies_in_threads = False

    def __init__(
        self,
        interaction: discord.Interaction,
        admin_roles: Collection[str],
        fetched: discord.Member | None = None,
    ) -> None:
        """Discord sends the caller's permissions and roles with each use. `fetched` is newer."""
        self._interaction, self._admin_roles = interaction, admin_roles
        self._member = fetched or interaction.user
        self._guild = fetched.guild if fetched else interaction.guild
        self._granted = fetched.guild_permissions if fetched else interaction.permissions
        data: Any = interaction.data
        self._resolved: dict[str, Any] = data.get("resolved", {})

    async def afresh(self) -> "DiscordDesk":
        if (member := await self._fetched(self._member.id)) is None:
            raise Refusal("You are no longer on that server.")
        return DiscordDesk(self._interaction, self._admin_roles, member)

    async def is_admin(self) -> bool:
        member = self._member
        return isinstance(member, discord.Member) and _ranks(
            member, self._granted, self._admin_roles
        )

    async def is_staff(self, person_id: str, listed: Collection[str]) -> bool:
        if person_id in listed or not person_id.isdecimal():
            return person_id in listed
        member = await self._fetched(int(person_id))
        return member is not None and _ranks(member, member.guild_permissions, listed)

    async def can_read(self, channel_id: str) -> bool:
        member, guild = self._member, self._guild
        channel = guild.get_channel(int(channel_id)) if guild and channel_id.isdecimal() else None
        if channel is None or not isinstance(member, discord.Member):
            return False
        granted = channel.permissions_for(member)
        return granted.view_channel and granted.read_message_history

    async def member(self, reference: str) -> Person | None:
        user = self._resolved.get("users", {}).get(reference)
        return Person(reference, user.get("global_name") or user["username"]) if user else None

    def channel_id(self, reference: str) -> str | None:
        """A thread stands for its channel."""
        guild = self._guild
        if match := re.fullmatch(r"<#(\d{1,20})>|(\d{1,20})", reference):
            thread = guild.get_thread(int(match[1] or match[2])) if guild else None
            return str(thread.parent_id) if thread else match[1] or match[2]
        named = (c for c in (guild.channels if guild else ()) if f"#{c.name}" == reference)
        return next((str(channel.id) for channel in named), None)

    def message_key(self, reference: str) -> tuple[str | None, str] | None:
        if match := _LINK.fullmatch(reference):
            return self.channel_id(match[1]), match[2]
        return (None, reference) if re.fullmatch(r"\d{15,20}", reference) else None

    async def file(self, reference: str) -> tuple[str, bytes]:
        raw = self._resolved["attachments"][reference]
        attachment = discord.Attachment(data=raw, state=self._interaction._state)
        if attachment.size > LARGEST_UPLOAD:
            raise Refusal(f"That file is over {LARGEST_UPLOAD >> 20} MB; split it.")
        try:
            return attachment.filename, await attachment.read()
        except discord.HTTPException as error:
            raise Refusal(
                f"Discord would not give me the file ({error.status}); try again."
            ) from None

    async def _fetched(self, user_id: int) -> discord.Member | None:
        """The bot does not ask for the members' events, so what it has cached may be stale."""
        guild = self._interaction.client.get_guild(self._interaction.guild_id or 0)
        try:
            return await guild.fetch_member(user_id) if guild else None
        except discord.NotFound:
            return None


def _ranks(member: discord.Member, granted: discord.Permissions, roles: Collection[str]) -> bool:
    has_role = any(str(role.id) in roles for role in member.roles)
    return granted.manage_guild or granted.administrator or has_role
