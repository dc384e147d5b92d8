"""A training run as the commands show it."""

import signal
from collections.abc import Callable
from typing import Any

from bot.cli.progress import progress, say
from core.research.training.trainer import History, Trainer


def run_trainer(
    trainer: Trainer[Any],
    score_name: str,
    minutes: float | None,
    tell: Callable[[str], None] = print,
) -> bool:
    """Show the run, pause it cleanly on a signal or at the time limit, and say if it finished."""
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

            def report(history: History, loss: float) -> None:
                meter.advance(note=f"loss {loss:.2f}")
                if history.checks and history.checks[-1][0] == history.step:
                    say(f"Step {history.step:,}: {score_name} {history.checks[-1][1]:.3f}")

            trainer.run(report, lambda: bool(signals) or history.seconds >= deadline)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if not trainer.finished:
        tell(f"Paused at step {history.step:,}. Run the same command again to resume.")
        return False
    early = ", early, because it had stopped improving" if history.step < history.steps else ""
    tell(
        f"Finished at step {history.step:,} after {history.seconds / 60:.1f} minutes{early}. "
        f"Best {score_name}: {history.best:.3f}."
    )
    return True
