"""Fetching the files that are attached to a message."""

from functools import partial
from typing import Any

import aiohttp
from slack_sdk.web.async_client import AsyncWebClient
from yarl import URL

from bot.adapters.slack.directory import FAILURES, error_code
from bot.errors import PassingError
from bot.outlet import Attachment
from core.conversation.events import Message


async def attachments_of(client: AsyncWebClient, message: Message) -> list[Attachment]:
    space = message.space
    try:
        found = await client.conversations_replies(
            channel=space.channel,
            ts=space.thread or message.id,
            oldest=message.id,
            latest=message.id,
            inclusive=True,
        )
    except FAILURES as error:
        raise PassingError(
            f"Slack would not list a message's files ({error_code(error)})."
        ) from None
    said: list[dict[str, Any]] = found["messages"]
    return [
        Attachment(file["name"], file.get("size", 0), partial(_read, client, file["url_private"]))
        for each in said
        if each["ts"] == message.id
        for file in each.get("files", ())
        if file.get("name") and _is_slacks(client, file.get("url_private", ""))
    ]


def _is_slacks(client: AsyncWebClient, url: str) -> bool:
    """A file from another service has that service's address, which must never get the token."""
    there, api = URL(url), URL(client.base_url)
    return there.scheme == api.scheme and f".{there.host}".endswith(
        f".{api.host}".removeprefix(".www")
    )


async def _read(client: AsyncWebClient, url: str) -> bytes:
    headers = {"Authorization": f"Bearer {client.token}"}
    try:
        # Without files:read, Slack redirects to its sign-in page.
        async with aiohttp.request("GET", url, headers=headers, allow_redirects=False) as got:
            if got.status != 200:
                raise PassingError(f"Slack would not give a file ({got.status}); add files:read.")
            return await got.read()
    except FAILURES as error:
        raise PassingError(f"Slack would not give a file ({error_code(error)}).") from None
