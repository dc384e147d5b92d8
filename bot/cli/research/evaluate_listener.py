"""`chimein evaluate listener` and `turns`"""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.research.corpus import load_logs
from bot.cli.research.options import DataOption, SplitOption
from bot.cli.research.tables import AsJson, show_tables
from core.errors import CorpusError
from core.research.corpus.splits import Split

if TYPE_CHECKING:
    from core.listening.listener import Listener
    from core.research.corpus.logs import Log
    from core.research.evaluation.heard import HeardLog

Weights = Annotated[Path | None, typer.Option(help="Listener weights. [default: the shipped ones]")]
JudgeCases = Annotated[
    int, typer.Option(min=0, help="Also ask a language model about this many cases (720 MB).")
]

_MESSAGES_PER_ROOM = 1500


def listener(
    data: DataOption,
    split: SplitOption = Split.TEST,
    weights: Weights = None,
    judge: JudgeCases = 0,
    as_json: AsJson = False,
) -> None:
    """Who is talking to whom: reply links and addressees."""
    from bot.cli.progress import progress
    from bot.cli.research.readers.log_folders import find_logs, load_log
    from core.listening.listener import Listener
    from core.research.corpus.logs import channels_of, rooms_of
    from core.research.evaluation import listening
    from core.research.evaluation import turn_taking as turns
    from core.research.evaluation.scores import Table

    outside: list[Path] = []
    logs, ear = load_logs(data, left_out=outside), Listener.load(weights)
    heard = hear_split(logs, split, ear)
    trial = turns.Trial(heard)
    tables = [
        listening.link_table("links", split, heard),
        listening.addressee_table("addressees", split, heard),
        Table(
            "for_stand_in",
            f"Is a message that names nobody for the stand-in? ({len(trial.unnamed):,} cases)",
            turns.comparison(trial, trial.unnamed, trial.for_me),
        ),
        listening.calibration_table(heard),
    ]
    if judge:
        from core.research.evaluation.model_judge import ModelJudge

        model = ModelJudge().would_answer
        tables.append(turns.judged_sample(trial, trial.unnamed, trial.for_me, model, judge))
    # A folder beside the splits is another channel, kept for the final test.
    for folder in filter(Path.is_dir, outside if split is Split.TEST else ()):
        others = [load_log(path, split) for path, _ in find_logs([folder])]
        if any(log.links for log in others):
            other, name = hear_split(others, split, ear), folder.name
            tables.append(listening.link_table(f"links_{name}", name, other))
            tables.append(listening.addressee_table(f"addressees_{name}", name, other))
    rooms = rooms_of(channels_of(logs), split, _MESSAGES_PER_ROOM)
    with progress("Rooms without links", len(rooms)) as meter:
        if english := [room for room in rooms if room.language == "en"]:
            tables.append(listening.slow_room_table(english, ear, meter.advance))
        if others := [room for room in rooms if room.language != "en"]:
            tables.append(listening.language_table(others, ear, meter.advance))
    show_tables(tables, as_json)


def purposes(
    data: Annotated[
        list[Path] | None,
        typer.Option(help="Folders of the public logs, for their labelled lines."),
    ] = None,
    split: SplitOption = Split.TEST,
    weights: Weights = None,
    as_json: AsJson = False,
) -> None:
    """What a line is for, and whether it is meant for the bot."""
    from core.listening.listener import Listener
    from core.research.corpus.labelled import real_lines, scenes_of, written_lines
    from core.research.corpus.logs import channels_of
    from core.research.evaluation.bot_scenes import cases_in, scene_table
    from core.research.evaluation.purposes import purpose_table

    ear = Listener.load(weights)
    rank = ear.encoder.rank
    tables = [
        scene_table(list(cases_in(scenes_of(split), ear))),
        purpose_table("written_lines", "written lines", written_lines(split, rank), ear.encoder),
    ]
    if data:
        logs = load_logs(data, left_out=[])
        # A line's label is found by its text, so any log may hold it.
        rooms = [log for log in logs if log.links] + [
            channel.whole() for channel in channels_of(logs)
        ]
        tables.append(
            purpose_table("real_lines", "real lines", real_lines(rooms, split, rank), ear.encoder)
        )
    show_tables(tables, as_json)


def turns(
    data: DataOption,
    split: SplitOption = Split.TEST,
    weights: Weights = None,
    judge: JudgeCases = 0,
    as_json: AsJson = False,
) -> None:
    """When to speak: `follow` and `help` beside other bots' rules."""
    from core.listening.listener import Listener
    from core.research.evaluation.open_questions import help_table
    from core.research.evaluation.turn_taking import Trial, judged_sample, turn_tables

    heard = hear_split(load_logs(data, left_out=[]), split, Listener.load(weights))
    trial = Trial(heard)
    tables = [*turn_tables(trial), help_table(heard)]
    if judge:
        from core.research.evaluation.model_judge import ModelJudge

        model = ModelJudge().would_answer
        tables.append(judged_sample(trial, set(trial.cases), trial.replied, model, judge))
    show_tables(tables, as_json)


def hear_split(logs: Sequence["Log"], split: Split, ear: "Listener") -> list["HeardLog"]:
    from bot.cli.progress import progress
    from core.research.evaluation.heard import hear_log

    linked = [log for log in logs if log.links and log.messages and log.split is split]
    if not linked:
        raise CorpusError(
            f"No logs with reply links are in a {split} folder; give --data the unpacked "
            "irc-disentanglement data, as docs/training.md describes."
        )
    with progress("Listening", len(linked)) as meter:
        return [hear_log(log, ear) for log in meter.over(linked)]
