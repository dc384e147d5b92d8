"""A platform and a generator from another package, written against release 857a23a.

They follow that release's `docs/extending.md`, and use its names. Do not update them: they stand
for the programs that people have already written.
"""

import asyncio
from datetime import UTC, datetime
from itertools import count

from bot.commands.call import Call, Desk
from bot.commands.dispatch import run_typed
from bot.errors import PassingError
from bot.health import ConnectionState
from bot.outlet import Outlet
from bot.runtime.live import LiveDriver
from bot.runtime.platform import Connection
from bot.runtime.supervising import as_owner
from bot.settings.layers import Channel
from core.conversation.events import Content, Deletion, Message, Person, Server, Space, Visibility
from core.errors import GeneratorError
from core.generators.base import Request, Written
from core.prompts.chat import chat_for

ME = Person("bird", "chime", is_bot=True)
LOFT = Server("pigeon", "loft")
YARD = Space(*LOFT, "yard")


class Parrot:
    """It says back the last turn of its prompt."""

    def generate(self, requests: list[Request]) -> list[Written]:
        if any("fail" in request.question for request in requests):
            raise GeneratorError("The parrot is asleep.")
        prompts = [chat_for(request, 2000, len) for request in requests]
        return [Written(f"You asked: {chat[-1]['content'].splitlines()[-1]}") for chat in prompts]


class Post:
    """The service itself."""

    def __init__(self):
        self.history, self.sent, self.driver = [], [], None
        self.ids = map(str, count(1))
        self.outages = 0

    async def say(self, name, text):
        tagged = (ME,) if "@chime" in text else ()
        author, now = Person(name, name), datetime.now(UTC)
        message = Message(YARD, next(self.ids), now, author, Content(text, tagged))
        self.history.append(message)

        async def translate():
            return [message]

        if self.driver:
            await self.driver.receive_if_room(LOFT.server, YARD.channel, translate, bool(tagged))
        return message

    async def delete(self, message):
        self.history.remove(message)
        async with self.driver.in_order(YARD.channel):
            await self.driver.receive(Deletion(YARD, message.id, datetime.now(UTC)))

    async def command(self, name, line):
        call = Call(self.driver.pipeline, PigeonDesk(), Person(name, name), YARD, Visibility.PUBLIC)
        return (await run_typed(call, line)).text


class DuckTypedOutlet:
    """`Outlet` is a protocol, so a class need not inherit from it."""

    me = ME

    def __init__(self, post):
        self._post = post

    def names_in(self, space):
        return ()

    async def show_typing(self, space):
        pass

    def reply_space(self, asked):
        return asked.space

    async def post(self, reply):
        message = reply.as_message(ME, next(self._post.ids), datetime.now(UTC), reply.text)
        self._post.history.append(message)
        self._post.sent.append((reply.addressee.name, reply.text))
        yield message

    async def announce(self, space, text):
        return None

    async def retract(self, space, message_id):
        self._post.history = [m for m in self._post.history if m.id != message_id]

    def link_to(self, space, message_id):
        return None

    async def channel(self, space):
        return Channel(space.channel, "yard", False)

    async def channels(self, server):
        return [await self.channel(YARD)]

    async def pins(self, space):
        return []

    async def history(self, space, limit):
        return self._post.history[-limit:]

    async def active_spaces(self, server, since, known):
        return [YARD]

    async def messages_since(self, space, since):
        return [message for message in self._post.history if message.time > since]


class PigeonOutlet(DuckTypedOutlet, Outlet):
    pass


class PigeonDesk(Desk):
    replies_in_threads = False

    async def is_admin(self):
        return True

    async def can_read(self, channel_id):
        return True

    async def member(self, reference):
        return Person(reference, reference)

    def channel_id(self, reference):
        return None

    def message_key(self, reference):
        return (None, reference) if reference.isdecimal() else None

    async def file(self, reference):
        return reference, b""


def connection_to(post, outlet_class=PigeonOutlet):
    async def serve(name, services, stop: asyncio.Event):
        if post.outages:
            post.outages -= 1
            raise PassingError("The loft is shut.")
        assert services.settings.name == ME.name
        async with as_owner(services, name, "the loft"):
            driver = LiveDriver(services, outlet_class(post), name=name)
            async with driver.running():
                driver.continuity.note_link(ConnectionState.CONNECTED)
                driver.continuity.catch_up_on(LOFT)
                post.driver = driver
                await stop.wait()
                post.driver = None

    return Connection("pigeon", serve)
