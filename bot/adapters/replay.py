"""Playing a log through the pipeline, to see what the bot would have said."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from bot.adapters.local import LocalOutlet
from bot.runtime.outlet import Reply
from bot.runtime.playback import PlaybackDriver
from bot.runtime.services import Services
from core.clock import ManualClock
from core.conversation.events import Event, Message, Person
from core.conversation.roster import name_key


async def play_log(
    services: Services,
    events: Iterable[Event],
    show: Callable[[Reply, Message], None],
    *,
    stand_in: bool = False,
) -> None:
    """Lines under the bot's name are its own. With `stand_in` they are its whole history."""
    name, clock = services.settings.name, ManualClock()
    me = Person(name, name, is_bot=True)
    outlet = LocalOutlet(me, clock, show, joins_context=not stand_in)
    driver = PlaybackDriver(services, outlet, clock)
    for event in _as_own(events, me):
        if stand_in and isinstance(event, Message) and event.author == me:
            # IRC times are whole minutes, so the real answer could come first, and be copied.
            await driver.run_timers(event.time)
            await driver.answer_now()
        await driver.receive(event)
    await driver.run_timers()


def _as_own(events: Iterable[Event], me: Person) -> Iterator[Event]:
    own_ids = set()
    for event in events:
        if isinstance(event, Message) and name_key(event.author.name) == name_key(me.name):
            own_ids.add(event.author.id)
        if isinstance(event, Message) and event.author.id in own_ids:
            yield replace(event, author=replace(me, name=event.author.name))
        else:
            yield event
