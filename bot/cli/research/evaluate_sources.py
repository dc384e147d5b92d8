"""`chimein evaluate sources`"""

import random
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import ConfigOption, start_up
from bot.cli.research.corpus import load_logs
from bot.cli.research.tables import AsJson, show_tables
from core.errors import CorpusError
from core.research.corpus.splits import Split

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
    from core.search.documents import Finder
    from storage.decoding import decode
    from storage.documents.folder import DocumentFolder

    settings = start_up(config, quiet=True)
    shipped = measure.SHIPPED / f"{Path(questions).name}.tsv"
    path = shipped if shipped.is_file() and not Path(questions).is_file() else Path(questions)
    if reader := {"clapnq": question_sets.clapnq, "mtrag": question_sets.mtrag}.get(questions):
        passages, asked = reader(docs, every)
    else:
        asked = measure.questions_in(path, decode(path.read_bytes()))
        asked = measure.with_their_text(asked, load_logs(logs, left_out=[]) if logs else [])
        (folder := DocumentFolder(docs)).refresh()
        passages = folder.passages
    if not passages or not asked:
        raise CorpusError(f"{path if passages else docs} holds nothing; check the path.")
    if data:
        others = [log for log in load_logs(data, left_out=[]) if log.split in (None, Split.TEST)]
        lines = [without_address(m) for log in others for m in log.messages if not m.author.is_bot]
        drawn = random.Random(0).sample(lines, min(len(lines), _CHAT_LINES))
        asked += [measure.Question("chat_line", line) for line in drawn]
    finder = Finder(settings.listener.encoder, settings.sources.reranker, settings.sources.checker)
    index, vectors = finder.index(passages, {})
    speed = measure.search_speed(finder, index, vectors, asked)
    with progress("Questions", len(asked)) as meter:
        found = measure.results(finder, index, asked, Listener.load().purposes, meter.advance)
    tables = [
        Table(
            "questions",
            f"{len(index.passages):,} passages from {docs}",
            measure.rows_by_kind(found),
        ),
        Table(
            "levels",
            "Replies, and how many of them hold a right section",
            measure.level_rows(found),
        ),
        Table("search", "Search, before any reranking", [speed]),
    ]
    show_tables(tables, as_json)
