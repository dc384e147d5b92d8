"""`chimein train questions` and `chimein evaluate questions`"""

import json
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.research.options import SplitOption
from bot.cli.research.tables import AsJson, show_tables
from core.errors import CorpusError
from core.research.corpus.splits import Split

if TYPE_CHECKING:
    from core.research.evaluation.unanswered import Stretch

Gitter = Annotated[Path, typer.Option(help="The folder of Gitter rooms, as transcripts.")]


def train(gitter: Gitter, out: Path = Path("questions.json")) -> None:
    """The weights that tell a question to the room, and an answer to it, from dev data."""
    from core.research.training.questions import question_weights

    weights = question_weights(labelled_stretches(gitter, Split.DEV))
    out.write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")


def evaluate(gitter: Gitter, split: SplitOption = Split.TEST, as_json: AsJson = False) -> None:
    """The list of unanswered questions, beside a simpler rule."""
    from core.questions.signals import shipped_weights
    from core.research.evaluation.unanswered import unanswered_table

    if split is Split.TRAIN:
        raise CorpusError("Give --split dev or test.")
    show_tables([unanswered_table(labelled_stretches(gitter, split), shipped_weights())], as_json)


def labelled_stretches(gitter: Path, split: Split) -> list["Stretch"]:
    from bot.cli.research.readers.log_folders import load_log
    from core.listening.listener import Listener
    from core.research.evaluation.unanswered import stretches_of

    room_named = cache(lambda name: list(load_log(gitter / f"{name}.jsonl").messages))
    return list(stretches_of(split, room_named, Listener.load()))
