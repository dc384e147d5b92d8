"""A scene between named people, on the real pipeline and database, with a clock that is told."""

from contextlib import asynccontextmanager

from bot.adapters.local import LocalOutlet
from bot.generators import load_generator
from bot.runtime.playback import PlaybackDriver
from bot.runtime.services import live_database, open_services
from bot.settings import Settings
from core.clock import ManualClock
from core.conversation.events import Content, Deletion, Edit
from tests.support.generators import Scripted
from tests.support.listening import shipped_listener
from tests.support.messages import BOT, ROOM, START, at, message
from tests.support.running import rows


class Stage:
    def __init__(self, services, generator, start):
        self.services = services
        self.generator = generator
        self.replies = []
        self.posts = []
        self.told = []
        self.clock = ManualClock(at(start))
        outlet = LocalOutlet(
            BOT,
            self.clock,
            self._record,
            tell=lambda *told: self.told.append(told),
            next_id=self._next_id,
        )
        self.outlet = outlet
        self.driver = PlaybackDriver(services, outlet, self.clock)

    def _record(self, reply, posted):
        self.replies.append(reply)
        self.posts.append(posted)

    def _next_id(self):
        return f"reply-{self.seconds}-{len(self.posts)}"

    @property
    def seconds(self):
        return (self.clock.now() - START).total_seconds()

    @property
    def answered(self):
        return [(reply.addressee.name, reply.to.text) for reply in self.replies]

    async def say(self, author, text, after=0, **fields):
        said = message(author, text, self.seconds + after, **fields)
        await self.driver.receive(said)
        return said

    async def ask(self, author, text, after=120, **fields):
        """Mention the bot, and return its reply."""
        await self.say(author, f"@chime {text}", after, **fields)
        await self.wait()
        return self.replies[-1]

    async def edit(self, said, text, after=0):
        await self.driver.receive(
            Edit(said.space, said.id, at(self.seconds + after), Content(text))
        )

    async def delete(self, said, after=0):
        await self.driver.receive(Deletion(said.space, said.id, at(self.seconds + after)))

    async def wait(self, seconds=None):
        await self.driver.run_timers(seconds and at(self.seconds + seconds))

    def outcome(self, said):
        (row,) = rows(f"SELECT outcome FROM decisions WHERE message_id = '{said.id}'")
        return row[0]

    async def texts(self, space=ROOM):
        return [m.text for m in (await self.services.store.contexts.context(space)).messages]


@asynccontextmanager
async def stage(writer=None, /, start=0, listener=None, **settings):
    """Opening a second stage in one test is a restart: the database stays."""
    settings, generator = Settings(**{"mode": "mentions", **settings}), writer or Scripted()
    if settings.needs_listener:
        listener = listener or shipped_listener()
    async with open_services(settings, live_database(settings), generator, listener) as services:
        yield Stage(services, generator, start)


def endpoint_stage(model_server, endpoint=None, **settings):
    settings = model_server.settings(**endpoint or {}) | settings
    return stage(load_generator(settings["generator"], Settings(**settings)), **settings)
