"""`chimein evaluate history`"""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import ConfigOption, start_up
from bot.cli.research.options import SplitOption
from bot.cli.research.tables import AsJson, show_tables
from core.conversation.events import Message
from core.errors import CorpusError
from core.research.corpus.splits import Split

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
    from bot.cli.progress import progress
    from bot.workers.history_checker import load_checker
    from core.listening.listener import Listener
    from core.research.evaluation import history as past

    if split is Split.TRAIN or bool(molweni) != bool(log):
        raise CorpusError("Give --split dev or test, and both of --molweni and --log, or neither.")
    checker = start_up(config, quiet=True).history.checker
    margins = load_checker(checker) if checker else None
    ear, labels = Listener.load(), past.labels_of(split)
    names, filler = (
        dict.fromkeys(each["room"] for each in labels),
        _said(gitter / f"{_FILLER}.jsonl"),
    )
    with progress("Listening", len(names)) as meter:
        rooms = {
            name: past.Room(past.filled_up(_said(gitter / f"{name}.jsonl"), filler), ear)
            for name in meter.over(list(names))
        }
    cases = [case for each in labels for case in past.cases_of(rooms[each["room"]], each)]
    name = "questions about Gitter rooms (model-written)"
    tables = [
        past.recall_table("recall", name, cases),
        past.quoting_table("quoting", name, cases, margins),
        past.catch_up_table([past.stretch_of(rooms[each["room"]], each) for each in labels]),
    ]
    if molweni and log:
        cases, name = past.molweni_cases(molweni, _said(log), ear, split), "questions of Molweni"
        tables.append(past.recall_table("molweni_recall", name, cases))
        tables.append(past.quoting_table("molweni_quoting", name, cases, margins))
    show_tables(tables, as_json)


def _said(path: Path) -> list[Message]:
    from bot.cli.research.readers.log_folders import load_log

    return list(load_log(path, None).messages)
