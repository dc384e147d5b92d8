"""The line encoder as a task for the trainer.

It learns three things at once: the purposes of labelled lines, the teacher's idea of what they
mean, and which of a room's lines a reply belongs to.
"""

import hashlib
import random
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize
from torch.nn.utils.rnn import pad_sequence

from core.listening.line_encoder import piece_ids
from core.listening.names import FOCUS_MARK
from core.listening.purposes import Purpose
from core.networks.checkpoint import Checkpoint, load_checkpoint, save_checkpoint
from core.research.corpus.labelled import ABOUT_NAMES, LabelledLine
from core.research.corpus.reply_pairs import Pair
from core.research.training.line_network import LineNetwork, LineOutput, LineShape
from core.research.training.piece_table import FOCUS_ID, SPECIAL, PieceTable
from core.research.training.schedule import Schedule
from core.research.training.trainer import History

SCHEDULE = Schedule(epochs=7, learning_rate=2e-3, weight_decay=0.1, checks_per_epoch=1)

_KIND = "line-encoder"
_LINES, _PAIRS, _RUNS = 96, 40, 3
_SHARPNESS = 12.0
_MEANING_WEIGHT, _PAIR_WEIGHT = 2.0, 0.4
_LEARNT_SCALE = 4.0
_SCALES = [n / 20 for n in range(8, 25)]
_NAME_MOVED, _MARKS_DROPPED, _PIECES_DROPPED = 0.15, 0.2, 0.04
_SAID_TO_SOMEBODY = {Purpose.WANTS_REPLY, Purpose.ASKS_FOR_QUIET, Purpose.THANKS}


class _Batch(NamedTuple):
    lines: Sequence[LabelledLine]
    pairs: Sequence[Pair]
    seed: int


class LineModel(nn.Module):
    def __init__(self, shape: LineShape, table: PieceTable) -> None:
        super().__init__()
        self.fixed = nn.Embedding.from_pretrained(torch.from_numpy(table.vectors))  # type: ignore[no-untyped-call]
        self.learnt = nn.Embedding(len(table.vectors), shape.learnt_size)
        nn.init.zeros_(self.learnt.weight)
        nn.init.normal_(self.learnt.weight[: len(SPECIAL)], std=0.5)
        self.network = LineNetwork(shape)
        self.tokenizer, self._dropout = table.tokenizer, shape.dropout

    def table(self) -> Tensor:
        return torch.cat([self.fixed.weight, _LEARNT_SCALE * self.learnt.weight], dim=1).detach()

    def forward(self, texts: Sequence[str]) -> LineOutput:
        """Lines of like length run together, which spares most of the padding."""
        rows = [torch.tensor(piece_ids(self.tokenizer, text)) for text in texts]
        order = torch.tensor([len(row) for row in rows]).argsort()
        parts = [
            self._run([rows[n] for n in run]) for run in order.chunk(max(_RUNS, len(rows) // 32))
        ]
        return LineOutput(*(torch.cat(each)[order.argsort()] for each in zip(*parts, strict=True)))

    def _run(self, rows: list[Tensor]) -> LineOutput:
        ids = pad_sequence(rows, batch_first=True).to(self.learnt.weight.device)
        fixed, learnt = self.fixed(ids), _LEARNT_SCALE * self.learnt(ids)
        if self.training:  # Most languages' pieces have little but their fixed vector.
            luck = torch.rand_like(fixed[..., :1]) + (ids < len(SPECIAL))[..., None]
            fixed, learnt = fixed * (luck > _PIECES_DROPPED), learnt * (luck > 2 * self._dropout)
        masks = ((ids != 0)[..., None].float(), (ids == FOCUS_ID)[..., None].float())
        found: LineOutput = self.network(torch.cat([fixed, learnt], dim=-1), *masks)
        return found


class LineTask:
    def __init__(
        self,
        train: Sequence[LabelledLine],
        dev: Sequence[LabelledLine],
        pairs: Sequence[Pair],
        meanings: Mapping[str, Tensor],
        model: LineModel,
        shape: LineShape,
        weights_path: Path,
    ) -> None:
        """`pairs` are in the order of their logs. `meanings` are the teacher's, for some lines."""
        self._train, self._dev, self._pairs, self._meanings = train, dev, pairs, meanings
        self.model, self._weights_path = model, weights_path
        counts = labels_of(train)[0].sum(dim=0) + 1
        self._emphasis = (len(train) / counts / 4).sqrt().clamp(1, 8)
        """Rare purposes weigh more in the loss."""
        digest = hashlib.sha256(
            repr([(line.text, sorted(line.purposes)) for line in train]).encode()
        )
        self.identity: Mapping[str, Any] = asdict(shape) | {
            "lines": digest.hexdigest(),
            "pairs": len(pairs),
        }

    def batches(self, shuffler: random.Random) -> list[_Batch]:
        """A batch's pairs are neighbours, so that language and subject do not give them away."""
        lines = shuffler.sample(self._train, len(self._train))
        return [
            _Batch(
                lines[start : start + _LINES],
                self._pairs[first : first + _PAIRS],
                shuffler.getrandbits(32),
            )
            for start in range(0, len(lines), _LINES)
            for first in [shuffler.randrange(max(len(self._pairs) - _PAIRS, 1))]
        ]

    def loss(self, batch: _Batch) -> Tensor:
        rng = random.Random(batch.seed)
        lines = [_varied(line, rng) for line in batch.lines]
        replies, parents = (
            [reply for reply, _ in batch.pairs],
            [parent for _, parent in batch.pairs],
        )
        distinct = list(dict.fromkeys(parents))
        found = self.model([*(line.text for line in lines), *replies, *distinct])
        loss = _purpose_loss(found.purposes[: len(lines)], lines, self._emphasis)
        if known := [n for n, line in enumerate(batch.lines) if line.text in self._meanings]:
            wanted = torch.stack([self._meanings[batch.lines[n].text] for n in known])
            nearness = found.meaning[known] * normalize(wanted, dim=-1).to(loss.device)
            loss = loss + _MEANING_WEIGHT * (1 - nearness.sum(dim=-1).mean())
        if replies:
            fits = found.as_reply[len(lines) : -len(distinct)] @ found.as_parent[-len(distinct) :].T
            right = torch.tensor([distinct.index(parent) for parent in parents], device=loss.device)
            loss = loss + _PAIR_WEIGHT * cross_entropy(_SHARPNESS * fits.float(), right)
        return loss

    def dev_score(self) -> float:
        """One less the mean F1 of the purposes."""
        right, known = labels_of(self._dev)
        found = (self._dev_logits() > 0) * known
        f1 = 2 * (found * right).sum(dim=0) / (found + right * known).sum(dim=0).clamp(min=1)
        return 1 - float(f1.mean())

    def _dev_logits(self) -> Tensor:
        logits: Tensor = self.model([line.text for line in self._dev]).purposes
        return logits.float().cpu()

    def save(self, history: History) -> None:
        learnt = {name: t for name, t in self.model.state_dict().items() if name != "fixed.weight"}
        save_checkpoint(
            self._weights_path,
            _KIND,
            Checkpoint(learnt, {**self.identity, "checks": history.checks}),
        )

    @torch.no_grad()
    def load_best(self) -> LineModel:
        """With its chances calibrated, by the one temperature that suits the dev lines best."""
        self.model.load_state_dict(load_checkpoint(self._weights_path, _KIND).tensors, strict=False)
        self.model.eval().cpu()
        logits, plain = self._dev_logits(), torch.ones(len(Purpose))
        scale = min(_SCALES, key=lambda s: float(_purpose_loss(s * logits, self._dev, plain)))
        for parameter in self.model.network.purposes.parameters():
            parameter.mul_(scale)
        return self.model


def labels_of(lines: Sequence[LabelledLine]) -> tuple[Tensor, Tensor]:
    """[lines, purposes]: whether each holds, and whether that is known."""
    right = [[p in line.purposes for p in Purpose] for line in lines]
    known = [[line.judges_name or p not in ABOUT_NAMES for p in Purpose] for line in lines]
    return torch.tensor(right).float(), torch.tensor(known).float()


def _purpose_loss(logits: Tensor, lines: Sequence[LabelledLine], emphasis: Tensor) -> Tensor:
    """The logits are shifted by as much as the emphasis would bias them, so they stay chances."""
    right, known, emphasis = (each.to(logits.device) for each in (*labels_of(lines), emphasis))
    losses = binary_cross_entropy_with_logits(
        logits.float() + emphasis.log(), right, known, reduction="sum", pos_weight=emphasis
    )
    return losses / len(lines)


def _varied(line: LabelledLine, rng: random.Random) -> LabelledLine:
    """People leave out question marks, and put a name at either end of what they say."""
    text, purposes = line.text, line.purposes
    if rng.random() < _MARKS_DROPPED and len(text.split()) > 3:
        text = text.rstrip("?!.？！。 ") or text
    if rng.random() < _NAME_MOVED:
        bare = text.removeprefix(FOCUS_MARK).removesuffix(FOCUS_MARK).strip(" ,")
        if Purpose.CALLS in purposes and bare and FOCUS_MARK not in bare:
            return line._replace(text=bare, judges_name=False)
        if FOCUS_MARK not in text and purposes & _SAID_TO_SOMEBODY:
            stem = text.rstrip("?!.？！。")
            text = rng.choice([f"{FOCUS_MARK} {text}", f"{stem} {FOCUS_MARK}{text[len(stem) :]}"])
            return LabelledLine(text, purposes | {Purpose.CALLS}, line.language, True)
    return line._replace(text=text)
