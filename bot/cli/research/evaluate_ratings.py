"""`chimein evaluate sheet` and `ratings`"""

from pathlib import Path
from typing import Annotated

import typer

from bot.cli.research.options import DeviceOption
from bot.cli.research.tables import AsJson, show_tables
from core.errors import ChimeinError
from core.research.papers.sheets import Kind


def sheet(
    weights: Annotated[
        list[Path], typer.Argument(help="Trained networks. For pairs, the first meets each other.")
    ],
    corpus: Annotated[Path, typer.Option(help="Folder from `chimein corpus`.")] = Path("corpus"),
    kind: Annotated[
        Kind, typer.Option(help="Choose between two replies, or rate each from 1 to 5.")
    ] = Kind.PAIRS,
    examples: Annotated[int, typer.Option(min=1, help="How many test conversations.")] = 100,
    out: Annotated[Path, typer.Option(help="The CSV file to write.")] = Path("sheet.csv"),
    seed: Annotated[int, typer.Option(help="For the order of items and of replies.")] = 0,
    device: DeviceOption = "auto",
) -> None:
    """Write a blind, shuffled sheet of replies for people to rate."""
    from bot.cli.research.readers.rating_sheets import key_beside, write_sheet
    from core.networks.device import pick_device
    from core.networks.responder_files import load_responder
    from core.research.corpus.examples import read_examples
    from core.research.corpus.splits import Split
    from core.research.evaluation.replies import sample_of
    from core.research.papers.scoring import greedy_replies
    from core.research.papers.sheets import make_sheet

    weights = list(dict.fromkeys(weights))
    if kind is Kind.PAIRS and len(weights) < 2:
        raise ChimeinError("Pairs need two networks; give another, or choose --kind scales.")
    for path in (out, key_beside(out)):
        if path.exists():
            raise ChimeinError(f"{path} exists, and ratings may rest on it; choose another --out.")
    test = read_examples(corpus, Split.TEST)
    cases = [test[n] for n in sample_of(test, examples)]
    replies = {}
    for path in weights:
        trained = load_responder(path)
        trained.model.to(pick_device(device))
        replies[str(path)] = greedy_replies(trained, cases)
    rows, key = make_sheet(kind, cases, replies, seed)
    write_sheet(out, rows, key)
    print(
        f"Wrote {len(key.items):,} items to {out}. Give each rater a copy, and keep "
        f"{key_beside(out)} from them.\nThen: chimein evaluate ratings --key {key_beside(out)} "
        "FILES"
    )


def ratings(
    sheets: Annotated[list[Path], typer.Argument(help="The filled sheets, one for each rater.")],
    key: Annotated[Path, typer.Option(help="From `evaluate sheet`.")] = Path("sheet.key.json"),
    as_json: AsJson = False,
) -> None:
    """Score filled sheets: wins, sign test and kappa for pairs, and means for scales."""
    from bot.cli.progress import say
    from bot.cli.research.readers.rating_sheets import read_key, read_marks
    from core.research.papers.ratings import rating_tables
    from core.research.papers.sheets import ASPECTS

    hidden = read_key(key)
    raters = {path.resolve(): read_marks(path, hidden) for path in sheets}
    for path, marks in raters.items():
        if empty := len(hidden.items) * len(ASPECTS[hidden.kind]) - len(marks):
            say(f"{path.name}: {empty:,} cells are empty, and are left out.")
    show_tables(rating_tables(hidden, list(raters.values())), as_json)
