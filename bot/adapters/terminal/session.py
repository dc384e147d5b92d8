"""Running the room: at a prompt in real time, or from a script with no waiting."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from functools import partial

from prompt_toolkit import PromptSession
from prompt_toolkit.patch_stdout import patch_stdout

from bot.adapters.demo import has_demo_docs
from bot.adapters.terminal.room import Room
from bot.concurrency import first_of
from bot.runtime.live import LiveDriver
from bot.runtime.playback import PlaybackDriver
from bot.runtime.serve import stop_signal
from bot.runtime.services import Services
from core.clock import ManualClock, SystemClock

_BETWEEN_SCRIPTED_LINES = timedelta(seconds=15)
_write = partial(print, flush=True)


async def chat_at_prompt(services: Services) -> None:
    room = Room(services.settings.name, SystemClock(), _write)
    driver = LiveDriver(services, room.outlet)
    prompt: PromptSession[str] = PromptSession(erase_when_done=True)

    async def read_lines() -> None:
        with suppress(EOFError, KeyboardInterrupt):
            while room.is_open:
                typed = await prompt.prompt_async(f"{room.speaker.name}> ", handle_sigint=False)
                if event := await room.enter(typed, driver.pipeline):
                    await driver.receive(event)

    _write(f"You are {room.speaker.name}, in a room with {room.outlet.me.name}.")
    if has_demo_docs(services.settings):
        _write("It has the manual of Lantern, a made-up sync tool. Ask how to reset your key.")
    room.show_help()
    with stop_signal() as stop, patch_stdout():
        async with driver.running():
            await first_of(read_lines(), stop.wait())


async def chat_from_script(services: Services, lines: Iterable[str]) -> None:
    clock = ManualClock(SystemClock().now())
    room = Room(services.settings.name, clock, _write)
    driver = PlaybackDriver(services, room.outlet, clock)
    for typed in lines:
        if event := await room.enter(typed, driver.pipeline):
            await driver.receive(event)
        if not room.is_open:
            break
        await driver.run_timers(clock.now() + _BETWEEN_SCRIPTED_LINES)
    await driver.run_timers()
