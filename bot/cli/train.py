"""`chimein train`"""

import signal
from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.cli.corpus import load_logs
from bot.cli.options import DataOption, DeviceOption

if TYPE_CHECKING:
    from core.training.trainer import History, Trainer

app = typer.Typer(help="Train a network.", no_args_is_help=True)


class PresetName(StrEnum):
    SMALL = "small"
    PAPER = "paper"


Corpus = Annotated[Path, typer.Option(help="Folder from `corpus build`.")]
Out = Annotated[Path, typer.Option(help="Folder for the weights.")]
LearningRate = Annotated[float | None, typer.Option(min=0, help="The peak rate.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32, help="The same seed gives the same run.")]
Epochs = Annotated[int | None, typer.Option(min=1, help="The most passes over the data.")]
Minutes = Annotated[
    float | None, typer.Option(min=0, help="Pause after this long. The same command resumes.")
]


@app.command()
def icred(
    corpus: Corpus = Path("corpus"),
    out: Out = Path("runs/icred"),
    preset: Annotated[PresetName, typer.Option(help="The network's size.")] = PresetName.SMALL,
    epochs: Epochs = None,
    learning_rate: LearningRate = None,
    seed: Seed = 0,
    device: DeviceOption = "auto",
    minutes: Minutes = None,
) -> None:
    """Train the ICRED generator. Run the same command again to resume."""
    from bot.cli.progress import say
    from core.corpus.examples import read_examples
    from core.corpus.splits import Split
    from core.networks.device import pick_device
    from core.training.icred import IcredTask
    from core.training.presets import PRESETS
    from core.training.trainer import Trainer

    chosen = PRESETS[preset]
    schedule = chosen.schedule.changed(epochs, learning_rate, seed)
    where = pick_device(device)
    train, dev = read_examples(corpus, Split.TRAIN), read_examples(corpus, Split.DEV)
    out.mkdir(parents=True, exist_ok=True)
    say(f"Preparing {len(train):,} examples for the {preset} preset on {where}.")
    weights = out / "icred.safetensors"
    task = IcredTask(train, dev, replace(chosen, schedule=schedule), where, weights)
    if run_trainer(Trainer(task, schedule, out), "dev perplexity", minutes):
        print(f'To use the weights, set weights = "{weights.absolute()}" in [icred].')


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
    """Train ICRED with a pretrained decoder. Run the same command again to resume."""
    from bot.cli.progress import say
    from core.corpus.examples import read_examples
    from core.corpus.splits import Split
    from core.networks.device import pick_device
    from core.networks.icred_files import SHIPPED
    from core.training.icred_lm import SCHEDULE, IcredLmTask, Recipe
    from core.training.trainer import Trainer

    where = pick_device(device)
    train, dev = read_examples(corpus, Split.TRAIN), read_examples(corpus, Split.DEV)
    out.mkdir(parents=True, exist_ok=True)
    say(f"Preparing {min(examples, len(train)):,} examples for {base} on {where}.")
    if Path(base).is_dir():  # The adapter remembers its base, and is used from other folders.
        base = str(Path(base).absolute())
    recipe = Recipe(base, icred or SHIPPED, examples, batch_size, rank, interlocutors)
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
) -> None:
    """Train the listener. Run the same command again to resume."""
    from bot.cli.progress import progress
    from core.corpus.logs import rooms_of
    from core.corpus.splits import Split
    from core.listening.encoder import SentenceEncoder
    from core.networks.device import pick_device
    from core.networks.listener import ListenerShape
    from core.training.listener import MESSAGES_PER_ROOM, SCHEDULE, ListenerTask
    from core.training.listener_rooms import room_of
    from core.training.trainer import Trainer
    from core.training.vector_cache import VectorCache

    where, logs = pick_device(device), load_logs(data)
    encoder = SentenceEncoder()
    cache = VectorCache(encoder, out / "vectors")
    rooms = []
    for split in (Split.TRAIN, Split.DEV):
        chosen = [log for log in logs if log.links and log.split is split]
        chosen += rooms_of(logs, split, MESSAGES_PER_ROOM)
        with progress(f"Encoding {split} logs", len(chosen)) as meter:
            rooms.append([room_of(log, cache.encode, encoder.rank) for log in meter.over(chosen)])
    weights = out / "listener.safetensors"
    task = ListenerTask(rooms[0], rooms[1], ListenerShape(), seed, where, weights)
    schedule = SCHEDULE.changed(epochs, None, seed)
    if run_trainer(Trainer(task, schedule, out), "dev loss", minutes):
        print(f'To use the weights, set weights = "{weights.absolute()}" in [listener].')


def run_trainer(trainer: "Trainer[Any]", score_name: str, minutes: float | None) -> bool:
    """Show the run, pause it cleanly on a signal or at the time limit, and say if it finished."""
    from bot.cli.progress import progress, say

    history = trainer.history
    if history.step:
        say(f"Resuming at step {history.step:,} of {history.steps:,}.")
    deadline = history.seconds + minutes * 60 if minutes is not None else float("inf")
    signals: list[int] = []
    handlers = {
        number: signal.signal(number, lambda received, frame: signals.append(received))
        for number in (signal.SIGINT, signal.SIGTERM)
    }
    try:
        with progress("Training", history.steps, history.step) as meter:

            def report(history: "History", loss: float) -> None:
                meter.advance(note=f"loss {loss:.2f}")
                if history.checks and history.checks[-1][0] == history.step:
                    say(f"Step {history.step:,}: {score_name} {history.checks[-1][1]:.3f}")

            trainer.run(report, lambda: bool(signals) or history.seconds >= deadline)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if not trainer.finished:
        print(f"Paused at step {history.step:,}. Run the same command again to resume.")
        return False
    early = ", early, because it had stopped improving" if history.step < history.steps else ""
    print(
        f"Finished at step {history.step:,} after {history.seconds / 60:.1f} minutes{early}. "
        f"Best {score_name}: {history.best:.3f}."
    )
    return True
