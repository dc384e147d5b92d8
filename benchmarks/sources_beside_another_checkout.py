"""A question's CPU time and the memory for sources, beside another checkout in the same run.

    python -m benchmarks.sources_beside_another_checkout CHECKOUT DOCS_FOLDER [QUESTION_SET]

Each checkout replays the set's questions as mentions. The cost of a replay of ten is subtracted, so
that start-up and indexing do not count. Memory is the peak, less that of a replay with no sources.
"""

import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryFile

from core.research.evaluation.sources import SHIPPED, questions_in

FEW, MINUTES_APART = 10, 5


def replay(checkout, questions, *options):
    """Seconds of CPU, and the peak memory in MB."""
    command = [sys.executable, "-m", "bot", "replay", "--generator", "none", "--mode", "help"]
    with TemporaryFile() as log:
        for number, question in enumerate(questions):
            hour, minute = divmod(number * MINUTES_APART, 60)
            log.write(f"[{hour % 24:02}:{minute:02}] <ann{number}> chime: {question}\n".encode())
        log.seek(0)
        run = subprocess.Popen(
            [*command, *options], cwd=checkout, stdin=log, stdout=subprocess.DEVNULL
        )
        _, status, used = os.wait4(run.pid, 0)
    if status:
        sys.exit(f"The replay in {checkout} failed.")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1000


def measure(checkout, docs, questions):
    replay(checkout, questions[:FEW], "--docs", docs)  # Any model is downloaded now.
    bare, bare_memory = replay(checkout, questions[:FEW])
    fixed, _ = replay(checkout, questions[:FEW], "--docs", docs)
    seconds, memory = replay(checkout, questions, "--docs", docs)
    return {
        "CPU ms a question": 1000 * (seconds - fixed) / (len(questions) - FEW),
        "CPU ms to load and index": 1000 * (fixed - bare),
        "memory for sources, MB": memory - bare_memory,
        "memory in all, MB": memory,
    }


def main(other, docs, question_set="python-faq"):
    path = SHIPPED / f"{question_set}.tsv"
    questions = [question.text for question in questions_in(path, path.read_text("utf-8"))]
    theirs, ours = (
        measure(checkout, Path(docs).resolve(), questions)
        for checkout in (Path(other), Path(__file__).parents[1])
    )
    for name, value in ours.items():
        print(f"{name}: {theirs[name]:.0f} there, {value:.0f} here")


if __name__ == "__main__":
    main(*sys.argv[1:])
