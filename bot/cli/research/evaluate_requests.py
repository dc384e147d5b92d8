"""`chimein evaluate requests`"""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from bot.cli.options import ConfigOption, GeneratorOption
from bot.cli.research.tables import AsJson, show_tables
from core.errors import ChimeinError


def requests(
    logs: Annotated[Path, typer.Option(help="The folder of Gitter's rooms.")],
    manuals: Annotated[Path, typer.Option(help="The folder that holds the uv and pnpm manuals.")],
    out: Annotated[Path, typer.Option(help="A folder for the replies and their grades.")],
    worlds: Annotated[str, typer.Option(help="dev, test, or one world's name.")] = "dev",
    play: Annotated[bool, typer.Option(help="With --no-play, only count the grades.")] = True,
    checkout: Annotated[
        Path | None, typer.Option(help="Play through another checkout of Chimein.")
    ] = None,
    generator: GeneratorOption = None,
    config: ConfigOption = None,
    as_json: AsJson = False,
) -> None:
    """The scorecard: members' requests of every kind, through the real pipeline."""
    from bot.cli.progress import say
    from core.research.evaluation import scorecard
    from core.research.evaluation.scores import Table

    out.mkdir(parents=True, exist_ok=True)
    exchanges = []
    for world in scorecard.worlds_named(worlds):
        posts = out / f"{world.name}.posts.jsonl"
        if play:
            options = ["--generator", generator] if generator else []
            options += ["--config", str(config.absolute())] if config else []
            manual = manuals.absolute() / world.manual if world.manual else None
            transcript = scorecard.transcript_of(world, logs)
            posts.write_text(_replayed(transcript, manual, options, checkout), encoding="utf-8")
        elif not posts.exists():
            raise ChimeinError(f"{world.name} has not been played into {out}; leave out --no-play.")
        with posts.open(encoding="utf-8") as file:
            exchanges += scorecard.exchanges_in(world, list(map(json.loads, file)))
    grades = scorecard.grades_in(out / "grades.tsv")
    if ungraded := [exchange for exchange in exchanges if exchange.key not in grades]:
        pages = out / f"{worlds}.ungraded.md"
        pages.write_text("\n".join(map(scorecard.page_for, ungraded)), encoding="utf-8")
        say(
            f"{len(ungraded)} of {len(exchanges)} exchanges need a grade. Have {pages} graded as "
            f"{scorecard.WORLDS / 'README.md'} says, then run this again with --no-play."
        )
        return
    tables = [
        Table("grades", "Percentages of requests", scorecard.rows_by_kind(exchanges, grades)),
        Table("cost", "Replies that called a model", [scorecard.cost_row(exchanges)]),
    ]
    show_tables(tables, as_json)


def _replayed(
    transcript: list[dict[str, Any]], manual: Path | None, options: list[str], checkout: Path | None
) -> str:
    docs = [{"folder": str(manual), "servers": ["*"], "dms": True}] if manual else []
    done = subprocess.run(
        [sys.executable, "-m", "bot", "replay", "-", "--json", "--mode", "follow", *options],
        input="\n".join(map(json.dumps, transcript)),
        stdout=subprocess.PIPE,
        encoding="utf-8",
        cwd=checkout,
        env=os.environ | {"CHIMEIN_RECALL": "server", "CHIMEIN_DOCS": json.dumps(docs)},
        check=False,
    )
    if done.returncode:
        raise ChimeinError("`chimein replay` failed; its reason is above.")
    return done.stdout
