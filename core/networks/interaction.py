"""ICRED's speaker-interaction layer (section 3.2, equations 1 to 3)."""

from collections.abc import Sequence
from enum import IntEnum

from torch import Tensor, nn


class Role(IntEnum):
    SPEAKER = 0
    ADDRESSEE = 1
    OBSERVER = 2
    PADDING = 3
    """No such turn or person in this row of the batch. The vector is left as it is."""


def roles_in(speaker: str, addressees: Sequence[str], people: Sequence[str]) -> list[int]:
    """The role that each of `people` has in one turn."""
    return [
        Role.SPEAKER if p == speaker else Role.ADDRESSEE if p in addressees else Role.OBSERVER
        for p in people
    ]


class SpeakerInteraction(nn.Module):
    """Keeps a vector for each interlocutor, and updates it each turn by that person's role.

    A person's vector depends on the utterances and on their own roles, never on another
    person's vector. So a caller may pass only the people whose vectors it needs.
    """

    def __init__(self, utterance_size: int, interlocutor_size: int) -> None:
        super().__init__()
        self.size = interlocutor_size
        self.speaker = nn.GRUCell(utterance_size, interlocutor_size)
        self.addressee = nn.GRUCell(utterance_size, interlocutor_size)
        self.observer = nn.GRUCell(utterance_size, interlocutor_size)

    def forward(self, utterances: Tensor, roles: Tensor) -> Tensor:
        """Return the final matrix A: [batch, people, interlocutor_size].

        utterances: [batch, turns, utterance_size]. roles: [batch, turns, people].
        """
        batch, turns, people = roles.shape
        matrix = self.speaker.weight_hh.new_zeros(batch * people, self.size)
        for turn in range(turns):
            heard, role = utterances[:, turn], roles[:, turn].reshape(-1)
            for kind, cell in enumerate((self.speaker, self.addressee, self.observer)):
                rows = (role == kind).nonzero().squeeze(1)
                if len(rows):
                    updated = cell(heard[rows // people], matrix[rows])
                    matrix = matrix.index_copy(0, rows, updated.to(matrix.dtype))
        return matrix.view(batch, people, self.size)
