"""What Slack says of whoever uses a command."""

import re
from collections.abc import Collection, Mapping
from typing import Any

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient

from bot.adapters.slack.directory import FAILURES, Directory, error_code
from bot.adapters.slack.reading import joined_channels, paged
from bot.commands.spec import Refusal, UsageError
from core.conversation.events import Person
from storage.documents.reading import LARGEST_UPLOAD

_MOST_MEMBERS = 20_000
_LINK = re.compile(r"<?https?://[^/\s]+/archives/([A-Z0-9]+)/p(\d{10})(\d{6})\S*")

Payload = Mapping[str, Any]


class SlackDesk:
    """Nothing that authority rests on is taken from a cache."""

    replies_in_threads = True

    def __init__(
        self,
        client: AsyncWebClient,
        directory: Directory,
        team: str,
        user_id: str,
        admins: Collection[str],
        lists_channels: bool = False,
    ) -> None:
        """Slack allows only some 50 look-ups a minute, so for many channels it lists them."""
        self._lists_channels = lists_channels
        self._listings: dict[str | None, dict[str, Payload]] = {}
        self._client = client
        self._directory = directory
        self._team, self._user_id, self._admins = team, user_id, admins
        self._user: Payload | None = None

    async def afresh(self) -> "SlackDesk":
        return SlackDesk(
            self._client, self._directory, self._team, self._user_id, self._admins, True
        )

    async def is_admin(self) -> bool:
        user = await self._caller()
        return not user.get("deleted") and (self._user_id in self._admins or self._ranks(user))

    async def is_staff(self, person_id: str, listed: Collection[str]) -> bool:
        return person_id in listed or self._ranks(await self._directory.user(person_id))

    async def can_read(self, channel_id: str) -> bool:
        try:
            user = await self._caller()
            if self._lists_channels:
                channel = (await self._joined_by(None)).get(channel_id, {})
            else:
                channel = (await self._client.conversations_info(channel=channel_id))["channel"]
            is_guest = user.get("is_restricted") or user.get("is_ultra_restricted")
            if channel.get("is_private") is False and self._is_ours(user) and not is_guest:
                return True
            if self._lists_channels:
                return channel_id in await self._joined_by(self._user_id)
            members = await paged(
                self._client.conversations_members, "members", _MOST_MEMBERS, channel=channel_id
            )
        except FAILURES:
            return False
        return self._user_id in members

    async def member(self, reference: str) -> Person | None:
        match = re.fullmatch(r"<@([UW][A-Z0-9]+)>|([UW][A-Z0-9]{2,})", reference)
        return await self._directory.person(match[1] or match[2]) if match else None

    def channel_id(self, reference: str) -> str | None:
        match = re.fullmatch(r"<#([CG][A-Z0-9]+)(?:\|[^<>]*)?>|([CG][A-Z]*\d[A-Z0-9]*)", reference)
        return match[1] or match[2] if match else None

    def message_key(self, reference: str) -> tuple[str | None, str] | None:
        if match := _LINK.fullmatch(reference):
            return match[1], f"{match[2]}.{match[3]}"
        return (None, reference) if re.fullmatch(r"\d{10}\.\d{6}", reference) else None

    async def file(self, reference: str) -> tuple[str, bytes]:
        if not (match := re.search(r"(?:^|[/-])(F[A-Z0-9]{4,})(?:[/>]|$)", reference)):
            raise UsageError(
                "Upload the file where I can see it, such as our DM, and give its link."
            )
        try:
            file = (await self._client.files_info(file=match[1]))["file"]
            # The bot may see files that the caller may not.
            if file.get("user") != self._user_id or file.get("is_external"):
                raise Refusal("I take only files that you uploaded to Slack yourself.")
            if file["size"] > LARGEST_UPLOAD:
                raise Refusal(f"That file is over {LARGEST_UPLOAD >> 20} MB; split it.")
            headers = {"Authorization": f"Bearer {self._client.token}"}
            async with aiohttp.request(
                "GET", file["url_private"], headers=headers, raise_for_status=True
            ) as got:
                return file["name"], await got.read()
        except FAILURES as error:
            raise Refusal(
                f"Slack would not give me that file ({error_code(error)}). Upload it in our DM."
            ) from None

    async def _caller(self) -> Payload:
        self._user = self._user or (await self._client.users_info(user=self._user_id))["user"]
        return self._user or {}

    async def _joined_by(self, user_id: str | None) -> dict[str, Payload]:
        """By the bot, or by a member as far as the bot can see."""
        if user_id not in self._listings:
            self._listings[user_id] = {}  # If Slack will not say, it is not asked again.
            joined = await joined_channels(self._client, user_id)
            self._listings[user_id] = {channel["id"]: channel for channel in joined}
        return self._listings[user_id]

    def _ranks(self, user: Payload) -> bool:
        has_rank = user.get("is_admin") or user.get("is_owner") or user.get("is_primary_owner")
        return bool(has_rank) and self._is_ours(user)

    def _is_ours(self, user: Payload) -> bool:
        """In a shared channel, a guest may be an admin of their own workspace."""
        teams = (user.get("team_id"), *user.get("enterprise_user", {}).get("teams", ()))
        return self._team in teams and not user.get("is_stranger")
