"""Slack's events carry ids only. This looks up, and remembers, what they stand for."""

import logging
import time
from collections.abc import Iterable, Mapping
from typing import Any

import aiohttp
from cachetools import LRUCache
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient

from core.conversation.events import Person, Visibility

_log = logging.getLogger(__name__)

_FRESH_SECONDS = 3600
_RETRY_SECONDS = 60
_OUTAGES = (
    "ratelimited",
    "fatal_error",
    "service_unavailable",
    "internal_error",
    "request_timeout",
)

FAILURES = (SlackApiError, aiohttp.ClientError, TimeoutError)


class Directory:
    def __init__(self, client: AsyncWebClient) -> None:
        self._client = client
        self._known: LRUCache[str, tuple[float, Mapping[str, Any]]] = LRUCache(20_000)

    async def person(self, user_id: str) -> Person:
        """If Slack will not say, the id serves as the name."""
        user = await self.user(user_id)
        profile = user.get("profile", {})
        name = profile.get("display_name") or profile.get("real_name") or user.get("name")
        return Person(user_id, name or user_id, bool(user.get("is_bot")) or user_id == "USLACKBOT")

    async def user(self, user_id: str) -> Mapping[str, Any]:
        return await self._look_up("users.info", "user", user_id)

    async def visibility(self, channel_id: str) -> Visibility:
        """If Slack will not say, the channel counts as private."""
        if channel_id.startswith("D"):
            return Visibility.DM
        return (
            Visibility.PRIVATE if is_hidden(await self.channel(channel_id)) else Visibility.PUBLIC
        )

    async def channel(self, channel_id: str) -> Mapping[str, Any]:
        return await self._look_up("conversations.info", "channel", channel_id)

    def learn(self, channels: Iterable[Mapping[str, Any]]) -> None:
        """From a listing, since Slack allows only some 50 look-ups of a channel a minute."""
        for channel in channels:
            self._known[channel["id"]] = (time.monotonic() + _FRESH_SECONDS, channel)

    def invalidate(self, key: str) -> None:
        self._known.pop(key, None)

    def check_privacy(self, channel_id: str, is_private: bool) -> None:
        """Each message says which kind its channel now is.

        If that is news, the rest may be stale.
        """
        _, known = self._known.get(channel_id) or (0.0, {})
        if known.get("is_private", is_private) != is_private:
            self.invalidate(channel_id)

    async def _look_up(self, method: str, kind: str, key: str) -> Mapping[str, Any]:
        expires, found = self._known.get(key) or (0.0, {})
        if expires <= time.monotonic():
            try:
                response = await self._client.api_call(method, http_verb="GET", params={kind: key})
                found, lasts = response[kind], _FRESH_SECONDS
            except FAILURES as error:
                _log.warning("Slack's %s failed for %s (%s).", method, key, error_code(error))
                lasts = _RETRY_SECONDS
            self._known[key] = (time.monotonic() + lasts, found)
        return found


def is_hidden(channel: Mapping[str, Any]) -> bool:
    """A channel that is shared with another organisation counts as private."""
    return bool(channel.get("is_private", True)) or is_shared_outside(channel)


def is_shared_outside(channel: Mapping[str, Any]) -> bool:
    return bool(channel.get("is_ext_shared") or channel.get("is_pending_ext_shared"))


def error_code(error: Exception) -> str:
    """Slack's word for the failure. The exception's own text quotes the whole response."""
    if not isinstance(error, SlackApiError):
        return type(error).__name__
    data = getattr(error.response, "data", None)
    status = getattr(error.response, "status_code", None) or error.response.status
    return str(data.get("error", status) if isinstance(data, dict) else status)


def may_pass(error: Exception) -> bool:
    """Whether it is an outage, not a refusal."""
    code = error_code(error)
    return not isinstance(error, SlackApiError) or code.isdecimal() or code in _OUTAGES
