"""`chimein evaluate icred-paper` and `three-way-paper`"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.cli.research.options import DeviceOption
from bot.cli.research.tables import AsJson, show_tables
from core.errors import ChimeinError
from core.research.papers import runs as catalogue
from core.research.papers.results import Result, read_result
from core.research.training.presets import Preset, Recipe

if TYPE_CHECKING:
    from core.research.training.trainer import Trainer

Corpus = Annotated[
    Path | None,
    typer.Option(help="Folder from `chimein corpus`. Without it, finished results are printed."),
]
Runs = Annotated[Path, typer.Option(help="Folder for the weights. Unfinished runs resume.")]
Results = Annotated[Path, typer.Option(help="Folder for each run's scores, as JSON.")]
TestSize = Annotated[int, typer.Option(min=1, help="The most test examples, drawn with seed 0.")]


def icred_paper(
    corpus: Corpus = None,
    table: Annotated[
        list[int] | None, typer.Option(help="3, 4, 5, 6 or 8. Repeat it. [default: all]")
    ] = None,
    preset: Annotated[Preset, typer.Option(help="The networks' size.")] = Preset.STUDY,
    runs: Runs = Path("runs/papers"),
    results: Results = Path("results"),
    examples: TestSize = 4000,
    device: DeviceOption = "auto",
    as_json: AsJson = False,
) -> None:
    """The ICRED paper's tables. Trains and scores whatever they still lack."""
    from core.research.papers.icred_tables import RUNS, icred_tables

    numbers = sorted(set(table or RUNS))
    if unknown := set(numbers) - RUNS.keys():
        raise ChimeinError(
            f"There is no table {min(unknown)} to compute; choose 3, 4, 5, 6 or 8. "
            "Table 7 is human ratings: see `chimein evaluate sheet`."
        )
    recipes = catalogue.icred_runs(preset)
    wanted = {name: recipes.get(name) for number in numbers for name in RUNS[number]}
    found = _gather(wanted, corpus, runs, results, examples, device)
    if reseeded := read_result(results, "icred-reseeded"):  # It tempers every table's verdicts.
        found.setdefault("icred-reseeded", reseeded)
    show_tables(icred_tables(found, numbers), as_json)


def three_way_paper(
    corpus: Corpus = None,
    group_corpus: Annotated[
        Path | None, typer.Option(help="Folder from `corpus build`, to test who-spoke marks there.")
    ] = None,
    dialogues: Annotated[
        Path | None, typer.Option(help="'Person 1:' and 'Person 2:' lines to write replies to.")
    ] = None,
    curves: Annotated[Path | None, typer.Option(help="An SVG file to draw the curves in.")] = None,
    epochs: Annotated[int, typer.Option(min=1)] = catalogue.THREE_WAY_EPOCHS,
    runs: Runs = Path("runs/papers"),
    results: Results = Path("results"),
    examples: TestSize = 4000,
    device: DeviceOption = "auto",
    as_json: AsJson = False,
) -> None:
    """The three-way paper's table and curves. Trains and scores whatever they still lack."""
    from bot.cli.research.readers.persona_chat import read_exchanges
    from core.research.papers.curves import draw_curves
    from core.research.papers.three_way_tables import three_way_tables

    if dialogues and not corpus:
        raise ChimeinError("Writing replies needs the trained models; give --corpus too.")
    asked = read_exchanges(dialogues) if dialogues else ()
    found = _gather(
        catalogue.three_way_runs(epochs), corpus, runs, results, examples, device, asked
    )
    groups = catalogue.group_runs()
    if group_corpus or all(read_result(results, name) for name in groups):
        found |= _gather(groups, group_corpus, runs, results, examples, device)
    show_tables(three_way_tables(found), as_json)
    if curves:
        draw_curves(found, curves)


def _gather(
    recipes: Mapping[str, Recipe | None],
    corpus: Path | None,
    runs: Path,
    results: Path,
    examples: int,
    device: str,
    dialogues: Sequence[tuple[str, str]] = (),
) -> dict[str, Result]:
    if corpus:
        from core.research.papers.study import Study

        study = Study(corpus, runs, results, _train, examples, device, dialogues)
        return {name: study.result(name, recipe) for name, recipe in recipes.items()}
    found = {name: result for name in recipes if (result := read_result(results, name))}
    if missing := [name for name in recipes if name not in found]:
        raise ChimeinError(
            f"{results} has no result for {', '.join(missing)}; give --corpus to train and score."
        )
    return found


def _train(name: str, trainer: "Trainer[Any]") -> None:
    from bot.cli.progress import say
    from bot.cli.research.training import run_trainer

    say(f"Run: {name}")
    if not trainer.finished and not run_trainer(trainer, "dev perplexity", None, say):
        raise typer.Exit(1)
