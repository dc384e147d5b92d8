"""Discord's gateway, and the part of its API that carries messages."""

import json
import re
import time
import zlib
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import count

from aiohttp import web
from discord.utils import time_snowflake

from bot.cli.research.benchmarks.stand_ins.base import Json, StandIn

TOKEN = "discord-test-token"
PERMISSIONS = 274877975552
CHANNELS_IN_SERVER = 50

_FIRST_CHANNEL = 100_000


def user(user_id: str, name: str, bot: bool = False) -> Json:
    return {"id": user_id, "username": name, "discriminator": "0", "avatar": None, "bot": bot}


ME = user("1", "Chimein", bot=True)


def role(role_id: str, name: str, **fields: object) -> Json:
    return {"id": role_id, "name": name, "permissions": str(PERMISSIONS), "position": 0, **fields}


def channel_of(guild_id: str, channel_id: str, name: str, kind: int = 0) -> Json:
    fields: Json = {"position": 0, "permission_overwrites": [], "guild_id": guild_id}
    return {"id": channel_id, "name": name, "type": kind, **fields}


def as_json(body: object, status: int = 200, **headers: str) -> web.Response:
    # discord.py reads a body as JSON only with exactly this type, and no charset.
    headers = {"Content-Type": "application/json", **headers}
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)


class DiscordStandIn(StandIn):
    """Each run of CHANNELS_IN_SERVER channels is a server. Servers go to the shards in turn."""

    platform = "discord"

    def __init__(self, channels: int = 1) -> None:
        super().__init__(channels)
        self.users = {ME["id"]: ME}
        self.roles: dict[str, list[str]] = {}
        self.shards: dict[int, web.WebSocketResponse] = {}
        self.logins = 0
        self.is_public = False
        self._shard_count = 1
        self._by_nonce: dict[str, Json] = {}
        self._sequence, self._serial = count(1), count()
        self.app.add_routes(
            [
                web.get("/", self._gateway),
                web.get("/api/users/@me", self._me),
                web.get("/api/oauth2/applications/@me", self._application),
                web.put("/api/applications/1/commands", self.register_commands),
                web.post("/api/channels/{channel}/typing", self.show_typing),
                web.post("/api/channels/{channel}/messages", self.create_message),
                web.get("/api/channels/{channel}/messages", self._history),
                web.get("/api/channels/{channel}/messages/pins", self._pins),
                web.get("/api/channels/{channel}/messages/{id}", self.get_message),
            ]
        )

    @property
    def settings(self) -> Json:
        urls = {"api_url": f"http://{self.address}/api", "gateway_url": f"ws://{self.address}/"}
        return {"token": TOKEN, **urls}

    def channel_id(self, channel: int) -> str:
        return str(_FIRST_CHANNEL + channel)

    async def deliver(self, channel: int, speaker: str, text: str, calls_bot: bool = False) -> str:
        author = user(str(10 + zlib.crc32(speaker.encode(errors="replace"))), speaker)
        message = self.build(author, "<@1> " * calls_bot + text, self.channel_id(channel))
        await self.announce(message)
        return str(message["id"])

    def guild_id_of(self, channel_id: str) -> str | None:
        return str((1 + (int(channel_id) - _FIRST_CHANNEL) // CHANNELS_IN_SERVER) << 22)

    def guilds(self) -> list[Json]:
        guilds: dict[str, Json] = {}
        for key in map(str, range(_FIRST_CHANNEL, _FIRST_CHANNEL + self.channels)):
            guild_id = str(self.guild_id_of(key))
            members = [{"user": ME, "roles": [], "flags": 0}]
            blank = {
                "id": guild_id,
                "name": "A server",
                "members": members,
                "channels": [],
                "threads": [],
            }
            guild = guilds.setdefault(guild_id, blank | {"roles": [role(guild_id, "@everyone")]})
            guild["channels"].append(channel_of(guild_id, key, f"room-{key}"))
        return list(guilds.values())

    def build(
        self,
        author: Json,
        text: str,
        channel: str,
        reply_to: str | None = None,
        seconds_ago: float = 0,
        **fields: object,
    ) -> Json:
        now = datetime.now(UTC) - timedelta(seconds=seconds_ago + self.seconds_behind)
        message: Json = {
            "id": str(time_snowflake(now) + next(self._serial)),
            "channel_id": channel,
            "author": author,
            "content": text,
            "timestamp": now.isoformat(),
            "edited_timestamp": None,
            "type": 0,
            "mentions": [self.users[i] for i in re.findall(r"<@!?(\d+)>", text) if i in self.users],
            "mention_roles": re.findall(r"<@&(\d+)>", text),
            "mention_everyone": "@everyone" in text,
            **{"tts": False, "pinned": False, "attachments": [], "embeds": []},
        }
        if guild_id := self.guild_id_of(channel):
            message["guild_id"] = guild_id
            message["member"] = {"roles": self.roles.get(author["id"], []), "flags": 0}
        if reply_to:
            message["type"] = 19
            message["message_reference"] = {"message_id": reply_to, "channel_id": channel}
            message["referenced_message"] = self.messages.get(reply_to)
        message |= fields
        self.messages[message["id"]] = message
        return message

    async def announce(self, message: Json) -> None:
        socket = self.shards.get(self._shard_of(message.get("guild_id", "0")))
        if socket is not None and not socket.closed:
            with suppress(ConnectionError):
                await self.dispatch("MESSAGE_CREATE", message, socket)

    async def dispatch(
        self, name: str, data: Json, socket: web.WebSocketResponse | None = None
    ) -> None:
        socket = self.socket if socket is None else socket
        assert socket is not None
        await socket.send_json({"op": 0, "t": name, "s": next(self._sequence), "d": data})

    async def register_commands(self, request: web.Request) -> web.Response:
        return as_json([])

    async def show_typing(self, request: web.Request) -> web.Response:
        return web.Response(status=204)

    async def create_message(self, request: web.Request) -> web.Response:
        body = await request.json()
        if not (body.get("enforce_nonce") and body["nonce"] in self._by_nonce):
            target = str(body.get("message_reference", {}).get("message_id", ""))
            message = self.build(ME, body["content"], request.match_info["channel"], target)
            message["components"] = body.get("components", [])
            self._by_nonce[body.get("nonce")] = message
            self.posts.append(self.on_record(message, body))
            self.answers += [(target, time.monotonic())] if target else []
            await self.announce(message)
        return as_json(self._by_nonce[body.get("nonce")])

    def on_record(self, message: Json, request: Json) -> Json:
        return message

    def application_flags(self) -> int:
        return 1 << 19

    async def resume(self, socket: web.WebSocketResponse) -> None:
        """It keeps no events to replay, so it refuses, and the client logs in afresh."""
        await socket.send_json({"op": 9, "d": False})

    async def identify(self, socket: web.WebSocketResponse, identity: Json) -> None:
        shard, self._shard_count = identity.get("shard", (0, 1))
        guilds = [guild for guild in self.guilds() if self._shard_of(guild["id"]) == shard]
        ready = {
            "user": ME,
            "guilds": [{"id": guild["id"], "unavailable": True} for guild in guilds],
            "session_id": "session",
            "resume_gateway_url": f"ws://{self.address}/",
            "application": {"id": "1", "flags": 0},
        }
        await self.dispatch("READY", ready, socket)
        for guild in guilds:
            latest = {m["channel_id"]: m["id"] for m in sorted(self.messages.values(), key=_order)}
            for place in (*guild["channels"], *guild["threads"]):
                place["last_message_id"] = latest.get(place["id"])
            await self.dispatch("GUILD_CREATE", guild | {"unavailable": False}, socket)
        self.socket = self.shards[shard] = socket

    def _shard_of(self, guild_id: str) -> int:
        return (int(guild_id) >> 22) % self._shard_count

    async def _gateway(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(compress=False)
        await socket.prepare(request)
        with suppress(ConnectionError):
            await socket.send_json({"op": 10, "d": {"heartbeat_interval": 45000}})
            async for frame in socket:
                sent: Json = frame.json() if frame.type is web.WSMsgType.TEXT else {"op": None}
                if sent["op"] == 1:
                    await socket.send_json({"op": 11})
                elif sent["op"] == 6:
                    await self.resume(socket)
                elif sent["op"] == 2:
                    self.logins += 1
                    await self.identify(socket, sent["d"])
        return socket

    async def _me(self, request: web.Request) -> web.Response:
        return as_json(ME)

    async def _application(self, request: web.Request) -> web.Response:
        flags = {
            "bot_public": self.is_public,
            "bot_require_code_grant": False,
            "flags": self.application_flags(),
        }
        names = {"name": "Chimein", "description": "", "icon": None, "verify_key": ""}
        return as_json({"id": "1", "owner": user("2", "ann"), **flags, **names})

    def _latest_first(self, request: web.Request) -> list[Json]:
        channel = request.match_info["channel"]
        return sorted(
            (m for m in self.messages.values() if m["channel_id"] == channel), key=_order
        )[::-1]

    async def _history(self, request: web.Request) -> web.Response:
        before = int(request.query.get("before", 2**64))
        found = [message for message in self._latest_first(request) if _order(message) < before]
        return as_json(found[: int(request.query["limit"])])

    async def get_message(self, request: web.Request) -> web.Response:
        message = self.messages.get(request.match_info["id"])
        if message and message["channel_id"] == request.match_info["channel"]:
            return as_json(message)
        return as_json({"message": "Unknown Message", "code": 10008}, 404)

    async def _pins(self, request: web.Request) -> web.Response:
        pinned = (message for message in self._latest_first(request) if message["pinned"])
        items = [{"pinned_at": message["timestamp"], "message": message} for message in pinned]
        return as_json({"items": items, "has_more": False})


def _order(message: Json) -> int:
    return int(message["id"])
