"""Playing a log through the pipeline, to see what the bot would have said."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import islice

from bot.adapters.local import LocalOutlet
from bot.outlet import Reply
from bot.report.recording import Recording
from bot.runtime.pipeline import Pipeline
from bot.runtime.playback import PlaybackDriver
from bot.runtime.services import Services
from core.clock import ManualClock
from core.conversation.events import Event, Message, Person, Visibility
from core.conversation.roster import name_key

_READ_AHEAD = 512


async def play_log(
    services: Services,
    events: Iterable[Event],
    show: Callable[[Reply, Message], None],
    *,
    stand_in: bool = False,
    recording: Recording | None = None,
    advance: Callable[[], None] = lambda: None,
) -> Pipeline:
    """Lines under the bot's name are its own. With `stand_in` they are its whole history."""

    def on_reply(reply: Reply, posted: Message) -> None:
        if recording:
            recording.replied(reply, posted)
        show(reply, posted)

    name, clock = services.settings.name, ManualClock()
    me = Person(name, name, is_bot=True)
    outlet = LocalOutlet(me, clock, on_reply, joins_context=not stand_in)
    driver = PlaybackDriver(services, outlet, clock, recording)
    log = _as_own(events, me)
    while some := list(islice(log, _READ_AHEAD)):
        await driver.expect(some)
        for event in some:
            if isinstance(event, Message) and event.visibility is not Visibility.PUBLIC:
                outlet.private.add(event.space.parent)
            if stand_in and isinstance(event, Message) and event.author == me:
                # IRC times are whole minutes, so the real answer could come first, and be copied.
                await driver.run_timers(event.time)
                await driver.answer_now()
            await driver.receive(event)
            if recording:
                recording.follow(event)
            advance()
    await driver.finish()
    return driver.pipeline


def _as_own(events: Iterable[Event], me: Person) -> Iterator[Event]:
    """An export knows the bot's namesake by an id, as an author and in mentions."""
    own_ids = set()

    def own(person: Person) -> Person:
        if name_key(person.name) == name_key(me.name):
            own_ids.add(person.id)
        return replace(me, name=person.name) if person.id in own_ids else person

    for event in events:
        if isinstance(event, Message):
            tagged, author = tuple(map(own, event.content.tagged)), own(event.author)
            if author == me or me in tagged:
                yield replace(event, author=author, content=replace(event.content, tagged=tagged))
                continue
        yield event
