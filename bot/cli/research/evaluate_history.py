"""`chimein evaluate history`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import ConfigOption, start_up
from bot.cli.research.options import SplitOption
from bot.cli.research.tables import AsJson, show_tables
from core.conversation.events import Message
from core.errors import CorpusError
from core.research.corpus.splits import Split

if TYPE_CHECKING:
    from core.listening.listener import Listener
    from core.research.evaluation.history import Case, Stretch

_FILLER = "python"


def history(
    gitter: Annotated[Path, typer.Option(help="The folder of Gitter rooms, as transcripts.")],
    molweni: Annotated[Path | None, typer.Option(help="Molweni's questions, as JSON.")] = None,
    log: Annotated[Path | None, typer.Option(help="An IRC log to bury Molweni's talk in.")] = None,
    split: SplitOption = Split.TEST,
    config: ConfigOption = None,
    as_json: AsJson = False,
) -> None:
    """Questions about the past, and catch-ups, beside the last lines and BM25."""
    from core.listening.listener import Listener
    from core.research.evaluation import history as past
    from core.search.encoders import Encoders

    if split is Split.TRAIN or bool(molweni) != bool(log):
        raise CorpusError("Give --split dev or test, and both of --molweni and --log, or neither.")
    encoders = Encoders(start_up(config, quiet=True).listener.encoder)
    ear = Listener.load()
    cases, stretches = gitter_cases(gitter, split, ear)
    name = "questions about Gitter rooms (model-written)"
    tables = [
        past.recall_table("recall", name, cases, encoders),
        past.quoting_table("quoting", name, cases, encoders),
        past.catch_up_table(stretches),
    ]
    if molweni and log:
        cases, name = past.molweni_cases(molweni, _said(log), ear, split), "questions of Molweni"
        tables.append(past.recall_table("molweni_recall", name, cases, encoders))
        tables.append(past.quoting_table("molweni_quoting", name, cases, encoders))
    show_tables(tables, as_json)


def gitter_cases(
    gitter: Path, split: Split, listener: "Listener"
) -> tuple[list["Case"], list["Stretch"]]:
    from bot.cli.progress import progress
    from core.research.evaluation import history as past

    labels, filler = past.labels_of(split), _said(gitter / f"{_FILLER}.jsonl")
    names, rooms = dict.fromkeys(each["room"] for each in labels), {}
    with progress("Listening", len(names)) as meter:
        for name in meter.over(list(names)):
            said = past.filled_up(_said(gitter / f"{name}.jsonl"), filler)
            rooms[name] = past.Room(past.read_by(listener, said), listener)
    cases = [case for each in labels for case in past.cases_of(rooms[each["room"]], each)]
    return cases, [past.stretch_of(rooms[each["room"]], each) for each in labels]


def _said(path: Path) -> list[Message]:
    from bot.cli.research.readers.log_folders import load_log

    return list(load_log(path, None).messages)
