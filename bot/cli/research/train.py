"""`chimein train`"""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.research import train_answering, unanswered
from bot.cli.research.corpus import load_logs
from bot.cli.research.options import DataOption, DeviceOption
from core.errors import ChimeinError
from core.networks.shapes import Memory, System
from core.research.training.presets import (
    THREE_WAY_MODELS,
    Preset,
    Recipe,
    recipe_for,
    three_way_recipe,
)

app = typer.Typer(help="Train a network. The same command resumes a run.", no_args_is_help=True)
app.command()(train_answering.request_kinds)
app.command()(train_answering.bridge)
app.command()(train_answering.line_judges)
app.command()(train_answering.fitted_labels)
app.command()(train_answering.ranking)
app.command("questions")(unanswered.train)

Corpus = Annotated[Path, typer.Option(help="Folder from `corpus build`.")]
Out = Annotated[Path, typer.Option(help="Folder for the weights.")]
LearningRate = Annotated[float | None, typer.Option(min=0, help="The peak rate.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32, help="The same seed gives the same run.")]
Epochs = Annotated[int | None, typer.Option(min=1, help="The most passes over the data.")]
Minutes = Annotated[
    float | None, typer.Option(min=0, help="Pause after this long. The same command resumes.")
]
Size = Annotated[Preset, typer.Option("--preset", help="The network's size.")]
WordVectors = Annotated[
    Path | None, typer.Option(help="Initial word vectors, in fastText's text format.")
]


@app.command()
def icred(
    corpus: Corpus = Path("corpus"),
    out: Out = Path("runs/icred"),
    preset: Size = Preset.SMALL,
    memory: Annotated[Memory, typer.Option(help="Whose words it attends to.")] = Memory.ADDRESSEE,
    speaker_vector: Annotated[bool, typer.Option(help="Give the decoder A_res.")] = True,
    addressee_vector: Annotated[bool, typer.Option(help="Give the decoder A_tgt.")] = True,
    joint: Annotated[bool, typer.Option(help="Also predict who speaks, and to whom.")] = False,
    word_vectors: WordVectors = None,
    epochs: Epochs = None,
    learning_rate: LearningRate = None,
    seed: Seed = 0,
    device: DeviceOption = "auto",
    minutes: Minutes = None,
) -> None:
    """ICRED, or one of its variants."""
    recipe = recipe_for(System.ICRED, preset).varied(
        memory=memory, speaker_vector=speaker_vector, addressee_vector=addressee_vector, joint=joint
    )
    _train(_chosen(recipe, word_vectors, epochs, learning_rate, seed), corpus, out, device, minutes)


def _add_baseline(system: System, summary: str) -> None:
    @app.command(system.value, help=summary)
    def baseline(
        corpus: Corpus = Path("corpus"),
        out: Out = Path("runs", system),
        preset: Size = Preset.SMALL,
        word_vectors: WordVectors = None,
        epochs: Epochs = None,
        learning_rate: LearningRate = None,
        seed: Seed = 0,
        device: DeviceOption = "auto",
        minutes: Minutes = None,
    ) -> None:
        recipe = _chosen(recipe_for(system, preset), word_vectors, epochs, learning_rate, seed)
        _train(recipe, corpus, out, device, minutes)


_add_baseline(System.SEQ2SEQ, "The baseline that reads all utterances end to end.")
_add_baseline(System.PERSONA, "The baseline with a lasting vector for each person.")
_add_baseline(System.VHRED, "The hierarchical baseline with a latent variable.")


@app.command()
def three_way(
    corpus: Annotated[Path, typer.Option(help="Folder from `chimein corpus`.")] = Path(
        "persona-chat"
    ),
    out: Out = Path("runs/three-way"),
    model: Annotated[str, typer.Option(help="A to H, as in the paper's table 1.")] = "D",
    speakers: Annotated[bool, typer.Option(help="Mark each word with who said it.")] = False,
    word_vectors: WordVectors = None,
    epochs: Epochs = None,
    learning_rate: LearningRate = None,
    seed: Seed = 0,
    device: DeviceOption = "auto",
    minutes: Minutes = None,
) -> None:
    """The three-way paper's Seq2Seq."""
    if model.upper() not in THREE_WAY_MODELS:
        raise ChimeinError(f"There is no model {model}; choose a letter from A to H.")
    recipe = three_way_recipe(model.upper()).varied(speakers=speakers)
    _train(_chosen(recipe, word_vectors, epochs, learning_rate, seed), corpus, out, device, minutes)


@app.command()
def icred_lm(
    corpus: Corpus = Path("corpus"),
    out: Out = Path("runs/icred-lm"),
    base: Annotated[
        str, typer.Option(help="A causal model's hub name or folder.")
    ] = "HuggingFaceTB/SmolLM2-135M",
    icred: Annotated[
        Path | None, typer.Option(help="The ICRED to start from. Default: the shipped one.")
    ] = None,
    examples: Annotated[int, typer.Option(min=1, help="How many to draw from the corpus.")] = 5200,
    batch_size: Annotated[int, typer.Option(min=1, help="Examples in each step.")] = 8,
    rank: Annotated[int, typer.Option(min=1, help="LoRA's rank.")] = 8,
    interlocutors: Annotated[
        bool, typer.Option(help="Without them it is the baseline, which reads a flat log.")
    ] = True,
    epochs: Epochs = None,
    learning_rate: LearningRate = None,
    seed: Seed = 0,
    device: DeviceOption = "auto",
    minutes: Minutes = None,
) -> None:
    """ICRED with a pretrained decoder."""
    from bot.cli.progress import say
    from bot.cli.research.training import run_trainer
    from core.networks.device import pick_device
    from core.networks.responder_files import SHIPPED
    from core.research.corpus.examples import read_examples
    from core.research.corpus.splits import Split
    from core.research.training.icred_lm import SCHEDULE, IcredLmTask, Tuning
    from core.research.training.trainer import Trainer

    where = pick_device(device)
    train, dev = read_examples(corpus, Split.TRAIN), read_examples(corpus, Split.DEV)
    out.mkdir(parents=True, exist_ok=True)
    say(f"Preparing {min(examples, len(train)):,} examples for {base} on {where}.")
    if Path(base).is_dir():  # The adapter remembers its base, and is used from other folders.
        base = str(Path(base).absolute())
    recipe = Tuning(base, icred or SHIPPED, examples, batch_size, rank, interlocutors)
    weights = out / "icred-lm.safetensors"
    task = IcredLmTask(train, dev, recipe, seed, where, weights)
    schedule = SCHEDULE.changed(epochs, learning_rate, seed)
    if run_trainer(Trainer(task, schedule, out), "dev perplexity", minutes):
        print(f'To use the weights, set weights = "{weights.absolute()}" in [icred_lm].')


@app.command()
def listener(
    data: DataOption,
    out: Out = Path("runs/listener"),
    epochs: Epochs = None,
    seed: Seed = 0,
    device: DeviceOption = "auto",
    minutes: Minutes = None,
    interaction: Annotated[
        bool, typer.Option(help="With ICRED's speaker-interaction layer.")
    ] = True,
    teacher: Annotated[
        str | None,
        typer.Option(help="The sentence encoder to learn from. [default: a multilingual MiniLM]"),
    ] = None,
    examples: Annotated[
        Path | None, typer.Option(help="Labelled scenes and lines. [default: the shipped ones]")
    ] = None,
    pieces: Annotated[int, typer.Option(min=100, help="The size of the vocabulary.")] = 60_000,
    keep: Annotated[
        Path | None,
        typer.Option(help="A listener whose encoder and network are kept, which takes minutes."),
    ] = None,
) -> None:
    """The listener: its line encoder, its network, and its character model."""
    from bot.cli.progress import progress
    from bot.cli.research.training import run_trainer
    from core.errors import CheckpointError
    from core.listening.weights import load_weights
    from core.networks.device import pick_device
    from core.research.corpus.labelled import FOLDER
    from core.research.training.exporting import check_exporter
    from core.research.training.line_network import LineShape
    from core.research.training.listener_recipe import ListenerRecipe, ListenerTraining
    from core.research.training.teacher import TEACHER

    check_exporter()
    kept = load_weights(keep) if keep else None
    if keep and not kept:
        raise CheckpointError(f"{keep} is an English listener; give --keep a multilingual one.")
    recipe = ListenerRecipe(
        epochs, seed, interaction, teacher or TEACHER, examples or FOLDER, LineShape(pieces)
    )
    run = partial(run_trainer, score_name="dev loss", minutes=minutes)
    if weights := ListenerTraining(recipe, out, pick_device(device), progress, run).train(
        load_logs(data), kept
    ):
        print(f'To use the weights, set weights = "{weights.absolute()}" in [listener].')


def _chosen(
    recipe: Recipe, vectors: Path | None, epochs: int | None, rate: float | None, seed: int
) -> Recipe:
    return replace(
        recipe, word_vectors=vectors, schedule=recipe.schedule.changed(epochs, rate, seed)
    )


def _train(recipe: Recipe, corpus: Path, out: Path, device: str, minutes: float | None) -> None:
    from bot.cli.progress import say
    from bot.cli.research.training import run_trainer
    from core.networks.device import pick_device
    from core.research.corpus.examples import read_examples
    from core.research.corpus.splits import Split
    from core.research.training.responders import ResponderTask
    from core.research.training.trainer import Trainer

    where = pick_device(device)
    train, dev = read_examples(corpus, Split.TRAIN), read_examples(corpus, Split.DEV)
    out.mkdir(parents=True, exist_ok=True)
    say(f"Preparing {len(train):,} examples for {recipe.system} on {where}.")
    weights = out / f"{recipe.system}.safetensors"
    task = ResponderTask(train, dev, recipe, where, weights)
    if run_trainer(Trainer(task, recipe.schedule, out), "dev perplexity", minutes):
        print(
            f'To use the weights, set generator = "icred", and weights = "{weights.absolute()}" '
            "in [icred]."
        )
