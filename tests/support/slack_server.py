"""Slack's stand-in, with one furnished workspace. It refuses what Slack refuses."""

import asyncio
import re
import time
from copy import deepcopy
from email.utils import formatdate

from aiohttp import web

from bot.adapters.slack.manifest import manifest
from bot.cli.research.benchmarks.stand_ins.slack import (
    ADMIN,
    APP_TOKEN,
    BOT_TOKEN,
    ME,
    SlackStandIn,
    as_listed,
    page_of,
)
from tests.support.faults import Faulty
from tests.support.running import until

TEAM, GENERAL, DM = "T1", "C1", "D1"
ANN, BO = ADMIN, "UBO"
STAFF, FAQ, SHARED = "C2", "C3", "C4"
CONFIG_TOKEN = "xoxe-test-token"
CHANNELS = {
    GENERAL: {"name": "general", "is_private": False},
    STAFF: {"name": "staff", "is_private": True},
    FAQ: {"name": "faq", "is_private": False},
    SHARED: {"name": "partners", "is_private": False, "is_ext_shared": True},
}
METHOD_SCOPES = {
    "auth.test": [],
    "apps.connections.open": [],
    "apps.manifest.export": [],
    "bots.info": ["users:read"],
    "chat.appendStream": ["chat:write"],
    "chat.postEphemeral": ["chat:write"],
    "chat.startStream": ["chat:write"],
    "chat.stopStream": ["chat:write"],
    "chat.update": ["chat:write"],
    "chat.delete": ["chat:write"],
    "chat.postMessage": ["chat:write"],
    "conversations.history": ["channels:history", "groups:history"],
    "conversations.info": ["channels:read", "groups:read"],
    "conversations.members": ["channels:read", "groups:read"],
    "conversations.open": ["im:write"],
    "conversations.replies": ["channels:history", "groups:history"],
    "files.completeUploadExternal": ["files:write"],
    "files.getUploadURLExternal": ["files:write"],
    "files.info": ["files:read"],
    "pins.list": ["pins:read"],
    "reactions.add": ["reactions:write"],
    "users.conversations": ["channels:read", "groups:read"],
    "users.info": ["users:read"],
    "users.list": ["users:read"],
    "views.open": [],
}
"""As Slack documents them, for public and private channels."""


def _refusal(error):
    return web.json_response({"ok": False, "error": error})


class SlackServer(Faulty, SlackStandIn):
    def __init__(self, team=TEAM):
        super().__init__(1, team)
        self.manifest = manifest("chime")
        self.scopes = ",".join(self.manifest["oauth_config"]["scopes"]["bot"])
        self.tokens = {"apps.connections.open": APP_TOKEN, "apps.manifest.export": CONFIG_TOKEN}
        self.places = deepcopy(CHANNELS)
        self.calls = []
        self.stalled = {}
        """By method, an event that it waits for."""
        self.staff = [ME]
        self.members = [ME, ANN]
        self.guests = set()
        self.retracted = []
        self.reactions = []
        self.streaming = set()
        self.ephemeral = []
        self.views = []
        self.files = {}
        self.broken = set()
        self._uploads = {}
        self.names[BO] = "bo"
        self.expired_tickets = set()
        self.looked_up = []
        self.directory_answers = asyncio.Event()
        self.directory_answers.set()
        self.app.add_routes([web.route("*", "/files/{key}", self._file)])

    def upload(self, user, name, content):
        key = f"F{next(self.serial):06}"
        address = f"http://{self.address}/files/{key}"
        self._uploads[key] = (
            content,
            {"name": name, "size": len(content), "user": user, "url_private": address},
        )
        return f"<https://acme.slack.example/files/{user}/{key}/{name}>"

    def attached(self, user, name, content):
        """A file as a message lists it."""
        return self._uploads[self.upload(user, name, content).split("/")[-2]][1]

    async def press(self, user, label):
        """A button of the latest private message."""
        buttons = self.ephemeral[-1]["blocks"][-1]["elements"]
        actions = [button for button in buttons if button["text"]["text"] == label]
        ids = {"team": {"id": self.team}, "user": {"id": user}}
        await super().use("interactive", {"type": "block_actions", "actions": actions, **ids})

    async def press_under(self, user, label, message):
        """A button of one of the bot's posts."""
        return (await self.use("interactive", self._press_of(user, label, message)))["text"]

    async def open_form(self, user, label, message):
        press, before = self._press_of(user, label, message), len(self.views)
        await self._push("interactive", f"press-{next(self.serial)}", press | {"trigger_id": "1.2"})
        await until(lambda: len(self.views) > before)
        return self.views[-1]["blocks"][0]["element"]["initial_value"]

    async def send_form(self, user, text):
        (block,), before = self.views[-1]["blocks"], len(self.ephemeral)
        values = {block["block_id"]: {block["element"]["action_id"]: {"value": text}}}
        view = self.views[-1] | {"team_id": self.team, "state": {"values": values}}
        sent = {"type": "view_submission", "team": {"id": self.team}, "user": {"id": user}}
        await self._push("interactive", f"form-{next(self.serial)}", sent | {"view": view})
        await until(lambda: len(self.ephemeral) > before)
        return self.ephemeral[-1]["text"]

    def _press_of(self, user, label, message):
        (post,) = (post for post in self.posts if post["ts"] == message["ts"])
        assert len(post["blocks"][0]["text"]["text"]) <= 3000
        actions = [b for b in post["blocks"][-1]["elements"] if b["text"]["text"] == label]
        ids = {"team": {"id": self.team}, "user": {"id": user}, "channel": {"id": post["channel"]}}
        about = {"actions": actions, "message": as_listed(self.messages[post["ts"]])}
        return {"type": "block_actions", **about, **ids}

    async def command(self, user, text, channel=GENERAL):
        assert [c["command"] for c in self.manifest["features"]["slash_commands"]] == ["/chimein"]
        return await super().command(user, text, channel)

    async def shortcut(self, user, label, message):
        (offered,) = (s for s in self.manifest["features"]["shortcuts"] if s["name"] == label)
        ids = {
            "team": {"id": self.team},
            "user": {"id": user},
            "channel": {"id": message["channel"]},
        }
        about = {"callback_id": offered["callback_id"], "message": as_listed(message)}
        return (await self.use("interactive", {"type": "message_action", **about, **ids}))["text"]

    async def use(self, kind, payload):
        before = set(self.unacknowledged)
        response = await super().use(kind, payload)
        assert response["response_type"] == "ephemeral" and not re.search(
            "<(?:@|!(?!date))", response["text"]
        )
        await until(lambda: self.unacknowledged <= before)
        return response

    async def _file(self, request):
        key = request.match_info["key"]
        if request.method == "POST":
            self.files[key] = await request.read()
            return web.Response(text="OK")
        assert request.headers["Authorization"] == f"Bearer {BOT_TOKEN}"
        return web.Response(body=self._uploads[key][0])

    async def change(self, event, **fields):
        self.messages[event["ts"]] = event | fields
        nested = {"message": event | fields, "previous_message": event}
        await self.notice("message_changed", event["channel"], **nested)

    async def notice(self, subtype, channel=GENERAL, **fields):
        await self.send(
            {"type": "message", "subtype": subtype, "channel": channel, "ts": self.ts(), **fields}
        )

    async def socket_mode(self, request):
        if request.query["ticket"] in self.expired_tickets:
            return web.Response(status=503)
        return await super().socket_mode(request)

    async def call(self, request, method, body):
        if request.headers.get("Authorization") != f"Bearer {self.tokens.get(method, BOT_TOKEN)}":
            return _refusal("invalid_auth")
        self.calls.append(method)
        if method in self.stalled:
            await self.stalled[method].wait()
        if method.startswith(("conversations.", "pins.")) and body.get("channel", DM) not in (
            *self.places,
            DM,
        ):
            return _refusal("channel_not_found")
        if method in self.broken:
            return _refusal("fatal_error")
        if not set(METHOD_SCOPES[method]) <= set(self.scopes.split(",")):
            return _refusal("missing_scope")
        if method in ("chat.delete", "chat.update") and body["ts"] in self.streaming:
            return _refusal("streaming_state_conflict")
        if method == "chat.update" and len(body["text"].encode()) > 4000:
            return _refusal("msg_too_long")
        if body.get("types") == "im" and "im:read" not in self.scopes:
            return _refusal("missing_scope")
        if method == "chat.postMessage":
            return await self._post(request, body)
        response = await super().call(request, method, body)
        response.headers["x-oauth-scopes"] = self.scopes
        response.headers["Date"] = formatdate(time.time() - self.seconds_behind, usegmt=True)
        return response

    async def answer(self, method, body):
        match method:
            case "users.info" if body["user"] in self.names:
                self.looked_up.append(body["user"])
                await self.directory_answers.wait()
            case "reactions.add" if body["timestamp"] in self.messages:
                self.reactions.append((body["timestamp"], body["name"]))
                return {}
            case "users.list":
                users = {ME, *self.names}
                listed = [{"id": u, "is_restricted": u in self.guests} for u in sorted(users)]
                return page_of("members", listed, body)
            case "conversations.members":
                return page_of(
                    "members", self.staff if body["channel"] == STAFF else self.members, body
                )
            case "chat.delete" if self._is_own(body["channel"], body["ts"]):
                self.retracted.append(self.messages.pop(body["ts"])["ts"])
                return {}
            case "chat.startStream" if body["thread_ts"] and body["recipient_team_id"] == self.team:
                post = {key: body[key] for key in ("channel", "thread_ts")}
                posted = await super().answer(
                    "chat.postMessage", post | {"text": body["markdown_text"]}
                )
                self.streaming.add(posted["ts"])
                return posted
            case "chat.appendStream" if body["ts"] in self.streaming & set(self.messages):
                message = self.messages[body["ts"]]
                await self.change(message, text=message["text"] + body["markdown_text"])
                return {}
            case "chat.stopStream" if body["ts"] in self.streaming:
                self.streaming.remove(body["ts"])
                return {}
            case "chat.update" if self._is_own(body["channel"], body["ts"]):
                await self.change(self.messages[body["ts"]], text=body["text"])
                return {}
            case "users.conversations" if "user" in body:
                inside = {key: self.staff if key == STAFF else self.members for key in self.places}
                joined = (key for key, members in inside.items() if body["user"] in members)
                return {"channels": [{"id": key, **self.places[key]} for key in joined]}
            case "views.open" if body["trigger_id"] and len(body["view"]["title"]["text"]) <= 24:
                self.views.append(body["view"])
                return {}
            case "chat.postEphemeral":
                self.ephemeral.append(body)
                return {}
            case "conversations.open":
                return {"channel": {"id": DM}}
            case "files.getUploadURLExternal":
                address = f"http://{self.address}/files/{body['filename']}"
                return {"file_id": "F1", "upload_url": address}
            case "files.completeUploadExternal" if body["channel_id"] == DM:
                return {"files": [{"id": "F1"}]}
            case "files.info":
                return {"file": self._uploads[body["file"]][1]}
            case "bots.info":
                return {"bot": {"app_id": "A1"}}
            case "apps.manifest.export":
                return {"manifest": self.manifest}
        return await super().answer(method, body)

    def _is_own(self, channel, ts):
        message = self.messages.get(ts, {})
        return (message.get("channel"), message.get("user")) == (channel, ME)

    async def _post(self, request, body):
        fault = self.next_fault()
        if isinstance(fault, int):
            refusal = {"ok": False, "error": "ratelimited" if fault == 429 else "fatal_error"}
            return web.json_response(refusal, status=fault, headers={"Retry-After": "0"})
        if body["channel"] not in (*CHANNELS, DM):
            return _refusal("not_in_channel")
        if not body.get("text"):
            return _refusal("no_text")
        if not isinstance(body.get("thread_ts", ""), str):
            return _refusal("invalid_thread_ts")
        pinged = set(re.findall(r"<[@!]([^>|]+)", body["text"]))
        if body.get("link_names") or body.get("parse") == "full":
            pinged |= set(re.findall(r"@(\w+)", body["text"]))
        response = await super().call(request, "chat.postMessage", body | {"pinged": pinged})
        if fault == "lost":
            request.transport.abort()
        return response
