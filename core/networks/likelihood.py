"""How surprised a causal language model is by replies."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, pad

from core.networks.pretrained import CausalModel

_PADDING, _PROMPT = -1, 0
_NO_TARGET = -100


def surprises(
    model: CausalModel, prompts: Sequence[Tensor], replies: Sequence[Sequence[Sequence[int]]]
) -> Tensor:
    """-log p of each reply after its prompt: [prompts, replies to each].

    A prompt is given as input embeddings, [length, size]. It is read once: its replies follow
    it in one row, and a mask hides them from each other.
    """
    device, embed = prompts[0].device, model.get_input_embeddings()
    rows, owners, positions, targets = [], [], [], []
    for prompt, candidates in zip(prompts, replies, strict=True):
        shared = len(prompt) - 1  # The last token predicts each reply's first, so each has a copy.
        parts, owner, position = [prompt[:-1]], [_PROMPT] * shared, list(range(shared))
        for number, reply in enumerate(candidates, 1):
            parts += [prompt[-1:], embed(torch.tensor(reply, device=device))[:-1]]
            owner += [number] * len(reply)
            position += range(shared, shared + len(reply))
        rows.append(torch.cat(parts))
        owners.append(owner)
        positions.append(position)
        targets.append([token for reply in candidates for token in reply])

    owner_of, wanted = (
        left_padded(owners, _PADDING, device),
        left_padded(targets, _NO_TARGET, device),
    )
    width, kept = owner_of.shape[1], wanted.shape[1]
    inputs = torch.stack([pad(row, (0, 0, width - len(row), 0)) for row in rows])
    seen = (owner_of[:, None] == _PROMPT) | (owner_of[:, None] == owner_of[:, :, None])
    mask = ~seen.tril()[:, None] * torch.tensor(torch.finfo(inputs.dtype).min, dtype=inputs.dtype)
    logits = model(
        inputs_embeds=inputs,
        attention_mask=mask,
        position_ids=left_padded(positions, 0, device),
        logits_to_keep=torch.arange(width - kept, width, device=device),
        use_cache=False,
    ).logits[:, -kept:]
    each = cross_entropy(logits.flatten(0, 1).float(), wanted.flatten(), reduction="none")
    totals = torch.zeros(len(rows), len(replies[0]) + 1, device=device)
    return totals.scatter_add(1, owner_of[:, -kept:].clamp(min=0), each.view_as(wanted))[:, 1:]


def left_padded(rows: Sequence[Sequence[int]], filler: int, device: torch.device) -> Tensor:
    width = max(map(len, rows))
    return torch.tensor([[*[filler] * (width - len(row)), *row] for row in rows], device=device)
