"""Reading a language model's choice of label from its state, with weights fitted to examples.

The model understands a message far better than its next word shows. The weights hold for one model
and one prompt. With any other, the labels' own likelihoods are used.
"""

import zlib
from functools import cache
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor

from core.networks.continuing import cache_name
from core.networks.pretrained import CausalModel
from core.prompts.steps import Step

STORED = Path(__file__).parents[1] / "weights" / "fitted-labels.safetensors"


def model_key(model: CausalModel) -> str:
    """Its last weights are never quantised, so this is the same on any device."""
    *_, last = model.get_decoder().parameters()
    return str(zlib.crc32(last.detach().bfloat16().float().cpu().numpy().tobytes()))


def prompt_key(step: Step) -> str:
    return str(zlib.crc32(repr((step.chat(""), step.start, list(step.choices))).encode()))


def weights_for(model: CausalModel, step: Step) -> Tensor | None:
    """A row for each choice, whose last number is its bias."""
    return _stored().get(f"{model_key(model)} {prompt_key(step)}")


@torch.inference_mode()
def fitted_chances(model: CausalModel, weights: Tensor, ids: Tensor, cache: Any) -> list[float]:
    read = model.get_decoder()(ids[None], **{cache_name(model): cache})
    logits = weights[:, :-1] @ read.last_hidden_state[0, -1].float().cpu() + weights[:, -1]
    chances: list[float] = logits.softmax(0).tolist()
    return chances


@cache
def _stored() -> dict[str, Tensor]:
    return load_file(STORED)
