"""Whether everybody in a channel is a full member of the workspace, however large that is."""

import asyncio
import logging
import time
from collections.abc import Mapping
from typing import Any

from slack_sdk.web.async_client import AsyncWebClient

from bot.adapters.slack.directory import FAILURES, error_code

_log = logging.getLogger(__name__)

_PAGE, _PATIENCE_SECONDS = 1000, 10
_FRESH_SECONDS_A_PAGE = 60
"""Slack gives some 20 pages a minute, so a longer list is kept for longer."""


class FullMembers:
    def __init__(self, client: AsyncWebClient) -> None:
        self._client = client
        self._listing: asyncio.Task[set[str] | None] | None = None
        self._fresh_until = 0.0

    async def fill(self, channel_id: str) -> bool:
        """False if Slack will not say, or has not yet said."""
        if self._listing is None or (self._listing.done() and self._fresh_until < time.monotonic()):
            self._listing = asyncio.create_task(self._list())
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                if (full := await asyncio.shield(self._listing)) is None:
                    return False
                pages = await self._client.conversations_members(channel=channel_id, limit=_PAGE)
                async for page in pages:
                    if not full.issuperset(page["members"]):
                        return False
        except FAILURES as error:
            _log.warning(
                "Cannot tell who is in Slack channel %s (%s).", channel_id, error_code(error)
            )
            return False
        return True

    async def _list(self) -> set[str] | None:
        full, pages = set[str](), 0
        try:
            async for page in await self._client.users_list(limit=_PAGE):
                full |= {user["id"] for user in page["members"] if not is_outsider(user)}
                pages += 1
        except FAILURES as error:
            _log.warning("Cannot list the members of a Slack workspace (%s).", error_code(error))
            return None
        self._fresh_until = time.monotonic() + pages * _FRESH_SECONDS_A_PAGE
        return full


def is_outsider(user: Mapping[str, Any]) -> bool:
    return any(map(user.get, ("is_restricted", "is_ultra_restricted", "is_stranger")))
