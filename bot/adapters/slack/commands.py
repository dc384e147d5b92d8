"""`/chimein` and the message menu on Slack."""

import logging
import re
from collections.abc import Collection, Mapping
from typing import Any

import aiohttp
from slack_bolt.async_app import AsyncAck, AsyncApp, AsyncRespond
from slack_sdk.errors import SlackRequestError
from slack_sdk.web.async_client import AsyncWebClient

from bot.adapters.slack.buttons import PREFIX
from bot.adapters.slack.directory import FAILURES, Directory, error_code
from bot.adapters.slack.incoming import PLATFORM, Translator
from bot.adapters.slack.reading import paged
from bot.commands.call import Call
from bot.commands.dispatch import run_named, run_typed
from bot.commands.spec import Refusal, Response, UsageError
from bot.runtime.pipeline import Pipeline
from core.conversation.events import Message, Person, Space
from core.formats import mrkdwn
from storage.documents.reading import LARGEST_UPLOAD

_log = logging.getLogger(__name__)

_LIMIT = 3800
_USES_OF_A_RESPONSE_URL = 5
_MOST_MEMBERS = 20_000
_LINK = re.compile(r"<?https?://[^/\s]+/archives/([A-Z0-9]+)/p(\d{10})(\d{6})\S*")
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

    async def _on_command(self, ack: AsyncAck, body: Payload, respond: AsyncRespond) -> None:
        await ack()  # First, because Slack waits three seconds and no more.
        call = await self._call(body["user_id"], Space(PLATFORM, self._team, body["channel_id"]))
        line = _LABEL.sub(r"\1>", body.get("text", ""))
        response = await run_typed(call, line, _prose)
        await self._send(call, response, respond)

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
        await self._send(call, response, respond)

    async def _call(self, user_id: str, space: Space, target: Message | None = None) -> Call:
        admins = self._admins
        desk = _Desk(self._client, self._directory, self._team, user_id, admins)
        caller, visibility = (
            await self._directory.person(user_id),
            await self._directory.visibility(space.channel),
        )
        return Call(self._pipeline, desk, caller, space, visibility, target)

    async def _send(self, call: Call, response: Response, respond: AsyncRespond) -> None:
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


class _Desk:
    """Nothing that authority rests on is taken from a cache."""

    replies_in_threads = True

    def __init__(
        self,
        client: AsyncWebClient,
        directory: Directory,
        team: str,
        user_id: str,
        admins: Collection[str],
    ) -> None:
        self._client = client
        self._directory = directory
        self._team, self._user_id, self._admins = team, user_id, admins
        self._user: Payload | None = None

    async def is_admin(self) -> bool:
        user = await self._caller()
        has_rank = user.get("is_admin") or user.get("is_owner") or user.get("is_primary_owner")
        return self._user_id in self._admins or bool(has_rank and self._is_ours(user))

    async def can_read(self, channel_id: str) -> bool:
        try:
            user = await self._caller()
            channel = (await self._client.conversations_info(channel=channel_id))["channel"]
            is_guest = user.get("is_restricted") or user.get("is_ultra_restricted")
            if channel.get("is_private") is False and self._is_ours(user) and not is_guest:
                return True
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

    def _is_ours(self, user: Payload) -> bool:
        """In a shared channel, a guest may be an admin of their own workspace."""
        teams = (user.get("team_id"), *user.get("enterprise_user", {}).get("teams", ()))
        return self._team in teams and not user.get("is_stranger")
