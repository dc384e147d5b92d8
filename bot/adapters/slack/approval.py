"""The buttons with which a member allows a tool call, or declines it. Only they see them."""

import asyncio
import re
import secrets
from collections.abc import Mapping
from typing import Any

from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncRespond
from slack_sdk.web.async_client import AsyncWebClient

from bot.adapters.slack.directory import FAILURES, error_code
from bot.errors import DeliveryError
from core.conversation.events import Message
from core.formats import mrkdwn

_BUTTONS = {"tool_allow": "Run it", "tool_decline": "Don't"}


class Approvals:
    def __init__(self, client: AsyncWebClient) -> None:
        self._client = client
        self._waiting: dict[tuple[str, str], asyncio.Future[bool]] = {}
        """By member and the buttons' value."""

    def listen_on(self, app: AsyncApp) -> None:
        app.action(re.compile("|".join(_BUTTONS)))(self._on_press)

    async def ask(self, asked: Message, text: str) -> bool:
        key = (asked.author.id, secrets.token_urlsafe())
        buttons = [
            {"type": "button", "action_id": name, "value": key[1]}
            | {"text": {"type": "plain_text", "text": label}}
            for name, label in _BUTTONS.items()
        ]
        said = {"type": "mrkdwn", "text": mrkdwn.to_mrkdwn(text), "verbatim": True}
        self._waiting[key] = asyncio.get_running_loop().create_future()
        try:
            await self._client.chat_postEphemeral(
                channel=asked.space.channel,
                user=asked.author.id,
                thread_ts=asked.space.thread or None,
                text="May I use a tool?",
                blocks=[
                    {"type": "section", "text": said},
                    {"type": "actions", "elements": buttons},
                ],
            )
            return await self._waiting[key]
        except FAILURES as error:
            raise DeliveryError(f"Slack would not show a button ({error_code(error)}).") from None
        finally:
            del self._waiting[key]

    async def _on_press(
        self, ack: AsyncAck, body: Mapping[str, Any], respond: AsyncRespond
    ) -> None:
        await ack()
        (action,) = body["actions"]
        answer = self._waiting.get((body["user"]["id"], action.get("value")))
        if answer is None or answer.done():
            await respond("That request is over, so ask me again.", replace_original=True)
            return
        answer.set_result(is_allowed := action["action_id"] == "tool_allow")
        await respond("Running it." if is_allowed else "I won't run it.", replace_original=True)
