"""A stand-in for Slack's Web API and Socket Mode. It refuses what Slack refuses."""

import asyncio
import re
import time
from itertools import count

from aiohttp import web

from bot.adapters.slack.manifest import manifest
from tests.support.running import until
from tests.support.server import LoopbackServer

BOT_TOKEN, APP_TOKEN = "xoxb-test-token", "xapp-test-token"
TEAM, GENERAL, DM = "T1", "C1", "D1"
ME, ANN, BO = "UBOT", "UANN", "UBO"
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
    "chat.delete": ["chat:write"],
    "chat.postMessage": ["chat:write"],
    "conversations.history": ["channels:history", "groups:history"],
    "conversations.info": ["channels:read", "groups:read"],
    "conversations.members": ["channels:read", "groups:read"],
    "conversations.open": ["im:write"],
    "files.completeUploadExternal": ["files:write"],
    "files.getUploadURLExternal": ["files:write"],
    "files.info": ["files:read"],
    "pins.list": ["pins:read"],
    "users.conversations": ["channels:read", "groups:read"],
    "users.info": ["users:read"],
}
"""As Slack documents them, for public and private channels."""


def _refusal(error):
    return web.json_response({"ok": False, "error": error})


def _as_listed(message):
    return {k: v for k, v in message.items() if k not in ("channel", "channel_type")}


class SlackServer(LoopbackServer):
    platform = "slack"

    def __init__(self):
        super().__init__()
        self.manifest = manifest("chime")
        self.scopes = ",".join(self.manifest["oauth_config"]["scopes"]["bot"])
        self.profiles = {ANN: {"is_admin": True}}
        self.staff = [ME]
        self.messages = {}
        self.retracted = []
        self.files = {}
        self.broken = set()
        self._uploads = {}
        self._answers = {}
        self.names = {ME: "chimein", ANN: "Ann Lee", BO: "bo"}
        self.unacknowledged = set()
        self.connections = 0
        self.tickets = 0
        self.expired_tickets = set()
        self.looked_up = []
        self.directory_answers = asyncio.Event()
        self.directory_answers.set()
        self._serial = count(1)
        self.app.add_routes(
            [
                web.get("/socket", self._socket_mode),
                web.route("*", "/api/{method}", self._api),
                web.post("/respond/{key}", self._respond),
                web.route("*", "/files/{key}", self._file),
            ]
        )

    @property
    def settings(self):
        api_url = f"http://{self.address}/api/"
        return {"bot_token": BOT_TOKEN, "app_token": APP_TOKEN, "api_url": api_url}

    def ts(self, seconds_ago=0):
        return f"{time.time() - seconds_ago:.6f}"

    def build(self, user, text, channel=GENERAL, **fields):
        kind = {DM: "im", STAFF: "group"}.get(channel, "channel")
        place = {"channel": channel, "channel_type": kind}
        event = {"type": "message", "user": user, "text": text, "ts": self.ts(), **place, **fields}
        self.messages[event["ts"]] = dict(event)
        return event

    def upload(self, user, name, content):
        key = f"F{next(self._serial):06}"
        address = f"http://{self.address}/files/{key}"
        self._uploads[key] = (
            content,
            {"name": name, "size": len(content), "user": user, "url_private": address},
        )
        return f"<https://acme.slack.example/files/{user}/{key}/{name}>"

    async def command(self, user, text, channel=GENERAL):
        (offered,) = self.manifest["features"]["slash_commands"]
        payload = {
            "command": offered["command"],
            "text": text,
            "user_id": user,
            "channel_id": channel,
        }
        return await self._use("slash_commands", payload | {"team_id": TEAM})

    async def shortcut(self, user, label, message):
        (offered,) = (s for s in self.manifest["features"]["shortcuts"] if s["name"] == label)
        ids = {"team": {"id": TEAM}, "user": {"id": user}, "channel": {"id": message["channel"]}}
        about = {"callback_id": offered["callback_id"], "message": _as_listed(message)}
        return await self._use("interactive", {"type": "message_action", **about, **ids})

    async def _use(self, kind, payload):
        key = f"use-{next(self._serial)}"
        self.unacknowledged.add(key)
        payload |= {"response_url": f"http://{self.address}/respond/{key}"}
        await self.socket.send_json({"type": kind, "envelope_id": key, "payload": payload})
        await until(lambda: key in self._answers and key not in self.unacknowledged)
        return self._answers[key]

    async def _respond(self, request):
        body = await request.json()
        assert body["response_type"] == "ephemeral" and not re.search("<[@!]", body["text"])
        self._answers[request.match_info["key"]] = body["text"]
        return web.Response(text="ok")

    async def _file(self, request):
        key = request.match_info["key"]
        if request.method == "POST":
            self.files[key] = await request.read()
            return web.Response(text="OK")
        assert request.headers["Authorization"] == f"Bearer {BOT_TOKEN}"
        return web.Response(body=self._uploads[key][0])

    def envelope(self, event):
        fields = {"team_id": TEAM, "api_app_id": "A1", "event_id": f"Ev{next(self._serial)}"}
        return {"type": "event_callback", "event": event, **fields}

    async def say(self, *arguments, **fields):
        event = self.build(*arguments, **fields)
        await self.send(event)
        return event

    async def change(self, event, **fields):
        nested = {"message": event | fields, "previous_message": event}
        await self.notice("message_changed", event["channel"], **nested)

    async def notice(self, subtype, channel=GENERAL, **fields):
        await self.send(
            {"type": "message", "subtype": subtype, "channel": channel, "ts": self.ts(), **fields}
        )

    async def send(self, event, payload=None, retry=0):
        envelope_id = f"envelope-{next(self._serial)}"
        self.unacknowledged.add(envelope_id)
        payload = payload or self.envelope(event)
        frame = {"type": "events_api", "envelope_id": envelope_id, "retry_attempt": retry}
        await self.socket.send_json(frame | {"payload": payload})
        return payload

    async def _socket_mode(self, request):
        if request.query["ticket"] in self.expired_tickets:
            return web.Response(status=503)
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"type": "hello", "num_connections": 1})
        self.socket = socket
        self.connections += 1
        async for frame in socket:
            self.unacknowledged.discard(frame.json()["envelope_id"])
        return socket

    async def _api(self, request):
        method = request.match_info["method"]
        is_json = request.content_type == "application/json" and request.can_read_body
        body = {**request.query, **(await request.json() if is_json else await request.post())}
        token = {"apps.connections.open": APP_TOKEN, "apps.manifest.export": CONFIG_TOKEN}.get(
            method, BOT_TOKEN
        )
        if request.headers.get("Authorization") != f"Bearer {token}":
            return _refusal("invalid_auth")
        if method in self.broken:
            return _refusal("fatal_error")
        if not set(METHOD_SCOPES[method]) <= set(self.scopes.split(",")):
            return _refusal("missing_scope")
        here = [m for m in self.messages.values() if m["channel"] == body.get("channel")]
        match method:
            case "auth.test":
                answer = {"team_id": TEAM, "user_id": ME, "bot_id": "BBOT", "user": "chimein"}
                answer["url"] = "https://acme.slack.example/"
            case "apps.connections.open":
                self.tickets += 1
                answer = {"url": f"ws://{self.address}/socket?ticket={self.tickets}"}
            case "users.info" if body["user"] in self.names:
                self.looked_up.append(body["user"])
                await self.directory_answers.wait()
                profile = {"display_name": self.names[body["user"]]}
                more = {"team_id": TEAM} | self.profiles.get(body["user"], {})
                answer = {"user": {"id": body["user"], "profile": profile, **more}}
            case "conversations.info" if body["channel"] in CHANNELS:
                answer = {"channel": CHANNELS[body["channel"]]}
            case "conversations.members":
                answer = {"members": self.staff if body["channel"] == STAFF else [ME, ANN]}
            case "users.conversations":
                answer = {"channels": [{"id": key, **c} for key, c in CHANNELS.items()]}
            case "conversations.history":
                answer = {"messages": [_as_listed(m) for m in here[::-1] if "thread_ts" not in m]}
            case "pins.list":
                answer = {"items": [{"message": _as_listed(m)} for m in here if m.get("pinned")]}
            case "chat.delete" if any((m["ts"], m["user"]) == (body["ts"], ME) for m in here):
                self.retracted.append(self.messages.pop(body["ts"])["ts"])
                answer = {}
            case "conversations.open":
                answer = {"channel": {"id": DM}}
            case "files.getUploadURLExternal":
                answer = {
                    "file_id": "F1",
                    "upload_url": f"http://{self.address}/files/{body['filename']}",
                }
            case "files.completeUploadExternal" if body["channel_id"] == DM:
                answer = {"files": [{"id": "F1"}]}
            case "files.info":
                answer = {"file": self._uploads[body["file"]][1]}
            case "bots.info":
                answer = {"bot": {"app_id": "A1"}}
            case "apps.manifest.export":
                answer = {"manifest": self.manifest}
            case "chat.postMessage":
                return await self._post(request, body)
            case _:
                return _refusal("not_found")
        return web.json_response({"ok": True, **answer}, headers={"x-oauth-scopes": self.scopes})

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
        post = body | {"ts": self.ts(), "pinged": pinged}
        self.posts.append(post)
        if self.is_connected:
            thread = {"thread_ts": body["thread_ts"]} if "thread_ts" in body else {}
            await self.say(
                ME, body["text"], body["channel"], ts=post["ts"], bot_id="BBOT", **thread
            )
        if fault == "lost":
            request.transport.abort()
        return web.json_response({"ok": True, "ts": post["ts"], "channel": body["channel"]})
