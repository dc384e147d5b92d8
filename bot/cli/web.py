"""`chimein web`"""

import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import (
    ConfigOption,
    DocsOption,
    GeneratorOption,
    ModeOption,
    NameOption,
    for_everybody,
    start_up,
)

if TYPE_CHECKING:
    from bot.runtime.services import Services
    from bot.settings import Settings


def web(
    config: ConfigOption = None,
    name: NameOption = None,
    mode: ModeOption = None,
    generator: GeneratorOption = None,
    docs: DocsOption = None,
    host: Annotated[
        str | None, typer.Option(help="Beyond loopback it needs a token. [default: 127.0.0.1]")
    ] = None,
    port: Annotated[int | None, typer.Option(help="0 for any free one. [default: 8484]")] = None,
    browser: Annotated[bool, typer.Option(help="Open the room in a browser.")] = True,
) -> None:
    """Talk with the bot in a group chat in the browser, and see what it understands."""
    place = {key: value for key, value in {"host": host, "port": port}.items() if value is not None}
    flags = {"name": name, "mode": mode, "generator": generator, "docs": for_everybody(docs)}
    open_web_room(start_up(config, quiet=True, web=place, **flags), browser)


def open_web_room(settings: "Settings", browser: bool = True) -> None:
    import asyncio
    import webbrowser
    from threading import Thread

    from bot.adapters.demo import eased, for_a_room
    from bot.adapters.web.access import Access
    from bot.adapters.web.server import listening_socket, serving
    from bot.concurrency import first_of
    from bot.runtime.serve import stop_signal
    from bot.runtime.services import open_services
    from bot.workers.late_loading import is_loading
    from storage.database import scratch_database

    settings = eased(for_a_room(settings))
    Access(settings.web)  # A missing token is better found before the models load.

    async def session() -> None:
        with listening_socket(settings.web) as listener, stop_signal() as stop:
            async with (
                open_services(settings, scratch_database(), loads_late=True) as services,
                serving(services, listener) as address,
            ):
                print(
                    f"The room is open at {address}\nCtrl-C closes it, and nothing is kept.",
                    flush=True,
                )
                if browser and _has_desktop():
                    Thread(target=webbrowser.open, args=[address], daemon=True).start()
                await first_of(stop.wait(), load_and_say_so(services))

    async def load_and_say_so(services: "Services") -> None:
        """A model that cannot be had ends the room, with the ways out."""
        for name, loading in list(services.shared.loading.items()):
            print(f"Loading {name} behind it.", flush=True)
            await loading
        print("Everything is loaded.", flush=True)
        await asyncio.Event().wait()

    asyncio.run(session())
    if is_loading():  # Python may crash if it shuts down around a thread that is in torch.
        os._exit(0)


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in this very terminal."""
    has_screen = sys.platform in ("darwin", "win32") or {"DISPLAY", "WAYLAND_DISPLAY"} & set(
        os.environ
    )
    return bool(has_screen and sys.stdout.isatty())
