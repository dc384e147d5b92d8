"""`chimein replay`"""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import (
    ConfigOption,
    DocsOption,
    GeneratorOption,
    JsonOption,
    ModeOption,
    NameOption,
    for_everybody,
    start_up,
)
from core.policy.decisions import Outcome

if TYPE_CHECKING:
    from bot.runtime.outlet import Reply
    from core.conversation.events import Message, MessageEvent

LogFile = Annotated[Path, typer.Argument(help="A transcript or an IRC log.")]


def replay(
    file: LogFile,
    name: NameOption = None,
    stand_in: Annotated[
        bool,
        typer.Option(
            "--stand-in",
            help="Take --name's real lines as the bot's whole history, and only report replies.",
        ),
    ] = False,
    mode: ModeOption = None,
    generator: GeneratorOption = None,
    docs: DocsOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Show what the bot would have said in a chat log."""
    import asyncio

    from bot.adapters.replay import play_log
    from bot.cli.progress import say
    from bot.runtime.services import open_services
    from storage.database import scratch_database

    settings = start_up(
        config,
        quiet=True,
        name=name,
        mode=mode,
        private_mode=mode,
        generator=generator,
        docs=for_everybody(docs),
    )
    events = events_in(file)
    reasons: Counter[str] = Counter()

    def show(reply: "Reply", posted: "Message") -> None:
        reasons[reply.reason] += 1
        print(_for_programs(reply, posted) if as_json else _for_people(reply, posted), flush=True)

    async def play() -> dict[Outcome, int]:
        async with open_services(settings, scratch_database()) as services:
            await play_log(services, events, show, stand_in=stand_in)
            return await services.decisions.counts()

    if outcomes := asyncio.run(play()):
        say(f"What became of each message: {_listed(outcomes.items())}.")
    if reasons:
        say(
            f"Replies by {settings.name} in mode {settings.mode}: {_listed(reasons.most_common())}."
        )
    else:
        say(
            f"No replies by {settings.name} in mode {settings.mode}. To put the bot in the place "
            "of somebody in the log, use --stand-in --name NAME."
        )


def events_in(file: Path) -> Iterator["MessageEvent"]:
    """Stream a log with progress. A bad file fails here, before any model is loaded."""
    from bot.cli.progress import progress
    from storage.logs import read_log

    events = read_log(file)
    first = list(islice(events, 1))

    def counted() -> Iterator["MessageEvent"]:
        with progress("Messages read", None) as meter:
            yield from meter.over(chain(first, events))

    return counted()


def _listed(counts: Iterable[tuple[str, int]]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in counts)


def _iso(time: datetime) -> str:
    precision = "milliseconds" if time.microsecond else "seconds"
    return time.isoformat(timespec=precision).replace("+00:00", "Z")


def _for_programs(reply: "Reply", posted: "Message") -> str:
    return json.dumps(
        {
            "time": _iso(posted.time),
            "channel": posted.space.channel,
            "reply_to": reply.to.id,
            "addressee": reply.addressee.name,
            "reason": reply.reason,
            "text": reply.text,
            "sources": [reply.source.name] if reply.source else [],
        }
    )


def _for_people(reply: "Reply", posted: "Message") -> str:
    from bot.adapters.terminal.screen import line, printable

    heading = f"{posted.time:%Y-%m-%d %H:%M:%S}  {posted.space.channel}  {reply.reason}"
    return f"{printable(heading)}\n    {line(reply.to)}\n    {line(posted)}\n"
