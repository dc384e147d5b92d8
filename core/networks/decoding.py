"""Choosing a reply's words: beam search and nucleus sampling, under the same constraints."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from core.networks.batches import MAX_PIECES
from core.networks.responder import Reading, Responder
from core.networks.sampling import draw, lots_for
from core.text.vocabulary import END, LINK, PAD, START, UNKNOWN

_NEVER = -1e9
_MIN_PIECES = 3


@dataclass(frozen=True)
class Draft:
    pieces: list[int]
    log_chance: float
    complete: bool
    """It ended by itself, not at the length limit."""


@torch.inference_mode()
def beam_search(model: Responder[Any], reading: Reading, width: int) -> list[list[Draft]]:
    """For each context, the `width` likeliest replies that the search finds."""
    search = _Search(model, reading, width)
    search.totals.view(-1, width)[:, 1:] = _NEVER  # They start alike, so only one may branch.
    first_rows = search.rows[::width, None]
    while not search.over:
        log_chances = search.next_log_chances()
        size = log_chances.shape[1]
        grown = (search.totals.view(-1, 1) + log_chances).view(-1, width * size)
        totals, best = grown.topk(width)
        search.follow((first_rows + best // size).flatten())
        search.append((best % size).flatten(), totals.flatten())
    return search.drafts()


@torch.inference_mode()
def sample(
    model: Responder[Any],
    reading: Reading,
    count: int,
    seeds: Sequence[int],
    temperature: float,
    top_p: float,
) -> list[list[Draft]]:
    """For each context, `count` replies that depend on its seed, not on the batch."""
    search = _Search(model, reading, count)
    lots = lots_for(seeds, count, MAX_PIECES).to(model.device)
    while not search.over:
        log_chances = search.next_log_chances()
        pieces = draw(log_chances, lots[search.rows, search.length, None], temperature, top_p)
        search.append(pieces[:, 0], search.totals + log_chances.gather(1, pieces)[:, 0])
        search.set_aside_ended()
    return search.drafts()


class _Search:
    """Several growing replies for each context of a batch."""

    def __init__(self, model: Responder[Any], reading: Reading, width: int) -> None:
        self._model = model
        self._reading = reading.repeated(width)
        self._state = self._reading.state
        self._words = torch.full((len(self._state), 1), START, device=model.device)
        self._width = width
        self._aside: dict[int, Draft] = {}
        self.rows = torch.arange(len(self._state), device=model.device)
        """Which replies are still being worked on."""
        self.totals = torch.zeros(len(self._state), device=model.device)

    @property
    def length(self) -> int:
        return self._words.shape[1] - 1

    @property
    def over(self) -> bool:
        """A GPU runs to the limit: asking it whether all have ended would stall it each word."""
        return self.length == MAX_PIECES or (self._words.is_cpu and bool(self._ended.all()))

    @property
    def _ended(self) -> Tensor:
        return (self._words[:, -1] == END) | (self._words[:, -1] == PAD)

    def next_log_chances(self) -> Tensor:
        """[rows, vocabulary]. A reply that has ended can only go on with padding, at no cost."""
        words = self._words
        vectors, self._state = self._model.decode(self._reading, words[:, -1:], self._state)
        log_chances = self._model.scores(vectors[:, 0]).float().log_softmax(dim=-1)
        log_chances[:, START].fill_(_NEVER)
        log_chances[:, UNKNOWN : LINK + 1].fill_(_NEVER)
        if self.length < _MIN_PIECES:
            log_chances[:, END].fill_(_NEVER)
        # Against loops: no piece twice running, and no pair of pieces twice.
        followed_last = words[:, 1:].masked_fill(words[:, :-1] != words[:, -1:], PAD)
        log_chances.scatter_(1, torch.cat([followed_last, words[:, -1:]], dim=1), _NEVER)
        ended = self._ended
        if not words.is_cpu or ended.any():
            log_chances.masked_fill_(ended[:, None], _NEVER)
        log_chances[:, PAD] = ~ended * _NEVER
        return log_chances

    def follow(self, rows: Tensor) -> None:
        self._state, self._words = self._state[rows], self._words[rows]

    def append(self, pieces: Tensor, totals: Tensor) -> None:
        self._words = torch.cat([self._words, pieces[:, None]], dim=1)
        self.totals = totals

    def set_aside_ended(self) -> None:
        """On a CPU each row costs its share, and most replies end long before the last."""
        if self._words.is_cpu and (ended := self._ended).any():
            self._aside |= self._drafts_of(ended)
            going = (~ended).nonzero()[:, 0]
            self.follow(going)
            self._reading = self._reading.only(going)
            self.rows, self.totals = self.rows[going], self.totals[going]

    def drafts(self) -> list[list[Draft]]:
        found = self._aside | self._drafts_of(slice(None))
        starts = range(0, len(found), self._width)
        return [[found[row] for row in range(start, start + self._width)] for start in starts]

    def _drafts_of(self, which: Tensor | slice) -> dict[int, Draft]:
        columns = (part[which].tolist() for part in (self.rows, self._words[:, 1:], self.totals))
        return {
            row: Draft([piece for piece in words if piece not in (END, PAD)], total, END in words)
            for row, words, total in zip(*columns, strict=True)
        }
