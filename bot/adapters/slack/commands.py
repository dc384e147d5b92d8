"""`/chimein` and the message menu on Slack."""

import logging
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncRespond
from slack_sdk.errors import SlackRequestError
from slack_sdk.web.async_client import AsyncWebClient

from bot.adapters.slack.buttons import FORM, PREFIX, form_sent, view_of
from bot.adapters.slack.desk import SlackDesk
from bot.adapters.slack.directory import FAILURES, Directory, error_code
from bot.adapters.slack.incoming import PLATFORM, Translator
from bot.commands.call import Call
from bot.commands.dispatch import run_named, run_typed
from bot.commands.spec import Response
from bot.runtime.pipeline import Pipeline
from core.conversation.events import Message, Space
from core.formats import mrkdwn

_log = logging.getLogger(__name__)

_LIMIT = 3800
_USES_OF_A_RESPONSE_URL = 5
_LABEL = re.compile(r"(<(?:@|https?://)[^<>|]+)\|[^<>]*>")

Payload = Mapping[str, Any]


class SlackCommands:
    def __init__(
        self,
        team: str,
        client: AsyncWebClient,
        directory: Directory,
        translator: Translator,
        pipeline: Pipeline,
        admins: Collection[str],
    ) -> None:
        self._admins = admins
        self._team = team
        self._client = client
        self._directory = directory
        self._translator = translator
        self._pipeline = pipeline

    def listen_on(self, app: AsyncApp) -> None:
        """Whatever its name, so that an operator may rename the command in the manifest."""
        app.command(re.compile(".*"))(self._on_command)
        app.message_shortcut(re.compile(".*"))(self._on_shortcut)
        app.action(re.compile(f"^{PREFIX}"))(self._on_shortcut)
        app.view(FORM)(self._on_form)

    async def _on_command(self, ack: AsyncAck, body: Payload, respond: AsyncRespond) -> None:
        await ack()  # First, because Slack waits three seconds and no more.
        call = await self._call(body["user_id"], Space(PLATFORM, self._team, body["channel_id"]))
        line = _LABEL.sub(r"\1>", body.get("text", ""))
        response = await run_typed(call, line, _prose)
        await self._send(call, response, body, respond)

    async def _on_shortcut(self, ack: AsyncAck, body: Payload, respond: AsyncRespond) -> None:
        """A message's menu, or a button under it."""
        await ack()
        channel = body["channel"]["id"]
        event = await self._translator.event(
            {**body["message"], "type": "message", "channel": channel}
        )
        if not isinstance(event, Message):
            await respond("That is a notice, not something that anybody said.")
            return
        call = await self._call(body["user"]["id"], event.space, event)
        if name := body.get("callback_id"):
            response = await run_named(call, name, {})
        else:
            response = await run_typed(call, body["actions"][0]["action_id"].removeprefix(PREFIX))
        await self._send(call, response, body, respond)

    async def _on_form(self, ack: AsyncAck, body: Payload) -> None:
        """It comes with no address to respond at."""
        await ack()
        (channel, name, arguments), user = form_sent(body["view"]), body["user"]["id"]
        call = await self._call(user, Space(PLATFORM, self._team, channel))
        response = await run_named(call, name, arguments)
        text = mrkdwn.to_mrkdwn(response.text)
        try:
            await self._client.chat_postEphemeral(channel=channel, user=user, text=text)
        except FAILURES as error:
            _log.warning("Cannot say on Slack what became of a form (%s).", error_code(error))

    async def _call(self, user_id: str, space: Space, target: Message | None = None) -> Call:
        admins = self._admins
        desk = SlackDesk(self._client, self._directory, self._team, user_id, admins)
        caller, visibility = (
            await self._directory.person(user_id),
            await self._directory.visibility(space.channel),
        )
        return Call(self._pipeline, desk, caller, space, visibility, target)

    async def _send(
        self, call: Call, response: Response, body: Payload, respond: AsyncRespond
    ) -> None:
        if response.form and (trigger := body.get("trigger_id")):
            with suppress(*FAILURES):  # The text says how to do without it.
                view = view_of(response.form, call.space.channel)
                await self._client.views_open(trigger_id=trigger, view=view)
                return
        text = response.text + (await self._upload(call, *response.file) if response.file else "")
        for part in mrkdwn.split_for_slack(text, _LIMIT)[:_USES_OF_A_RESPONSE_URL]:
            await respond(
                mrkdwn.to_mrkdwn(part),
                response_type="ephemeral",
                replace_original=False,
                unfurl_links=False,
                thread_ts=call.space.thread or None,
            )

    async def _upload(self, call: Call, name: str, content: bytes) -> str:
        """A private answer cannot carry a file, so it goes by DM."""
        try:
            dm = (await self._client.conversations_open(users=call.caller.id))["channel"]["id"]
            await self._client.files_upload_v2(channel=dm, filename=name, content=content)
        except (*FAILURES, SlackRequestError) as error:
            _log.warning("Cannot send a file on Slack (%s).", error_code(error))
            return " But Slack would not take the file. The app needs files:write and im:write."
        return " The file is in your DMs."


def _prose(text: str) -> str:
    """Free text as Markdown. A channel given by itself keeps its id."""
    return text if re.fullmatch("<#[^<>]+>", text) else mrkdwn.to_markdown(text, {})
