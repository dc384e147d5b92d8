"""`chimein corpus`"""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from core.errors import CorpusError

if TYPE_CHECKING:
    from core.corpus.logs import Log

app = typer.Typer(help="Make training data from chat logs.", no_args_is_help=True)

LogPaths = Annotated[
    list[Path], typer.Argument(help="IRC logs and transcripts, or folders of them.")
]


@app.command()
def build(
    paths: LogPaths,
    out: Annotated[Path, typer.Option(help="Folder to write the corpus to.")] = Path("corpus"),
    first_replies: Annotated[
        bool,
        typer.Option(
            "--first-replies",
            help="Also keep replies whose two parties were not both in the last five lines.",
        ),
    ] = False,
) -> None:
    """Make (context, reply) examples by the ICRED paper's rule, split by day."""
    from bot.cli.progress import progress
    from core.corpus.build import build_corpus
    from core.corpus.examples import write_examples

    logs = load_logs(paths)
    with progress("Making examples", len(logs)) as meter:
        corpus = build_corpus(logs, first_replies=first_replies, advance=meter.advance)
    if not any(corpus.values()):
        raise CorpusError(
            "No message in these logs makes an example; give logs in which people answer "
            "each other by name."
        )
    for split, examples in corpus.items():
        write_examples(out, split, examples)
        days = len({example.day for example in examples})
        print(f"{split:<5} {len(examples):>9,} examples from {days:,} days")
    print(f"Written to {out}. Next: chimein train icred --corpus {out}")


def load_logs(paths: Sequence[Path], left_out: list[Path] | None = None) -> list["Log"]:
    """Read every log under `paths`. What is left out is reported, or else put in `left_out`."""
    from bot.cli.progress import progress, say
    from storage.logs.folders import find_logs, load_log

    skipped: defaultdict[str, list[Path]] = defaultdict(list)
    found = find_logs(paths, lambda path, why: skipped[why].append(path))
    for why, (first, *others) in skipped.items():
        if left_out is None:
            say(f"Left out {first}{f' and {len(others):,} more' if others else ''}: {why}.")
        else:
            left_out += [first, *others]
    if not found:
        raise CorpusError("No chat logs were found; give IRC logs or transcripts, unpacked.")
    with progress("Reading logs", len(found)) as meter:
        return [load_log(path, split) for path, split in meter.over(found)]
