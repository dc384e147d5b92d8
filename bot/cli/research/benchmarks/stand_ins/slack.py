"""Slack's Socket Mode, and the part of its Web API that carries messages."""

import asyncio
import time
import zlib
from collections.abc import Sequence
from contextlib import suppress
from itertools import count

from aiohttp import web

from bot.cli.research.benchmarks.stand_ins.base import Json, StandIn
from core.formats.mrkdwn import escape

BOT_TOKEN, APP_TOKEN = "xoxb-test-token", "xapp-test-token"
ME, ADMIN = "UBOT", "UANN"


def as_listed(message: Json) -> Json:
    return {key: value for key, value in message.items() if key not in ("channel", "channel_type")}


def page_of(key: str, found: Sequence[object], asked: Json) -> Json:
    start = int(asked.get("cursor") or 0)
    end = start + int(asked.get("limit", 100))
    cursor = str(end) if end < len(found) else ""
    return {
        key: found[start:end],
        "has_more": bool(cursor),
        "response_metadata": {"next_cursor": cursor},
    }


class SlackStandIn(StandIn):
    platform = "slack"

    def __init__(self, channels: int = 1, team: str = "T1") -> None:
        super().__init__(channels)
        self.team = team
        self.names = {ME: "chimein", ADMIN: "Ann Lee"}
        self.profiles: dict[str, Json] = {ADMIN: {"is_admin": True}}
        self.places = {
            f"C{n + 1}": {"name": f"room-{n}", "is_private": False} for n in range(channels)
        }
        self.unacknowledged: set[str] = set()
        self.tickets = self.connections = 0
        self.serial = count(1)
        self._responses: dict[str, asyncio.Future[Json]] = {}
        self.app.add_routes(
            [
                web.get("/socket", self.socket_mode),
                web.route("*", "/api/{method}", self._api),
                web.post("/respond/{key}", self._respond),
            ]
        )

    @property
    def settings(self) -> Json:
        api_url = f"http://{self.address}/api/"
        return {"bot_token": BOT_TOKEN, "app_token": APP_TOKEN, "api_url": api_url}

    def channel_id(self, channel: int) -> str:
        return f"C{channel + 1}"

    async def deliver(self, channel: int, speaker: str, text: str, calls_bot: bool = False) -> str:
        self.names[user := f"U{zlib.crc32(speaker.encode(errors='replace'))}"] = speaker
        event = await self.say(
            user, f"<@{ME}> " * calls_bot + escape(text), self.channel_id(channel)
        )
        return str(event["ts"])

    def ts(self, seconds_ago: float = 0) -> str:
        return f"{time.time() - seconds_ago - self.seconds_behind:.6f}"

    def build(self, user: str, text: str, channel: str = "C1", **fields: object) -> Json:
        is_private = self.places.get(channel, {}).get("is_private")
        kind = "im" if channel.startswith("D") else "group" if is_private else "channel"
        place = {"channel": channel, "channel_type": kind}
        event: Json = {
            "type": "message",
            "user": user,
            "text": text,
            "ts": self.ts(),
            **place,
            **fields,
        }
        self.messages[event["ts"]] = dict(event)
        return event

    async def say(self, user: str, text: str, channel: str = "C1", **fields: object) -> Json:
        event = self.build(user, text, channel, **fields)
        if self.is_connected:
            with suppress(ConnectionError):
                await self.send(event)
        return event

    def envelope(self, event: Json) -> Json:
        fields = {"team_id": self.team, "api_app_id": "A1", "event_id": f"Ev{next(self.serial)}"}
        return {"type": "event_callback", "event": event, **fields}

    async def send(self, event: Json, payload: Json | None = None, retry: int = 0) -> Json:
        payload = payload or self.envelope(event)
        await self._push(
            "events_api", f"envelope-{next(self.serial)}", payload, retry_attempt=retry
        )
        return payload

    async def command(self, user: str, text: str, channel: str = "C1") -> str:
        payload = {"command": "/chimein", "text": text, "user_id": user, "channel_id": channel}
        return str((await self.use("slash_commands", payload | {"team_id": self.team}))["text"])

    async def use(self, kind: str, payload: Json) -> Json:
        """Returns the bot's response."""
        key = f"use-{next(self.serial)}"
        self._responses[key] = asyncio.get_running_loop().create_future()
        response = self._responses[key]
        await self._push(
            kind, key, payload | {"response_url": f"http://{self.address}/respond/{key}"}
        )
        return await response

    async def socket_mode(self, request: web.Request) -> web.StreamResponse:
        socket = web.WebSocketResponse(compress=False)
        await socket.prepare(request)
        with suppress(ConnectionError):
            await socket.send_json({"type": "hello", "num_connections": 1})
            self.socket = socket
            self.connections += 1
            async for frame in socket:
                if frame.type is web.WSMsgType.TEXT:
                    self.unacknowledged.discard(frame.json()["envelope_id"])
        return socket

    async def call(self, request: web.Request, method: str, body: Json) -> web.Response:
        answer = await self.answer(method, body)
        return web.json_response(
            {"ok": False, "error": "not_found"} if answer is None else {"ok": True, **answer}
        )

    async def answer(self, method: str, body: Json) -> Json | None:
        match method:
            case "auth.test":
                return {
                    "team_id": self.team,
                    "user_id": ME,
                    "bot_id": "BBOT",
                    "url": "https://acme.slack.example/",
                }
            case "apps.connections.open":
                self.tickets += 1
                return {"url": f"ws://{self.address}/socket?ticket={self.tickets}"}
            case "users.info" if body["user"] in self.names:
                profile = {"display_name": self.names[body["user"]]}
                more = {"team_id": self.team} | self.profiles.get(body["user"], {})
                return {"user": {"id": body["user"], "profile": profile, **more}}
            case "conversations.info" if body["channel"] in self.places:
                return {"channel": self.places[body["channel"]]}
            case "users.conversations" if body["types"] == "im":
                used = {message["channel"] for message in self.messages.values()}
                return {"channels": [{"id": key} for key in used if key.startswith("D")]}
            case "users.conversations":
                return {"channels": [{"id": key, **place} for key, place in self.places.items()]}
            case "conversations.history":
                latest = {m.get("thread_ts"): m["ts"] for m in self.messages.values()}
                roots = [
                    as_listed(m) | ({"reply_count": 1, "latest_reply": last} if last else {})
                    for m in reversed(self._since(body))
                    if "thread_ts" not in m
                    for last in [latest.get(m["ts"])]
                ]
                return page_of("messages", roots, body)
            case "conversations.replies":
                here = (m for m in self._since(body) if body["ts"] in (m["ts"], m.get("thread_ts")))
                return {"messages": list(map(as_listed, here))}
            case "pins.list":
                return {
                    "items": [
                        {"message": as_listed(m), "created_by": m.get("pinned_by", ADMIN)}
                        for m in self._since(body)
                        if m.get("pinned")
                    ]
                }
            case "chat.postMessage":
                thread = {"thread_ts": body["thread_ts"]} if "thread_ts" in body else {}
                self.posts.append(post := body | {"ts": self.ts()})
                self.answers += [(root, time.monotonic()) for root in thread.values()]
                await self.say(
                    ME, body["text"], body["channel"], ts=post["ts"], bot_id="BBOT", **thread
                )
                return {"ts": post["ts"], "channel": body["channel"]}
        return None

    def _since(self, body: Json) -> list[Json]:
        channel, oldest = body["channel"], float(body.get("oldest", 0))
        here = (m for m in self.messages.values() if m["channel"] == channel)
        latest = float(body.get("latest", "inf"))
        ends = (oldest, latest) if body.get("inclusive") else ()
        return [m for m in here if oldest < float(m["ts"]) < latest or float(m["ts"]) in ends]

    async def _push(self, kind: str, envelope_id: str, payload: Json, **more: object) -> None:
        assert self.socket is not None
        self.unacknowledged.add(envelope_id)
        await self.socket.send_json(
            {"type": kind, "envelope_id": envelope_id, "payload": payload, **more}
        )

    async def _api(self, request: web.Request) -> web.Response:
        is_json = request.content_type == "application/json" and request.can_read_body
        body = {**request.query, **(await request.json() if is_json else await request.post())}
        return await self.call(request, request.match_info["method"], body)

    async def _respond(self, request: web.Request) -> web.Response:
        body, response = await request.json(), self._responses.pop(request.match_info["key"], None)
        if response and not response.done():
            response.set_result(body)
        return web.Response(text="ok")
