"""A stand-in for Slack's Web API and Socket Mode. It refuses what Slack refuses."""

import asyncio
import re
import time
from itertools import count

from aiohttp import web

from tests.support.server import LoopbackServer

BOT_TOKEN, APP_TOKEN = "xoxb-test-token", "xapp-test-token"
TEAM, GENERAL, DM = "T1", "C1", "D1"
ME, ANN, BO = "UBOT", "UANN", "UBO"


def _refusal(error):
    return web.json_response({"ok": False, "error": error})


class SlackServer(LoopbackServer):
    platform = "slack"

    def __init__(self):
        super().__init__()
        self.scopes = "chat:write,channels:history,channels:read,users:read"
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
            [web.get("/socket", self._socket_mode), web.route("*", "/api/{method}", self._api)]
        )

    @property
    def settings(self):
        api_url = f"http://{self.address}/api/"
        return {"bot_token": BOT_TOKEN, "app_token": APP_TOKEN, "api_url": api_url}

    def ts(self):
        return f"{int(time.time())}.{next(self._serial) * 100:06}"

    def build(self, user, text, channel=GENERAL, **fields):
        place = {"channel": channel, "channel_type": "im" if channel == DM else "channel"}
        return {"type": "message", "user": user, "text": text, "ts": self.ts(), **place, **fields}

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
        token = APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN
        if request.headers.get("Authorization") != f"Bearer {token}":
            return _refusal("invalid_auth")
        match method:
            case "auth.test":
                answer = {"team_id": TEAM, "user_id": ME, "bot_id": "BBOT", "user": "chimein"}
            case "apps.connections.open":
                self.tickets += 1
                answer = {"url": f"ws://{self.address}/socket?ticket={self.tickets}"}
            case "users.info" if body["user"] in self.names:
                self.looked_up.append(body["user"])
                await self.directory_answers.wait()
                profile = {"display_name": self.names[body["user"]]}
                answer = {"user": {"id": body["user"], "profile": profile}}
            case "conversations.info":
                answer = {"channel": {"is_im": body["channel"] == DM, "is_private": False}}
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
        if body["channel"] not in (GENERAL, DM):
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
