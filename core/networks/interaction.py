"""ICRED's speaker-interaction layer (section 3.2, equations 1 to 3)."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear

from core.networks.roles import Role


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
        # All three GRUs are run and one result is kept: a few large steps beat many small ones.
        cells, (batch, turn_count, people) = (
            (self.speaker, self.addressee, self.observer),
            roles.shape,
        )
        w_input, b_input, w_state, b_state = (
            torch.cat([getattr(cell, name) for cell in cells])
            for name in ("weight_ih", "bias_ih", "weight_hh", "bias_hh")
        )
        kinds = roles.clamp(max=Role.OBSERVER)[..., None].expand(-1, -1, -1, 3 * self.size)
        inputs = (
            linear(utterances, w_input, b_input).view(batch, turn_count, 3, -1).gather(2, kinds)
        )
        matrix = w_state.new_zeros(batch, people, self.size)
        turns = (
            part.unbind(1)
            for part in (inputs, kinds[..., None, :], roles[..., None] == Role.PADDING)
        )
        for heard, kind, is_absent in zip(*turns, strict=True):
            held = linear(matrix, w_state, b_state).view(batch, people, 3, -1).gather(2, kind)
            matrix = matrix.where(is_absent, gru_step(heard, held[:, :, 0], matrix))
        return matrix


def gru_step(from_input: Tensor, from_state: Tensor, state: Tensor) -> Tensor:
    """A GRU's next state, given the two products that hold its gates, in torch's order."""
    gates = 2 * state.shape[-1]
    reset, keep = (from_input[..., :gates] + from_state[..., :gates]).sigmoid().chunk(2, dim=-1)
    new = from_input[..., gates:].addcmul(reset, from_state[..., gates:]).tanh()
    return torch.lerp(new.to(state.dtype), state, keep.to(state.dtype))
