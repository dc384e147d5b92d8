"""`chimein corpus`"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from core.errors import CorpusError

if TYPE_CHECKING:
    from core.research.corpus.examples import Example
    from core.research.corpus.logs import Log
    from core.research.corpus.splits import Split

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
    from core.research.corpus.build import build_corpus

    logs = load_logs(paths)
    with progress("Making examples", len(logs)) as meter:
        corpus = build_corpus(logs, first_replies=first_replies, advance=meter.advance)
    if not any(corpus.values()):
        raise CorpusError(
            "No message in these logs makes an example; give logs in which people answer "
            "each other by name."
        )
    _write(corpus, out, "days")
    print(f"Written to {out}. Next: chimein train icred --corpus {out}")


@app.command()
def persona_chat(
    paths: Annotated[list[Path], typer.Argument(help="ParlAI's text or Hugging Face's JSON.")],
    out: Annotated[Path, typer.Option(help="Folder to write the corpus to.")] = Path(
        "persona-chat"
    ),
) -> None:
    """Make the three-way paper's examples: two utterances in, the third out."""
    from bot.cli.research.readers.persona_chat import read_dialogues
    from core.research.corpus.dialogues import dialogue_corpus

    corpus = dialogue_corpus(dialogue for path in paths for dialogue in read_dialogues(path))
    if not all(corpus.values()):
        raise CorpusError("These dialogues are too few to fill three splits; give some dozens.")
    _write(corpus, out, "dialogues")
    print(f"Written to {out}. Next: chimein train three-way --corpus {out}")


def _write(corpus: Mapping["Split", Sequence["Example"]], out: Path, parts: str) -> None:
    from core.research.corpus.examples import write_examples

    for split, examples in corpus.items():
        write_examples(out, split, examples)
        count = len({example.day for example in examples})
        print(f"{split:<5} {len(examples):>9,} examples from {count:,} {parts}")


def load_logs(paths: Sequence[Path], left_out: list[Path] | None = None) -> list["Log"]:
    """Read every log under `paths`. What is left out is reported, or else put in `left_out`."""
    from bot.cli.progress import progress, say
    from bot.cli.research.readers.log_folders import find_logs, load_log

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
