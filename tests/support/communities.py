"""One way to act on either platform, through its stand-in and its real library."""

from datetime import UTC, datetime

from tests.support import discord_server as discord
from tests.support import slack_server as slack
from tests.support.running import rows, until


class Community:
    """Ann is an admin, and bo a member. Only staff, which ann is not in, can read `staff`."""

    async def say(self, who, text, where=None, reply_to=None):
        """Returns once the bot has stored it."""
        message = await self.send(who, text, where, reply_to)
        query = f"SELECT 1 FROM decisions WHERE message_id = '{self.id_of(message)}'"
        await until(lambda: rows(query))
        return message

    async def ask(self, who, text, where=None):
        """Mention the bot, and return its reply once that is on record."""
        asked = await self.say(who, f"{self.bot} {text}", where)
        query = f"SELECT 1 FROM decisions WHERE message_id = '{self.id_of(asked)}'"
        await until(lambda: rows(f"{query} AND outcome != 'waiting'"))
        answers = rows(f"SELECT message_id FROM posts WHERE answers_id = '{self.id_of(asked)}'")
        return next((p for p in self.server.posts if (self.id_of(p),) in answers), None)

    async def heard(self, who, text, where=None, reply_to=None):
        """For a message that the bot may not store: a later one shows that it has been by."""
        message = await self.send(who, text, where, reply_to)
        await self.run(self.ann, "privacy")
        await self.say(self.ann, "(a later line)")
        return message

    def delete_unheard(self, message):
        del self.server.messages[self.id_of(message)]

    @property
    def on_screen(self):
        """The bot's messages as they now stand."""
        now = (self.server.messages.get(self.id_of(post)) for post in self.server.posts)
        return [self.text_of(message) for message in now if message]

    @property
    def said(self):
        return [self.text_of(post) for post in self.server.posts]


class Discord(Community):
    ann, bo, bot = discord.ANN, discord.BO, "<@1>"
    general, staff, faq = discord.GENERAL, discord.STAFF, discord.FAQ

    def __init__(self, server):
        self.server = server
        self.files = server.interactions.files

    def id_of(self, message):
        return message["id"]

    def text_of(self, message):
        return message["content"]

    def mention(self, who):
        return f"<@{who['id']}>"

    def link(self, message):
        return f"https://discord.com/channels/100/{message['channel_id']}/{message['id']}"

    def let_into_staff(self, who):
        self.server.roles.setdefault(who["id"], []).append(discord.MODERATORS)

    def earlier(self, who, text, where=None):
        return self.server.build(who, text, where or self.general, seconds_ago=60)

    async def send(self, who, text, where=None, reply_to=None):
        return await self.server.say(who, text, where or self.general, reply_to and reply_to["id"])

    async def delete(self, message):
        await self.server.delete(message)

    async def attach(self, who, text, name, content):
        files = [self.server.interactions.attached(name, content)]
        return await self.server.say(who, text, self.general, attachments=files)

    @property
    def approvals(self):
        return [post["content"] for post in self.server.posts if post["components"]]

    async def press(self, who, label):
        message = self.server.messages[[p for p in self.server.posts if p["components"]][-1]["id"]]
        await self.server.interactions.press(self.server.place(who, self.general), message, label)

    def buttons_under(self, post):
        return [button["label"] for button in post["components"][0]["components"]]

    async def press_under(self, who, label, message):
        message = self.server.messages[message["id"]]
        place = self.server.place(who, message["channel_id"])
        return await self.server.interactions.press(place, message, label, is_answered=True)

    async def open_form(self, who, label, message):
        """Returns the text to edit."""
        message, interactions = self.server.messages[message["id"]], self.server.interactions
        await interactions.press(self.server.place(who, message["channel_id"]), message, label)
        return interactions.modals[-1]["components"][0]["component"]["value"]

    async def send_form(self, who, text):
        return await self.server.interactions.send_modal(self.server.place(who, self.general), text)

    def make_admin(self, who, is_one=True):
        """The platform itself is asked, and no event says so."""
        others = [role for role in self.server.roles.get(who["id"], []) if role != discord.ADMINS]
        self.server.roles[who["id"]] = others + [discord.ADMINS] * is_one

    def shut_out_of_staff(self, who):
        self.server.roles[who["id"]].remove(discord.MODERATORS)

    async def pin(self, message, pinned=True):
        message["pinned"] = pinned
        change = {"guild_id": discord.GUILD, "channel_id": message["channel_id"]}
        await self.server.dispatch("CHANNEL_PINS_UPDATE", change)

    async def run(self, who, name, at=None, **arguments):
        place = self.server.place(who, at or self.general)
        return await self.server.interactions.command(place, name, discord.USERS, **arguments)

    async def menu(self, who, label, message):
        place = self.server.place(who, message["channel_id"])
        return await self.server.interactions.menu(
            place, label, self.server.messages[message["id"]]
        )

    async def delete_channel(self, channel):
        (found,) = (each for each in self.server.guild()["channels"] if each["id"] == channel)
        await self.server.dispatch("CHANNEL_DELETE", found)

    async def edit(self, message, text, heard=True):
        message |= {"content": text, "edited_timestamp": datetime.now(UTC).isoformat()}
        if heard:
            await self.server.dispatch("MESSAGE_UPDATE", message)

    def delete_channel_unheard(self, channel):
        self.server.deleted.add(channel)

    async def make_private(self, channel):
        self.server.private.add(channel)
        (found,) = (each for each in self.server.guild()["channels"] if each["id"] == channel)
        await self.server.dispatch("CHANNEL_UPDATE", found)

    async def remove_bot(self):
        await self.server.dispatch("GUILD_DELETE", {"id": discord.GUILD})

    async def add_bot(self):
        await self.server.dispatch("GUILD_CREATE", self.server.guild())


class Slack(Community):
    ann, bo, bot = slack.ANN, slack.BO, f"<@{slack.ME}>"
    general, staff, faq = slack.GENERAL, slack.STAFF, slack.FAQ

    def __init__(self, server):
        self.server = server
        self.files = server.files

    def id_of(self, message):
        return message["ts"]

    def text_of(self, message):
        return message["text"]

    def mention(self, who):
        return f"<@{who}|some one>"

    def link(self, message):
        place = f"{message['channel']}/p{message['ts'].replace('.', '')}"
        return f"<https://acme.slack.example/archives/{place}>"

    def let_into_staff(self, who):
        self.server.staff.append(who)

    def earlier(self, who, text, where=None):
        return self.server.build(
            who, text, where or self.general, ts=self.server.ts(seconds_ago=60)
        )

    async def send(self, who, text, where=None, reply_to=None):
        thread = {"thread_ts": reply_to.get("thread_ts", reply_to["ts"])} if reply_to else {}
        return await self.server.say(who, text, where or self.general, **thread)

    async def attach(self, who, text, name, content):
        files = [self.server.attached(who, name, content)]
        return await self.server.say(who, text, self.general, subtype="file_share", files=files)

    @property
    def approvals(self):
        return [body["blocks"][0]["text"]["text"] for body in self.server.ephemeral]

    async def press(self, who, label):
        await self.server.press(who, label)

    def buttons_under(self, post):
        return [button["text"]["text"] for button in post["blocks"][-1]["elements"]]

    async def press_under(self, who, label, message):
        return await self.server.press_under(who, label, message)

    async def open_form(self, who, label, message):
        return await self.server.open_form(who, label, message)

    async def send_form(self, who, text):
        return await self.server.send_form(who, text)

    def make_admin(self, who, is_one=True):
        self.server.profiles[who] = {"is_admin": is_one}

    def shut_out_of_staff(self, who):
        self.server.staff.remove(who)

    async def delete(self, message):
        self.server.messages.pop(message["ts"], None)
        await self.server.notice("message_deleted", message["channel"], deleted_ts=message["ts"])

    async def pin(self, message, pinned=True, by=None):
        self.server.messages[message["ts"]] |= {"pinned": pinned, "pinned_by": by or self.ann}
        kind = "pin_added" if pinned else "pin_removed"
        await self.server.send({"type": kind, "channel_id": message["channel"]})

    async def run(self, who, name, at=None, **arguments):
        """As a person would type it."""
        if "file" in arguments:
            arguments["file"] = self.server.upload(who, *arguments["file"])
        named = [f"{k}:{arguments.pop(k)}" for k in ("where", "since", "message") if k in arguments]
        line = " ".join([name, " | ".join(arguments.values()), *named])
        return await self.server.command(who, line, at or self.general)

    async def menu(self, who, label, message):
        return await self.server.shortcut(who, label, self.server.messages[message["ts"]])

    async def delete_channel(self, channel):
        await self.server.send({"type": "channel_deleted", "channel": channel})

    async def edit(self, message, text, heard=True):
        change = {"text": text, "edited": {"user": message["user"], "ts": self.server.ts()}}
        self.server.messages[message["ts"]] |= change
        if heard:
            await self.server.change(message, **change)

    def delete_channel_unheard(self, channel):
        del self.server.places[channel]

    async def make_private(self, channel):
        """With no event, since the bot must not count on one."""
        self.server.places[channel]["is_private"] = True

    async def remove_bot(self):
        await self.server.send({"type": "app_uninstalled"})

    async def add_bot(self):
        await self.server.send(
            {"type": "member_joined_channel", "user": slack.ME, "channel": self.general}
        )
