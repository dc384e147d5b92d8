"""One pass of the network over one new message."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from core.conversation.events import Message
from core.listening.decoding import Chances, reading_of
from core.listening.lines import Line
from core.listening.memory import Memory
from core.listening.reading import Heard, Reading
from core.listening.tracks import WINDOW, Track
from core.listening.weights import session_of

INPUTS = (*Track._fields, "guesses")
Network = Callable[[Sequence[NDArray[Any]]], Sequence[NDArray[Any]]]
"""From INPUTS to the first look's links, and then the fields of `Chances`."""


def onnx_network(graph: bytes) -> Network:
    session = session_of(graph)
    return lambda inputs: session.run(None, dict(zip(INPUTS, inputs, strict=True)))


def judge(network: Network, memory: Memory, message: Message, line: Line, new: Track) -> Reading:
    """Read the message, whose row is `new`, and add it to the memory."""
    track = memory.track.then(new) if memory.track else new
    guesses = np.zeros((1 + WINDOW, 1 + WINDOW), np.float32)
    guesses[WINDOW - len(memory.guesses) : WINDOW] = memory.guesses
    guesses[-1], *outputs = network([*track.padded(1 + WINDOW), guesses])
    window = memory.heard[::-1]
    if message.reply_to:  # A native reply needs no guess.
        guesses[-1] = 0
        guesses[-1, 1 : 1 + len(window)] = [bool(h and h.id == message.reply_to) for h in window]
    if not message.author.is_bot:
        memory.language.note(line.text)
    chances = Chances(*(output.tolist() for output in outputs))
    reading = reading_of(message, line, window, chances, memory)
    memory.keep([*memory.heard, Heard.of(message, reading)], track, guesses)
    return reading
