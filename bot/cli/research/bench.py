"""`chimein bench`"""

from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from bot.cli.research.tables import AsJson, show_tables
from core.errors import ChimeinError
from core.research.corpus.splits import Split

if TYPE_CHECKING:
    from core.conversation.events import Message

app = typer.Typer(help="Measure the bot on this machine.")

_MOST_LINES = 250_000


class Part(StrEnum):
    INTAKE = "intake"
    JUDGE = "judge"
    REPLY = "reply"
    START = "start"
    RAID = "raid"
    MEMORY = "memory"
    KILLS = "kills"
    PROMISES = "promises"


@app.callback(invoke_without_command=True)
def bench(
    context: typer.Context,
    data: Annotated[
        Path | None, typer.Option(help="Logs, as for replay. [default: a few built-in scenes]")
    ] = None,
    part: Annotated[
        list[Part] | None, typer.Option(help="Repeat it. [default: all but the last three]")
    ] = None,
    platform: Annotated[Literal["discord", "slack"], typer.Option(help="For intake.")] = "discord",
    rate: Annotated[int, typer.Option(min=1, help="Messages a second, for intake.")] = 200,
    seconds: Annotated[int, typer.Option(min=1, help="How long intake lasts.")] = 60,
    channels: Annotated[
        int | None, typer.Option(min=1, help="[default: 500 for intake, 10,000 for memory]")
    ] = None,
    messages: Annotated[int, typer.Option(min=10, help="For memory.")] = 200_000,
    kills: Annotated[int, typer.Option(min=1, help="How often to kill the bot.")] = 100,
    generator: Annotated[Literal["icred", "instruct"], typer.Option(help="For start.")] = "icred",
    database_url: Annotated[
        str | None, typer.Option(help="A new PostgreSQL database for intake, in place of SQLite.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Drive a real bot process through the real client libraries, and stand-ins on loopback."""
    if context.invoked_subcommand:
        return
    import asyncio

    from bot.cli.progress import progress, say
    from bot.cli.research.benchmarks import costs, load
    from bot.cli.research.benchmarks.kills import kills as kill_often
    from bot.cli.research.benchmarks.promises import promises
    from bot.cli.research.benchmarks.stand_ins.discord import DiscordStandIn
    from bot.cli.research.benchmarks.stand_ins.slack import SlackStandIn
    from core.research.evaluation.scores import Table

    parts = set(part or set(Part) - {Part.MEMORY, Part.KILLS, Part.PROMISES})
    lines, tables = _lines(data), list[Table]()
    # If a later part fails, the minutes spent on the earlier ones are not lost.
    context.call_on_close(lambda: show_tables(tables, as_json) if tables else None)
    if parts & {Part.INTAKE, Part.JUDGE}:
        title = (
            f"Intake of {rate} messages a second over {channels or 500} channels, for {seconds} s"
        )
        say(f"{title}.")
        stand_in = (DiscordStandIn if platform == "discord" else SlackStandIn)(channels or 500)
        where = {"database_url": database_url} if database_url else {}
        row = asyncio.run(load.intake(stand_in, lines, rate, seconds, **where))
        tables.append(Table("intake", title, [row]))
        if Part.JUDGE in parts:
            say("Timing the model judge.")
            verdict = costs.model_judge(lines, row["cpu_ms_a_message"])
            tables.append(Table("judge", "A language model asked about each message", [verdict]))
    if Part.REPLY in parts:
        say("Timing replies.")
        tables.append(Table("reply", "An icred reply", [costs.icred_reply(lines)]))
    if Part.START in parts:
        say("Timing the start.")
        tables.append(Table("start", "From start to ready", [asyncio.run(costs.start(generator))]))
    if Part.RAID in parts:
        say("Raiding one server.")
        title = "Replies on one server while another is raided"
        tables.append(Table("raid", title, asyncio.run(load.raid(lines))))
    if Part.MEMORY in parts:
        with progress("Memory", messages) as meter:
            rows = asyncio.run(load.memory(lines, channels or 10_000, messages, meter.advance))
        tables.append(Table("memory", f"Memory with icred, {channels or 10_000:,} channels", rows))
    if Part.KILLS in parts:
        with progress("Kills", kills) as meter:
            row = asyncio.run(kill_often(lines, kills, meter.advance))
        tables.append(Table("kills", "After kill -9 at random moments", [row]))
    if Part.PROMISES in parts:
        with progress("Kills", kills) as meter:
            row = asyncio.run(promises(kills, meter.advance))
        tables.append(Table("promises", "What fell due among kills and failing posts", [row]))


def _lines(data: Path | None) -> list["Message"]:
    from bot.cli.histories import history_in
    from core.conversation.events import Message
    from core.research.evaluation.scenes import load_scenes

    if data is None:
        return [
            line
            for split in (Split.DEV, Split.TEST)
            for s in load_scenes(split)
            for line in s.messages
        ]
    with history_in(data, None, None) as history:
        said = (event for event in history.events() if isinstance(event, Message) and event.text)
        lines = list(islice(said, _MOST_LINES))
    if not lines:
        raise ChimeinError(f"{data} holds no messages; give --data a chat log.")
    return lines


@app.command()
def gpu(
    device: Annotated[str, typer.Option(help="cuda or mps; or cpu, to try bfloat16.")] = "auto",
    batch: Annotated[
        list[int] | None, typer.Option(min=1, help="A batch size to time. [default: 1, 16, 64]")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Check each local generator on the GPU against the CPU, and time it. Nothing is downloaded."""
    from tempfile import TemporaryDirectory

    import torch

    from core.networks.device import inference_dtype, pick_device

    where = pick_device(device)
    if where.type == "cpu" and device == "auto":
        raise ChimeinError(
            "torch finds no GPU; check the driver and that torch is a CUDA build, or run the same "
            "check in bfloat16 on the CPU with --device cpu --batch 1."
        )
    from bot.cli.progress import say
    from core.research.evaluation.devices import TOLERANCE_PERCENT, check, makers
    from core.research.evaluation.scores import Table

    dtype = torch.bfloat16 if where.type == "cpu" else inference_dtype(where)
    rows = []
    with TemporaryDirectory(prefix="chimein-") as folder:
        for name, make in makers(Path(folder)).items():
            say(f"Checking {name}.")
            rows.append({"generator": name} | check(make, where.type, dtype, batch or (1, 16, 64)))
    card = torch.cuda.get_device_name(where) if where.type == "cuda" else where.type
    title = f"{card} in {dtype}, against the CPU in float32. The bases are random, of 106M weights."
    show_tables([Table("generators", title, rows)], as_json)
    if wrong := [row["generator"] for row in rows if not row["agrees"]]:
        raise ChimeinError(
            f"On {card}, {' and '.join(wrong)} strayed from the CPU by over "
            f'{TOLERANCE_PERCENT:g}%; update the driver and torch, or set device = "cpu".'
        )
