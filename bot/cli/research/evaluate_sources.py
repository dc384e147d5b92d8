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
    docs: Annotated[Path, typer.Option(help="A folder of documents.")],
    questions: Annotated[
        str, typer.Option(help="debian-faq, python-faq, demo, or a file like them.")
    ],
    data: Annotated[
        list[Path] | None, typer.Option(help="Logs on another subject, to draw 1,000 lines from.")
    ] = None,
    config: ConfigOption = None,
    as_json: AsJson = False,
) -> None:
    """Answers from documents: the right source, or silence."""
    from bot.cli.progress import progress
    from core.conversation.addressing import without_address
    from core.knowledge.finder import Finder
    from core.research.evaluation import sources as measure
    from core.research.evaluation.scores import Table
    from storage.decoding import decode
    from storage.documents.folder import DocumentFolder

    settings = start_up(config, quiet=True)
    shipped = measure.SHIPPED / f"{Path(questions).name}.tsv"
    path = shipped if shipped.is_file() and not Path(questions).is_file() else Path(questions)
    asked = measure.questions_in(path, decode(path.read_bytes()))
    folder = DocumentFolder(docs)
    folder.refresh()
    if not folder.passages or not asked:
        raise CorpusError(f"{path if folder.passages else docs} holds nothing; check the path.")
    if data:
        logs = [log for log in load_logs(data, left_out=[]) if log.split in (None, Split.TEST)]
        lines = [without_address(m) for log in logs for m in log.messages if not m.author.is_bot]
        drawn = random.Random(0).sample(lines, min(len(lines), _CHAT_LINES))
        asked += [measure.Question("chat_line", line) for line in drawn]
    finder = Finder(settings.listener.encoder, settings.sources.reranker, settings.sources.checker)
    index, vectors = finder.index(folder.passages, {})
    speed = measure.search_speed(finder, index, vectors, asked)
    with progress("Questions", len(asked)) as meter:
        rows = measure.rows_by_kind(measure.results(finder, index, asked, meter.advance))
    tables = [
        Table("questions", f"{len(index.passages):,} passages from {docs}", rows),
        Table("search", "Search, before any reranking", [speed]),
    ]
    show_tables(tables, as_json)
