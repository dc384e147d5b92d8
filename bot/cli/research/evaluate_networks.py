"""`chimein evaluate icred` and `icred-lm`"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.research.corpus import load_logs
from bot.cli.research.options import DataOption, DeviceOption, SplitOption
from bot.cli.research.tables import AsJson, show_tables
from core.errors import CorpusError
from core.research.corpus.splits import Split

if TYPE_CHECKING:
    from core.generators.base import Generator
    from core.research.corpus.examples import Example
    from core.research.evaluation.scorers import Scorer

Weights = Annotated[Path | None, typer.Option(help="Trained weights. [default: the shipped ones]")]
Examples = Annotated[int | None, typer.Option(min=1, help="Score only so many, drawn with seed 0.")]
Replies = Annotated[
    int | None, typer.Option(min=0, help="Write replies, for BLEU and ROUGE, to only so many.")
]
FirstReplies = Annotated[
    bool, typer.Option("--first-replies", help="Add the replies that the paper's rule drops.")
]


def icred(
    data: DataOption,
    split: SplitOption = Split.TEST,
    weights: Weights = None,
    examples: Examples = None,
    replies: Replies = None,
    first_replies: FirstReplies = False,
    device: DeviceOption = "auto",
    as_json: AsJson = False,
) -> None:
    """ICRED: perplexity, recall at 1, BLEU-1, ROUGE-L and distinct-2."""
    from core.generators.icred import IcredGenerator
    from core.generators.options import IcredOptions
    from core.research.evaluation.scorers import IcredScorer

    generator = IcredGenerator(IcredOptions(weights), device)
    scorer = IcredScorer(generator.model, generator.vocabulary)
    cases = _examples(data, split, first_replies)
    _report("icred", scorer, generator, cases, examples, replies, 32, as_json)


def icred_lm(
    data: DataOption,
    split: SplitOption = Split.TEST,
    weights: Weights = None,
    examples: Examples = 500,
    replies: Replies = 100,
    first_replies: FirstReplies = False,
    device: DeviceOption = "auto",
    as_json: AsJson = False,
) -> None:
    """The same for ICRED with a pretrained decoder."""
    from core.generators.icred_lm import IcredLmGenerator
    from core.generators.options import IcredLmOptions
    from core.research.evaluation.scorers import IcredLmScorer

    cases = _examples(data, split, first_replies)
    generator = IcredLmGenerator(IcredLmOptions(weights), device)
    batch = 1 if generator.model.device.type == "cpu" else 8  # Padding costs a CPU dear.
    scorer = IcredLmScorer(generator.model)
    _report("icred-lm", scorer, generator, cases, examples, replies, batch, as_json)


def _examples(data: Sequence[Path], split: Split, first_replies: bool) -> list["Example"]:
    from core.research.corpus.build import build_corpus

    logs = load_logs(data, left_out=[])
    if examples := build_corpus(logs, first_replies=first_replies, only=split)[split]:
        return examples
    raise CorpusError(
        f"These logs give no {split} examples; give --data the unpacked irc-disentanglement "
        "data, as docs/training.md describes."
    )


def _report(
    name: str,
    scorer: "Scorer",
    generator: "Generator",
    examples: Sequence["Example"],
    to_score: int | None,
    to_write: int | None,
    batch: int,
    as_json: bool,
) -> None:
    from bot.cli.progress import progress
    from core.research.evaluation import replies
    from core.research.evaluation.scores import Table

    chosen = replies.sample_of(examples, to_score)
    with progress("Ranking", len(chosen)) as meter:
        ranked = replies.likelihood_row(scorer, examples, chosen, batch, meter.advance)
    result = {"examples": len(chosen)} | ranked
    tables = [Table("likelihood", "Real replies. Recall at 1 is among ten, in percent.", [result])]
    if to_write != 0:
        cases = [examples[n] for n in replies.sample_of(examples, to_write or to_score)]
        with progress("Writing", len(cases)) as meter:
            texts = replies.written_for(generator, cases, batch, meter.advance)
        ours = replies.overlap_row(texts, cases)
        fixed = replies.overlap_row([replies.FIXED_SENTENCE] * len(cases), cases)
        rows = [{"system": name} | ours, {"system": "one fixed sentence"} | fixed]
        tables.append(Table("overlap", f"{len(cases):,} written replies, in percent", rows))
        result = result | {"replies": len(cases)} | ours | {"fixed_sentence": fixed}
    if as_json:
        print(json.dumps(result))
    else:
        show_tables(tables, as_json=False)
