"""`chimein evaluate sources`"""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import ConfigOption, start_up
from bot.cli.research.corpus import load_logs
from bot.cli.research.tables import AsJson, show_tables
from core.errors import CorpusError
from core.research.corpus.splits import Split

if TYPE_CHECKING:
    from core.passages import Passage
    from core.research.corpus.logs import Log
    from core.research.evaluation.sources import Question

_CHAT_LINES = 1000


def sources(
    docs: Annotated[Path, typer.Option(help="A folder of documents, or that of clapnq or mtrag.")],
    questions: Annotated[
        str, typer.Option(help="A set that docs/sources.md names, or a file like them.")
    ],
    logs: Annotated[
        list[Path] | None, typer.Option(help="The logs that hold a set's real questions.")
    ] = None,
    every: Annotated[int, typer.Option(min=1, help="Of clapnq or mtrag, take one in so many.")] = 1,
    data: Annotated[
        list[Path] | None, typer.Option(help="Logs on another subject, to draw 1,000 lines from.")
    ] = None,
    config: ConfigOption = None,
    as_json: AsJson = False,
) -> None:
    """Answers from documents: the right source, or silence."""
    from bot.cli.progress import progress
    from core.conversation.addressing import without_address
    from core.listening.listener import Listener
    from core.research.evaluation import question_sets
    from core.research.evaluation import sources as measure
    from core.research.evaluation.scores import Table
    from core.search.documents import DocumentSearch

    settings = start_up(config, quiet=True)
    if reader := {"clapnq": question_sets.clapnq, "mtrag": question_sets.mtrag}.get(questions):
        passages, asked = reader(docs, every)
    else:
        asked = questions_named(questions, load_logs(logs, left_out=[]) if logs else [])
        passages = passages_in(docs)
    if not passages or not asked:
        raise CorpusError(f"{questions if passages else docs} holds nothing; check the path.")
    if data:
        others = [log for log in load_logs(data, left_out=[]) if log.split in (None, Split.TEST)]
        lines = [without_address(m) for log in others for m in log.messages if not m.author.is_bot]
        drawn = random.Random(0).sample(lines, min(len(lines), _CHAT_LINES))
        asked += [measure.Question("chat_line", line) for line in drawn]
    search = DocumentSearch(settings.listener.encoder)
    index, vectors = search.index(passages, {})
    speed = measure.search_speed(search, index, vectors, asked)
    with progress("Questions", len(asked)) as meter:
        found = measure.results(search, index, meter.over(asked), Listener.load())
    tables = [
        Table(
            "questions",
            f"{len(index.passages):,} passages from {docs}",
            measure.rows_by_kind(found),
        ),
        Table(
            "levels",
            "Answers that are asserted, and how many come from a right section",
            measure.level_rows(found),
        ),
        Table("search", "Search", [speed]),
    ]
    show_tables(tables, as_json)


def questions_named(name: str, logs: Sequence["Log"]) -> list["Question"]:
    """A shipped set, or a file like them. `logs` hold the lines of real questions."""
    from core.research.evaluation import sources as measure
    from storage.decoding import decode

    shipped = measure.SHIPPED / f"{Path(name).name}.tsv"
    path = shipped if shipped.is_file() and not Path(name).is_file() else Path(name)
    questions = measure.questions_in(path, decode(path.read_bytes()))
    return measure.with_their_text([*questions, *measure.translations_of(questions)], logs)


def passages_in(docs: Path) -> list["Passage"]:
    from storage.documents.folder import DocumentFolder

    (folder := DocumentFolder(docs)).refresh()
    return list(folder.passages)
