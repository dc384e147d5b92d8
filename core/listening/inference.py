"""One pass of the network over the new messages of any number of spaces."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from core.conversation.events import Message
from core.listening.lines import Line
from core.listening.memory import Chances, Judged, Memory
from core.listening.tracks import WINDOW, Track
from core.listening.weights import session_of
from core.listening.windows import Windows, windows_of

Array = NDArray[Any]
INPUTS = ("guesses", "is_known", *Windows._fields)


class Batch(NamedTuple):
    track: Track
    """Each space's window and then its new rows, end to end."""
    guesses: NDArray[np.float32]
    """For each row, the chance that it replies to nothing, or to each row before."""
    rows: NDArray[np.int64]
    """The new ones."""
    firsts: NDArray[np.int64]
    """For each new row, where its space begins."""
    is_known: NDArray[np.bool_]
    """For each new row, whether it is a native reply, whose guess is given already."""


Network = Callable[[Batch], Sequence[Array]]
"""For the new rows: their guesses, and then the fields of `Chances`."""


class Run(NamedTuple):
    """What one space has said since its memory was last added to."""

    memory: Memory
    messages: Sequence[Message]
    lines: Sequence[Line]
    track: Track


def over_windows(run: Callable[[Sequence[Array]], Sequence[Array]]) -> Network:
    """`run` takes INPUTS."""

    def network(batch: Batch) -> Sequence[Array]:
        windows = windows_of(batch.track, batch.rows, batch.firsts)
        return [*run([batch.guesses, batch.is_known, *windows]), windows.slots]

    return network


def onnx_network(graph: bytes) -> Network:
    session = session_of(graph)
    if "is_known" not in {given.name for given in session.get_inputs()}:
        return _one_at_a_time(session)
    return over_windows(lambda inputs: session.run(None, dict(zip(INPUTS, inputs, strict=True))))


def _one_at_a_time(session: onnxruntime.InferenceSession) -> Network:
    """Weights that were trained with an earlier release hold a graph for a single window."""

    def network(batch: Batch) -> Sequence[Array]:
        outputs, guesses = [], batch.guesses.copy()
        for row, first, is_known in zip(batch.rows, batch.firsts, batch.is_known, strict=True):
            window = slice(max(first, row - WINDOW), row + 1)
            inputs = batch.track.rows(window).padded(1 + WINDOW)._asdict()
            inputs["guesses"] = np.pad(guesses[window], ((WINDOW - row + window.start, 0), (0, 0)))
            own, *chances = session.run(None, inputs)
            guesses[row] = guesses[row] if is_known else own
            outputs.append([guesses[row], *chances])
        return [np.array(column) for column in zip(*outputs, strict=True)]

    return network


def judge(network: Network, runs: Sequence[Run]) -> list[list[Judged]]:
    """It changes no memory."""
    batch = _batch_of(runs)
    batch.guesses[batch.rows], *outputs = network(batch)
    chances = map(Chances._make, zip(*(output.tolist() for output in outputs), strict=True))
    rows = zip(batch.rows.tolist(), batch.firsts.tolist(), strict=True)
    windows = (slice(max(first, row + 1 - WINDOW), row + 1) for row, first in rows)
    return [
        [
            Judged(message, line, next(chances), batch.track, batch.guesses, next(windows))
            for message, line in zip(run.messages, run.lines, strict=True)
        ]
        for run in runs
    ]


def _batch_of(runs: Sequence[Run]) -> Batch:
    tracks: list[Track] = []
    guesses, rows, firsts, end = list[Array](), list[int](), list[int](), 0
    for memory, messages, _, track in runs:
        tracks += (memory.track, track) if memory.track else (track,)
        guesses += (memory.guesses, _native_links(memory, messages))
        firsts += [end] * len(messages)
        end += len(memory.heard) + len(messages)
        rows += range(end - len(messages), end)
    is_known = [bool(message.reply_to) for run in runs for message in run.messages]
    return Batch(
        tracks[0].then(*tracks[1:]),
        np.concatenate(guesses),
        np.array(rows, np.int64),
        np.array(firsts, np.int64),
        np.array(is_known),
    )


def _native_links(memory: Memory, messages: Sequence[Message]) -> NDArray[np.float32]:
    guesses = np.zeros((len(messages), 1 + WINDOW), np.float32)
    for place, message in enumerate(messages):
        if message.reply_to:
            ids = [heard and heard.id for heard in memory.heard] + [m.id for m in messages[:place]]
            window = ids[-WINDOW:][::-1]
            guesses[place, 1 : 1 + len(window)] = [key == message.reply_to for key in window]
    return guesses
