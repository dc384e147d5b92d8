"""One pass of the network over new messages from any number of spaces."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import torch
from torch import Tensor

from core.conversation.events import Message
from core.listening.decoding import Chances, reading_of
from core.listening.memory import Memory
from core.listening.names import MaskedText
from core.listening.network import ListenerNetwork
from core.listening.reading import Heard, Reading
from core.listening.tracks import Track
from core.listening.windows import WINDOW, windows_of


class Part(NamedTuple):
    """One space's new messages."""

    memory: Memory
    said: Sequence[tuple[Message, MaskedText]]
    new: Track


@torch.inference_mode()
def judge(network: ListenerNetwork, parts: Sequence[Part]) -> list[Reading]:
    """Read the messages, and add them to their memories. The spaces' rows lie end to end."""
    ends = list(accumulate(len(part.memory.heard) + len(part.said) for part in parts))
    spans = list(zip(parts, [0, *ends], ends, strict=False))
    head, *rest = (t for part in parts for t in (part.memory.track, part.new) if t)
    track = head.then(*rest)
    places = [(row, first) for p, first, end in spans for row in range(end - len(p.said), end)]
    own_rows, firsts = torch.tensor(places).unbind(1)
    seen = windows_of(track, own_rows, firsts)
    first_look = network.first_look(seen)
    new_guesses = first_look.links.exp().split([len(part.said) for part in parts])  # type: ignore[no-untyped-call]
    guesses = torch.cat([_guesses(*pair) for pair in zip(parts, new_guesses, strict=True)])
    judged = network.second_look(seen, first_look, guesses)
    outputs = (
        judged.links.exp(),
        judged.addressees.exp(),
        judged.responders.sigmoid(),
        judged.wants_reply.sigmoid(),
        seen.slots,
    )
    chances = map(Chances, *(output.tolist() for output in outputs))
    readings = []
    for (memory, said, _), first, end in spans:
        heard = list(memory.heard)
        for message, wording in said:
            if not message.author.is_bot:
                memory.language.note(wording.text)
            window, in_english = heard[: -WINDOW - 1 : -1], memory.language.in_english
            readings.append(reading_of(message, wording, window, next(chances), in_english))
            heard.append(Heard.of(message, readings[-1]))
        memory.keep(heard, track.rows(slice(first, end)), guesses[first:end])
    return readings


def _guesses(part: Part, new: Tensor) -> Tensor:
    """The first look's links for each of a space's rows. A native reply needs no guess."""
    memory, said, _ = part
    guesses = torch.cat([memory.guesses, new])
    for row, (message, _) in enumerate(said, len(memory.heard)):
        if message.reply_to:
            ids = [heard and heard.id for heard in memory.heard] + [m.id for m, _ in said]
            window = ids[max(row - WINDOW, 0) : row][::-1]
            guesses[row] = 0
            if message.reply_to in window:
                guesses[row, 1 + window.index(message.reply_to)] = 1
    return guesses
