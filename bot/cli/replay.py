"""`chimein replay`"""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.histories import ChannelOption, DatesOption, LogFile, history_in, with_progress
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
from bot.runtime.garbage import pause_collecting
from core.errors import ChimeinError
from core.policy.decisions import Outcome, Reason
from core.policy.rules import Mode

if TYPE_CHECKING:
    from bot.outlet import Reply
    from bot.settings import Settings
    from core.conversation.events import Message
    from storage.logs.history import History


def replay(
    file: LogFile = None,
    channel: ChannelOption = None,
    html: Annotated[
        Path | None, typer.Option(help="Write a report to this file, in place of the replies.")
    ] = None,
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
    dates: DatesOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Show what the bot would have said in a chat log."""
    import asyncio

    from bot.cli.progress import say
    from core.files import replacing

    settings = start_up(
        config,
        quiet=True,
        name=name,
        mode=mode,
        private_mode=mode,
        generator=generator,
        docs=for_everybody(docs),
    )
    reasons: Counter[str] = Counter()

    def show(reply: "Reply", posted: "Message") -> None:
        reasons[reply.reason] += 1
        if as_json or not html:
            print((_for_programs if as_json else _for_people)(reply, posted), flush=True)

    if html and (
        html.is_dir() or (file and html.exists() and file.exists() and html.samefile(file))
    ):
        raise ChimeinError(f"{html} is a folder, or the log itself; give --html a new file's name.")
    with history_in(file, channel, dates) as history, ExitStack() as stack:
        page = stack.enter_context(replacing(html)) if html else None
        if page:
            page.touch(mode=0o600)  # If it cannot be written, say so before the long run.
        outcomes = asyncio.run(_play(settings, history, show, stand_in, page))
    if outcomes:
        say(f"What became of each message: {_listed(outcomes.items())}.")
    if history.in_private and settings.private_mode is Mode.OFF:
        say(
            f"The bot is off in private channels, which hold {history.in_private:,} of the "
            "messages. With --mode it reads those too."
        )
    if reasons:
        say(
            f"Replies by {settings.name} in mode {settings.mode}: {_listed(reasons.most_common())}."
        )
    else:
        say(
            f"No replies by {settings.name} in mode {settings.mode}. To put the bot in the place "
            "of somebody in the log, use --stand-in --name NAME."
        )
    if html:
        say(f"Wrote {html}. It holds the messages themselves, so share it as you would the log.")


async def _play(
    settings: "Settings",
    history: "History",
    show: Callable[["Reply", "Message"], None],
    stand_in: bool,
    page: Path | None,
) -> dict[Outcome, int]:
    resume_collecting = pause_collecting()
    from bot.adapters.replay import play_log
    from bot.cli.progress import progress
    from bot.report.findings import CHATTINESS, findings
    from bot.report.page import write_page
    from bot.report.recording import Recording
    from bot.runtime.services import open_services
    from storage.database import scratch_database

    recording = Recording() if page else None
    async with open_services(settings, scratch_database()) as services:
        resume_collecting()
        with with_progress(history, by_time=True) as (events, meter):
            pipeline = await play_log(
                services,
                events,
                show,
                stand_in=stand_in,
                recording=recording,
                advance=meter.advance,
            )
        if page and recording:
            with progress("Other settings", len(CHATTINESS)) as meter:
                found = await findings(recording, pipeline, stand_in, meter.advance)
            write_page(page, found | {"log": Path(history.name).name or history.name})
        return await services.store.decisions.counts()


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
            "sources": list(dict.fromkeys(reply.cited)),
            "results": list(dict.fromkeys(reply.results)),
            "model_calls": reply.model_calls,
            "tokens": reply.tokens,
        }
    )


def _for_people(reply: "Reply", posted: "Message") -> str:
    from bot.adapters.terminal.screen import line, printable

    heading = f"{posted.time:%Y-%m-%d %H:%M:%S}  {posted.space.channel}  {reply.reason}"
    shown = [posted] if reply.reason is Reason.DIGEST else [reply.to, posted]
    return printable(heading) + "".join(f"\n    {line(message)}" for message in shown) + "\n"
