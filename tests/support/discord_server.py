"""A stand-in for Discord's API and gateway. It refuses what Discord refuses."""

import json
import re
from datetime import UTC, datetime, timedelta
from itertools import count

from aiohttp import web
from discord.utils import time_snowflake

from tests.support.discord_commands import Interactions
from tests.support.server import LoopbackServer

TOKEN = "discord-test-token"
GUILD, BOT_ROLE, MODERATORS = "100", "101", "102"
GENERAL, FORUM, STAFF, THREAD, POST, ARCHIVED, DM = "200", "201", "202", "210", "211", "212", "220"
FAQ, ELSEWHERE = "203", "999"
MANAGE_SERVER = 32
SOLVED_TAG = {
    "id": "300",
    "name": "Solved",
    "moderated": False,
    "emoji_id": None,
    "emoji_name": "✅",
}
MESSAGE_CONTENT = 1 << 15


def user(user_id, name, bot=False):
    return {"id": user_id, "username": name, "discriminator": "0", "avatar": None, "bot": bot}


ME, ANN, BO = user("1", "Chimein", bot=True), user("2", "ann"), user("3", "bo")
OTHER_BOT = user("4", "helper", bot=True)
USERS = {person["id"]: person for person in (ME, ANN, BO, OTHER_BOT)}


def _channel(channel_id, name, kind=0, overwrites=()):
    fields = {"position": 0, "permission_overwrites": list(overwrites), "guild_id": GUILD}
    return {"id": channel_id, "name": name, "type": kind, **fields}


def thread(thread_id, name, parent):
    times = {"auto_archive_duration": 60, "archive_timestamp": "2026-01-01T00:00:00+00:00"}
    fields = {"owner_id": "2", "message_count": 0, "member_count": 1, "parent_id": parent}
    return (
        _channel(thread_id, name, 11) | fields | {"thread_metadata": {"archived": False, **times}}
    )


def _role(role_id, name, **fields):
    return {"id": role_id, "name": name, "permissions": "274877975552", "position": 0, **fields}


def _json(body, status=200, **headers):
    # discord.py reads a body as JSON only with exactly this type, and no charset.
    headers = {"Content-Type": "application/json", **headers}
    return web.Response(body=json.dumps(body).encode(), status=status, headers=headers)


def _refusal(status, code):
    return _json({"message": "refused", "code": code}, status)


class DiscordServer(LoopbackServer):
    platform = "discord"

    def __init__(self):
        super().__init__()
        self.allows_message_content = True
        self.allows_history = True
        self.typing = []
        self.roles = {ME["id"]: [BOT_ROLE]}
        self.retracted = []
        self.overwrites = []
        self.interactions = Interactions(self, _json)
        self.resumes = 0
        self.messages = {}
        self._by_nonce = {}
        self._sequence = count(1)
        self._serial = count()
        self.app.middlewares.append(self._authorise)
        self.app.add_routes(
            [
                web.get("/", self._gateway),
                web.get("/api/users/@me", self._me),
                web.get("/api/oauth2/applications/@me", self._application),
                web.get("/api/channels/{channel}", self._archived_thread),
                web.post("/api/channels/{channel}/typing", self._typing),
                web.post("/api/channels/{channel}/messages", self._create_message),
                web.get("/api/channels/{channel}/messages", self._history),
                web.get("/api/channels/{channel}/messages/pins", self._pins),
                web.get("/api/channels/{channel}/messages/{id}", self._message),
                web.delete("/api/channels/{channel}/messages/{id}", self._delete_message),
                web.get("/api/channels/{channel}/threads/archived/public", self._archive),
                web.get("/api/users/@me/guilds", self._guilds),
                web.get("/api/guilds/100{part:.*}", self._guild),
            ]
        )

    @property
    def settings(self):
        urls = {"api_url": f"http://{self.address}/api", "gateway_url": f"ws://{self.address}/"}
        return {"token": TOKEN, **urls}

    def build(self, author, text, channel=GENERAL, reply_to=None, seconds_ago=0, **fields):
        now = datetime.now(UTC) - timedelta(seconds=seconds_ago)
        message = {
            "id": str(time_snowflake(now) + next(self._serial)),
            "channel_id": channel,
            "author": author,
            "content": text,
            "timestamp": now.isoformat(),
            "edited_timestamp": None,
            "type": 0,
            "mentions": [USERS[i] for i in re.findall(r"<@!?(\d+)>", text) if i in USERS],
            "mention_roles": re.findall(r"<@&(\d+)>", text),
            "mention_everyone": "@everyone" in text,
            **{"tts": False, "pinned": False, "attachments": [], "embeds": []},
        }
        if channel != DM:
            message["guild_id"] = GUILD
            message["member"] = {"roles": self.roles.get(author["id"], []), "flags": 0}
        if reply_to:
            message["type"] = 19
            message["message_reference"] = {"message_id": reply_to, "channel_id": channel}
            message["referenced_message"] = self.messages.get(reply_to)
        message |= fields
        self.messages[message["id"]] = message
        return message

    def place(self, who, channel):
        """Where an interaction comes from. Ann may manage the server."""
        if channel == DM:
            return {"channel": {"id": DM, "type": 1, "recipients": [who]}, "user": who}
        permissions = str(274877975552 | MANAGE_SERVER * (who is ANN))
        member = {"user": who, "roles": self.roles.get(who["id"], []), "flags": 0}
        (found,) = (
            c for key in ("channels", "threads") for c in self.guild()[key] if c["id"] == channel
        )
        return {
            "guild_id": GUILD,
            "channel": found,
            "member": member | {"permissions": permissions},
        }

    def private_answer(self):
        return self.messages.pop(self.build(ME, "")["id"])

    async def say(self, *arguments, **fields):
        message = self.build(*arguments, **fields)
        await self.dispatch("MESSAGE_CREATE", message)
        return message

    async def delete(self, message):
        del self.messages[message["id"]]
        keys = ("id", "channel_id", "guild_id")
        await self.dispatch("MESSAGE_DELETE", {k: message[k] for k in keys if k in message})

    async def dispatch(self, name, data, socket=None):
        frame = {"op": 0, "t": name, "s": next(self._sequence), "d": data}
        await (socket or self.socket).send_json(frame)

    @web.middleware
    async def _authorise(self, request, handler):
        needs_token = re.match("/api/(?!interactions|webhooks)", request.path)
        if needs_token and request.headers.get("Authorization") != f"Bot {TOKEN}":
            return _refusal(401, 0)
        return await handler(request)

    async def _me(self, request):
        return _json(ME)

    async def _application(self, request):
        flags = {
            "bot_public": False,
            "bot_require_code_grant": False,
            "flags": self.allows_message_content << 19,
        }
        names = {"name": "Chimein", "description": "", "icon": None, "verify_key": ""}
        return _json({"id": "1", "owner": ANN, **flags, **names})

    async def _archived_thread(self, request):
        if request.match_info["channel"] != ARCHIVED:
            return _refusal(404, 10003)
        return _json(thread(ARCHIVED, "an old thread", GENERAL))

    def _in(self, request):
        here = [
            m for m in self.messages.values() if m["channel_id"] == request.match_info["channel"]
        ]
        return sorted(here, key=lambda message: -int(message["id"]))

    async def _history(self, request):
        before = int(request.query.get("before", 2**64))
        found = [message for message in self._in(request) if int(message["id"]) < before]
        return _json(found[: int(request.query["limit"])])

    async def _pins(self, request):
        pins = [
            {"pinned_at": m["timestamp"], "message": m} for m in self._in(request) if m["pinned"]
        ]
        return _json({"items": pins, "has_more": False})

    async def _message(self, request):
        message = self.messages.get(request.match_info["id"])
        return _json(message) if message else _refusal(404, 10008)

    async def _archive(self, request):
        return _json({"threads": [], "members": [], "has_more": False})

    async def _delete_message(self, request):
        message = self.messages.get(request.match_info["id"])
        if message is None or message["channel_id"] != request.match_info["channel"]:
            return _refusal(404, 10008)
        if message["author"] != ME:
            return _refusal(403, 50013)
        self.retracted.append(message["id"])
        await self.delete(message)
        return web.Response(status=204)

    async def _guilds(self, request):
        return _json([{"id": GUILD, "name": "Test server"}])

    async def _guild(self, request):
        guild = self.guild()
        parts = {"/channels": guild.pop("channels"), "/members/1": guild.pop("members")[0]}
        return _json(parts.get(request.match_info["part"], guild | {"threads": []}))

    async def _typing(self, request):
        self.typing.append(request.match_info["channel"])
        return web.Response(status=204)

    async def _create_message(self, request):
        body, channel = await request.json(), request.match_info["channel"]
        fault = self.next_fault()
        if fault == 429:
            return _json({"retry_after": 0.05, "global": False}, 429, Via="1.1 proxy")
        if isinstance(fault, int):
            return _refusal(fault, 50013 if fault == 403 else 0)
        if refusal := self._check(body, channel):
            return refusal
        if not (body.get("enforce_nonce") and body["nonce"] in self._by_nonce):
            target = body.get("message_reference", {}).get("message_id")
            message = self.build(ME, body["content"], channel, target and str(target))
            self._by_nonce[body.get("nonce")] = message
            self.posts.append(message | {"request": body, "pinged": self._pinged(body, message)})
            if self.is_connected:
                await self.dispatch("MESSAGE_CREATE", message)
        if fault == "lost":
            request.transport.abort()
        return _json(self._by_nonce[body.get("nonce")])

    def _check(self, body, channel):
        reference = body.get("message_reference")
        if channel == FORUM:
            return _refusal(400, 50008)
        if not body["content"].strip():
            return _refusal(400, 50006)
        if len(body["content"]) > 2000 or len(str(body.get("nonce", ""))) > 25:
            return _refusal(400, 50035)
        if reference and not self.allows_history:
            return _refusal(400, 160002)
        if reference:
            target = self.messages.get(str(reference["message_id"]))
            if target["channel_id"] != channel if target else reference["fail_if_not_exists"]:
                return _refusal(400, 50035)
        return None

    def _pinged(self, body, message):
        allowed = body.get("allowed_mentions", {"parse": ["users", "roles", "everyone"]})
        named = {
            "users": [person["id"] for person in message["mentions"]],
            "roles": message["mention_roles"],
            "everyone": re.findall("@everyone|@here", body["content"]),
        }
        pinged = {
            who
            for kind, all_named in named.items()
            for who in all_named
            if kind in allowed["parse"] or who in map(str, allowed.get(kind, ()))
        }
        if allowed.get("replied_user") and message.get("referenced_message"):
            pinged.add(message["referenced_message"]["author"]["id"])
        return pinged

    async def _gateway(self, request):
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        await socket.send_json({"op": 10, "d": {"heartbeat_interval": 45000}})
        async for frame in socket:
            sent = frame.json()
            if sent["op"] == 1:
                await socket.send_json({"op": 11})
            elif sent["op"] == 6:
                self.resumes += 1
                await self.dispatch("RESUMED", {}, socket)
                self.socket = socket
            elif sent["op"] == 2:
                await self._identify(socket, sent["d"])
        return socket

    async def _identify(self, socket, identity):
        self.intents = identity["intents"]
        if self.intents & MESSAGE_CONTENT and not self.allows_message_content:
            await socket.close(code=4014)
            return
        ready = {
            "user": ME,
            "guilds": [{"id": GUILD, "unavailable": True}],
            "session_id": "session",
            "resume_gateway_url": f"ws://{self.address}/",
            "application": {"id": "1", "flags": 0},
        }
        await self.dispatch("READY", ready, socket)
        await self.dispatch("GUILD_CREATE", self.guild() | {"unavailable": False}, socket)
        self.socket = socket

    def guild(self):
        hidden = [{"id": GUILD, "type": 0, "allow": "0", "deny": "1024"}]
        hidden += [
            {"id": role, "type": 0, "allow": "1024", "deny": "0"} for role in (BOT_ROLE, MODERATORS)
        ]
        return {
            "id": GUILD,
            "name": "Test server",
            "member_count": 4,
            "members": [{"user": ME, "nick": "Bell", "roles": [BOT_ROLE], "flags": 0}],
            "roles": [
                _role(GUILD, "@everyone"),
                _role(BOT_ROLE, "Chimein", managed=True, tags={"bot_id": ME["id"]}),
                _role(MODERATORS, "Chime Testers"),
            ],
            "channels": [
                _channel(GENERAL, "general", overwrites=self.overwrites),
                _channel(FAQ, "faq"),
                _channel(FORUM, "support", 15) | {"available_tags": [SOLVED_TAG]},
                _channel(STAFF, "staff", overwrites=hidden),
            ],
            "threads": [
                thread(THREAD, "printers", GENERAL),
                thread(POST, "No sound after the upgrade", FORUM),
            ],
        }
