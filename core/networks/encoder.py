"""ICRED's utterance encoder (section 3.1)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

_ROWS_PER_GROUP = 128


class UtteranceEncoder(nn.Module):
    """A bidirectional GRU.

    The directions are two GRUs over groups of similar length, not one over a packed
    sequence, whose backward pass on a CPU takes time quadratic in the length.
    """

    def __init__(self, word_size: int, utterance_size: int) -> None:
        super().__init__()
        self.ahead = nn.GRU(word_size, utterance_size // 2, batch_first=True)
        self.behind = nn.GRU(word_size, utterance_size // 2, batch_first=True)

    def forward(self, words: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        """Return each word in its context, and each utterance as a whole.

        words: [rows, length, word_size], padded on the right. lengths: [rows], each 1 or more.
        Results: [rows, length, utterance_size] and [rows, utterance_size]. The second joins
        the states that the two directions have after reading the whole utterance.
        """
        order = lengths.argsort(stable=True)
        in_context, wholes = [], []
        for rows in order.split(_ROWS_PER_GROUP):  # type: ignore[no-untyped-call]
            last = lengths[rows] - 1
            width = int(last[-1]) + 1
            row = torch.arange(len(rows), device=words.device)
            mirror = (last[:, None] - torch.arange(width, device=words.device)).clamp(min=0)
            group = words[:, :width].index_select(0, rows)
            ahead, _ = self.ahead(group)
            behind, _ = self.behind(_reorder(group, mirror))
            states = torch.cat([ahead, _reorder(behind, mirror)], dim=-1)
            in_context.append(pad(states, (0, 0, 0, words.shape[1] - width)))
            wholes.append(torch.cat([ahead[row, last], behind[row, last]], dim=-1))
        restore = order.argsort()
        return (
            torch.cat(in_context).index_select(0, restore),
            torch.cat(wholes).index_select(0, restore),
        )


def _reorder(sequences: Tensor, positions: Tensor) -> Tensor:
    return sequences.gather(1, positions[..., None].expand_as(sequences))
