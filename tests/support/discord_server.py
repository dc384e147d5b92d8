"""Discord's stand-in, with one furnished server. It refuses what Discord refuses."""

import asyncio
import re
import time
from email.utils import formatdate

from aiohttp import web

from bot.cli.research.benchmarks.stand_ins.discord import (
    ME,
    TOKEN,
    DiscordStandIn,
    as_json,
    channel_of,
    role,
    user,
)
from tests.support.discord_commands import Interactions
from tests.support.faults import Faulty

GUILD, BOT_ROLE, MODERATORS, ADMINS = "100", "101", "102", "109"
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

ANN, BO = user("2", "ann"), user("3", "bo")
OTHER_BOT = user("4", "helper", bot=True)
USERS = {person["id"]: person for person in (ME, ANN, BO, OTHER_BOT)}


def _channel(channel_id, name, kind=0, overwrites=()):
    return channel_of(GUILD, channel_id, name, kind) | {"permission_overwrites": list(overwrites)}


def thread(thread_id, name, parent):
    times = {"auto_archive_duration": 60, "archive_timestamp": "2026-01-01T00:00:00+00:00"}
    fields = {"owner_id": "2", "message_count": 0, "member_count": 1, "parent_id": parent}
    return (
        _channel(thread_id, name, 11) | fields | {"thread_metadata": {"archived": False, **times}}
    )


def _refusal(status, code):
    return as_json({"message": "refused", "code": code}, status)


class DiscordServer(Faulty, DiscordStandIn):
    def __init__(self):
        super().__init__()
        self.token = TOKEN
        self.allows_message_content = True
        self.allows_history = True
        self.allows_resuming = True
        self.typing = []
        self.users = USERS
        self.roles = {ME["id"]: [BOT_ROLE]}
        self.retracted = []
        self.reactions = []
        self.allows_reactions = True
        self.overwrites = []
        self.member_role = None
        """If set, @everyone can see nothing."""
        self.private, self.deleted = set(), set()
        """The ids of channels."""
        self.forum_posts = []
        self.calls = []
        self.seconds_a_message = 0
        self.interactions = Interactions(self, as_json)
        self.resumes = 0
        self.app.middlewares.append(self._authorise)
        self.app.add_routes(
            [
                web.get("/api/channels/{channel}", self._unlisted_channel),
                web.get("/api/users/{id:\\d+}", self._user),
                web.get("/api/guilds/100/members/{id}", self._member),
                web.delete("/api/channels/{channel}/messages/{id}", self._delete_message),
                web.get("/api/channels/{channel}/threads/archived/public", self._archive),
                web.patch("/api/channels/{channel}/messages/{id}", self._edit_message),
                web.put("/api/channels/{channel}/messages/{id}/reactions/{emoji}/@me", self._react),
                web.get("/api/users/@me/guilds", self._guilds),
                web.get("/api/guilds/100{part:.*}", self._guild),
            ]
        )

    def guild_id_of(self, channel_id):
        return None if channel_id == DM else GUILD

    def guilds(self):
        return [self.guild()]

    def build(self, author, text, channel=GENERAL, *arguments, **fields):
        return super().build(author, text, channel, *arguments, **fields)

    def place(self, who, channel):
        """Where an interaction comes from. Ann may manage the server."""
        if channel == DM:
            return {"channel": {"id": DM, "type": 1, "recipients": [who]}, "user": who}
        is_admin = who is ANN or ADMINS in self.roles.get(who["id"], [])
        permissions = str(274877975552 | MANAGE_SERVER * is_admin)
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
        await self.announce(message)
        return message

    async def delete(self, message):
        del self.messages[message["id"]]
        keys = ("id", "channel_id", "guild_id")
        await self.dispatch("MESSAGE_DELETE", {k: message[k] for k in keys if k in message})

    async def _react(self, request):
        if not self.allows_reactions:
            return _refusal(403, 50013)
        self.reactions.append((request.match_info["id"], request.match_info["emoji"]))
        return web.Response(status=204)

    @web.middleware
    async def _authorise(self, request, handler):
        needs_token = re.match("/api/(?!interactions|webhooks)", request.path)
        if needs_token and request.headers.get("Authorization") != f"Bot {self.token}":
            return _refusal(401, 0)
        self.calls.append(request.path)
        if self.deleted & set(request.path.split("/")[3:4]) and "/channels/" in request.path:
            return _refusal(404, 10003)
        response = await handler(request)
        if not response.prepared:
            response.headers["Date"] = formatdate(time.time() - self.seconds_behind, usegmt=True)
        return response

    def application_flags(self):
        return self.allows_message_content << 19

    async def register_commands(self, request):
        return await self.interactions.register(request)

    async def _unlisted_channel(self, request):
        if request.match_info["channel"] == DM:
            return as_json({"id": DM, "type": 1, "recipients": [ANN]})
        if request.match_info["channel"] != ARCHIVED:
            return _refusal(404, 10003)
        return as_json(thread(ARCHIVED, "an old thread", GENERAL))

    async def get_message(self, request):
        await asyncio.sleep(self.seconds_a_message)
        return await super().get_message(request)

    async def _user(self, request):
        found = self.users.get(request.match_info["id"])
        return as_json(found) if found else _refusal(404, 10013)

    async def _member(self, request):
        if not (found := self.users.get(request.match_info["id"])):
            return _refusal(404, 10007)
        return as_json({"user": found, "roles": self.roles.get(found["id"], []), "flags": 0})

    async def _archive(self, request):
        return as_json({"threads": self.forum_posts, "members": [], "has_more": False})

    async def _delete_message(self, request):
        message = self.messages.get(request.match_info["id"])
        if message is None or message["channel_id"] != request.match_info["channel"]:
            return _refusal(404, 10008)
        if message["author"] != ME:
            return _refusal(403, 50013)
        self.retracted.append(message["id"])
        await self.delete(message)
        return web.Response(status=204)

    async def _edit_message(self, request):
        body, message = await request.json(), self.messages.get(request.match_info["id"])
        if message is None:
            return _refusal(404, 10008)
        assert len(body["content"]) <= 2000 and body["allowed_mentions"]["parse"] == []
        message |= {"content": body["content"], "edited_timestamp": message["timestamp"]}
        message["named"] = sorted(self._pinged(body, message))
        await self.dispatch("MESSAGE_UPDATE", message)
        return as_json(message)

    async def _guilds(self, request):
        return as_json([{"id": GUILD, "name": "Test server"}])

    async def _guild(self, request):
        guild = self.guild()
        parts = {"/channels": guild.pop("channels"), "/members": guild.pop("members")}
        return as_json(parts.get(request.match_info["part"], guild | {"threads": []}))

    async def show_typing(self, request):
        self.typing.append(request.match_info["channel"])
        return web.Response(status=204)

    async def create_message(self, request):
        body, channel = await request.json(), request.match_info["channel"]
        fault = self.next_fault()
        if fault == 429:
            return as_json({"retry_after": 0.05, "global": False}, 429, Via="1.1 proxy")
        if isinstance(fault, int):
            return _refusal(fault, 50013 if fault == 403 else 0)
        if refusal := self._check(body, channel):
            return refusal
        response = await super().create_message(request)
        if fault == "lost":
            request.transport.abort()
        return response

    def on_record(self, message, request):
        return message | {"request": request, "pinged": self._pinged(request, message)}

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

    async def resume(self, socket):
        if not self.allows_resuming:
            await super().resume(socket)
            return
        self.resumes += 1
        await self.dispatch("RESUMED", {}, socket)
        self.socket = self.shards[0] = socket

    async def identify(self, socket, identity):
        self.intents = identity["intents"]
        if identity["token"] != self.token:
            await socket.close(code=4004)
        elif self.intents & MESSAGE_CONTENT and not self.allows_message_content:
            await socket.close(code=4014)
        else:
            await super().identify(socket, identity)

    def guild(self):
        hidden = [{"id": GUILD, "type": 0, "allow": "0", "deny": "1024"}]
        hidden += [
            {"id": role, "type": 0, "allow": "1024", "deny": "0"} for role in (BOT_ROLE, MODERATORS)
        ]
        guild = {
            "id": GUILD,
            "name": "Test server",
            "member_count": 4,
            "members": [{"user": ME, "nick": "Bell", "roles": [BOT_ROLE], "flags": 0}],
            "roles": [
                role(GUILD, "@everyone"),
                role(BOT_ROLE, "Chimein", managed=True, tags={"bot_id": ME["id"]}),
                role(MODERATORS, "Chime Testers"),
                role(ADMINS, "Admins") | {"permissions": str(MANAGE_SERVER)},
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
        guild["channels"] = [
            channel | ({"permission_overwrites": hidden} if channel["id"] in self.private else {})
            for channel in guild["channels"]
            if channel["id"] not in self.deleted
        ]
        if self.member_role:
            guild["roles"][0]["permissions"] = "0"
            guild["roles"].append(role(self.member_role, "Member"))
        return guild
