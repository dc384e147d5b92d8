"""`chimein run` and `chimein chat`"""

import sys
import threading
from collections.abc import Iterable
from itertools import chain
from typing import TYPE_CHECKING

from bot.cli.options import (
    ConfigOption,
    DocsOption,
    GeneratorOption,
    ModeOption,
    NameOption,
    for_everybody,
    start_up,
)
from bot.cli.web import open_web_room
from bot.runtime.garbage import pause_collecting

if TYPE_CHECKING:
    from bot.settings import Settings

_NO_TOKENS = """\
No Discord or Slack token is set, so the bot runs in a web room instead. To connect it:
  Discord  set DISCORD_TOKEN, from https://discord.com/developers/applications
  Slack    set SLACK_BOT_TOKEN and SLACK_APP_TOKEN, from https://api.slack.com/apps
`chimein init` walks you through either.
"""


def run(
    config: ConfigOption = None,
    mode: ModeOption = None,
    generator: GeneratorOption = None,
    docs: DocsOption = None,
) -> None:
    """Connect to Discord and Slack, or with no token, open the web room."""
    resume_collecting = pause_collecting()
    _unpack_languages_meanwhile()
    import asyncio

    from bot.console.server import console_served
    from bot.logs import configure_logging
    from bot.runtime.serve import configured_connections, serve

    settings = start_up(
        config, quiet=True, mode=mode, generator=generator, docs=for_everybody(docs)
    )
    connections = configured_connections(settings)
    resume_collecting()
    if connections:
        configure_logging(settings.log_level, settings.secrets, settings.log_format)
        asyncio.run(serve(settings, connections, console_served))
    else:
        print(_NO_TOKENS, flush=True)
        open_web_room(settings)


def _unpack_languages_meanwhile() -> None:
    """That leaves the interpreter free, so it costs nothing beside the imports."""
    from core.text.language import load_language_model

    threading.Thread(target=load_language_model, name="Languages").start()


def chat(
    config: ConfigOption = None,
    name: NameOption = None,
    mode: ModeOption = None,
    generator: GeneratorOption = None,
    docs: DocsOption = None,
) -> None:
    """Talk with the bot in a terminal room, as several people.

    Lines may also come from standard input.
    """
    settings = start_up(
        config, quiet=True, name=name, mode=mode, generator=generator, docs=for_everybody(docs)
    )
    if _on_terminal():
        _open_room(settings, None)
    elif sys.stdin and (first := sys.stdin.readline()):
        _open_room(settings, chain([first], sys.stdin))
    else:
        _open_room(settings, _sample(settings))


def _on_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stdout.isatty())


def _sample(settings: "Settings") -> list[str]:
    from bot.adapters.demo import sample_for

    print("There is no terminal to type in, so here is a sample conversation.\n", flush=True)
    to_help = ["/chimein set mode help"] * ("mode" not in settings.model_fields_set)
    return [*to_help, *(f"{speaker}> {text}" for speaker, text in sample_for(settings.name))]


def _open_room(settings: "Settings", script: Iterable[str] | None) -> None:
    import asyncio

    from bot.adapters.demo import for_a_room
    from bot.adapters.terminal.session import chat_at_prompt, chat_from_script
    from bot.runtime.services import open_services
    from storage.database import scratch_database

    async def session() -> None:
        async with open_services(for_a_room(settings), scratch_database()) as services:
            await (chat_from_script(services, script) if script else chat_at_prompt(services))

    asyncio.run(session())
