"""Having a causal language model continue a batch of prompts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import dataclass
from inspect import signature
from itertools import takewhile
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad
from transformers.cache_utils import DynamicLayer

from core.networks.likelihood import left_padded
from core.networks.pretrained import CausalModel
from core.networks.sampling import draw, lots_for

_TOP_P = 0.9
_COLDEST = 1e-4
_READ_AT_ONCE, _GUESSED_AT_ONCE = 256, 3
_WORTH_TELLING_APART = 0.01


@dataclass(frozen=True)
class Limits:
    most_tokens: int
    end_tokens: Sequence[int]
    is_enough: Callable[[list[int]], bool] = lambda tokens: False
    """Whether a continuation may stop before its last token, though the model would go on."""


@dataclass(frozen=True)
class Continuation:
    tokens: list[int]
    finished: bool
    """It did not run into the length limit."""


class StoppedError(Exception):
    """Nobody is waiting for the result any more."""


@contextmanager
def stopping_when(model: Any, is_stopped: Callable[[], bool]) -> Iterator[None]:
    """Raises `StoppedError` before the model's next layer, so even a long prompt is cut short."""

    def check(layer: torch.nn.Module, inputs: object) -> None:
        if is_stopped():
            raise StoppedError

    stacks = (part for part in model.modules() if isinstance(part, torch.nn.ModuleList))
    with ExitStack() as hooks:
        for layer in (layer for stack in stacks for layer in stack):
            hooks.enter_context(layer.register_forward_pre_hook(check))
        yield


@torch.inference_mode()
def continue_prompts(
    model: CausalModel,
    prompts: Sequence[Tensor],
    seeds: Sequence[int],
    temperatures: Sequence[float],
    limits: Limits,
    cache: Any = None,
    after_token: Callable[[int, list[int]], bool] | None = None,
) -> list[Continuation]:
    """A prompt is token ids, [length], or input embeddings, [length, size].

    `cache` holds the start of a single prompt, and is used up. `after_token` is given each row's
    tokens so far, and takes the place of `limits.is_enough`.
    """
    device, width = prompts[0].device, max(map(len, prompts))
    are_ids = prompts[0].dim() == 1
    rows = [pad(p, (width - len(p), 0) if are_ids else (0, 0, width - len(p), 0)) for p in prompts]
    start = width if are_ids else 0
    lots = lots_for(seeds, 1, limits.most_tokens).to(device)
    heat = torch.tensor(temperatures, device=device).clamp(min=_COLDEST)[:, None]
    finished: dict[int, list[int]] = {}

    def choose(so_far: Tensor, scores: Tensor) -> Tensor:
        chosen = draw(scores, lots[:, so_far.shape[1] - start, None], heat, _TOP_P)
        return torch.full_like(scores, -torch.inf).scatter(1, chosen, 0.0)

    def have_ended(so_far: Tensor, scores: Tensor, **unused: Any) -> Tensor:
        for row, tokens in enumerate(so_far[:, start:].tolist()):
            if row not in finished and (
                tokens[-1] in limits.end_tokens
                or (after_token(row, tokens) if after_token else limits.is_enough(tokens))
            ):
                finished[row] = tokens[:-1]
        return torch.tensor([row in finished for row in range(len(rows))], device=device)

    written = model.generate(
        **{"input_ids" if are_ids else "inputs_embeds": torch.stack(rows)},
        attention_mask=left_padded([[1] * len(prompt) for prompt in prompts], 0, device),
        **({} if cache is None else {cache_name(model): cache}),
        max_new_tokens=limits.most_tokens,
        do_sample=False,
        num_beams=1,
        use_cache=True,
        eos_token_id=list(limits.end_tokens),
        pad_token_id=limits.end_tokens[0],
        logits_processor=[choose],
        stopping_criteria=[have_ended],
    )
    return [
        Continuation(finished.get(row, tokens), row in finished)
        for row, tokens in enumerate(written[:, start:].tolist())
    ]


@torch.inference_mode()
def cache_after(model: CausalModel, ids: Tensor, cache: Any = None) -> Any:
    """`cache` holds what came before, and is used up. Reading in pieces saves memory."""
    for piece in torch.split(ids, _READ_AT_ONCE):
        _, cache = _read(model, piece, cache)
    return cache


@torch.inference_mode()
def chances_of(
    model: CausalModel, ids: Tensor, choices: Sequence[Sequence[int]], cache: Any = None
) -> list[float]:
    """That the text goes on with each of them, given that it goes on with one.

    A choice is read only as far as it takes to tell it from the others.
    """
    *before, last = torch.split(ids, _READ_AT_ONCE)
    cache = cache_after(model, torch.cat(before), cache) if before else cache
    logits, cache = _read(model, last, cache)
    groups: defaultdict[int, list[int]] = defaultdict(list)
    for place, choice in enumerate(choices):
        groups[choice[0]].append(place)
    chances, shares = [0.0] * len(choices), logits[list(groups)].float().softmax(0).tolist()
    for (token, places), share in zip(groups.items(), shares, strict=True):
        within = [1 / len(places)] * len(places)
        if len(places) > 1 and share >= _WORTH_TELLING_APART:
            rests = [choices[place][1:] for place in places]
            within = chances_of(model, ids.new_tensor([token]), rests, deepcopy(cache))
        for place, part in zip(places, within, strict=True):
            chances[place] = share * part
    return chances


@torch.inference_mode()
def likeliest_continuation(
    model: CausalModel, ids: Tensor, limits: Limits, cache: Any = None
) -> Continuation:
    """Much of it repeats the prompt, so the next few tokens are guessed from there and checked.

    transformers' own prompt lookup would read the whole prompt again, on top of the cache.
    """
    known = ids.tolist()
    logits, cache = _read(model, ids[cache.get_seq_length() if cache else 0 :], cache)
    written = [int(logits.argmax())]
    while len(written) <= limits.most_tokens and set(written).isdisjoint(limits.end_tokens):
        guess = _guess_after(known + written) if _can_go_back(cache) else []
        output = model(ids.new_tensor([[written[-1], *guess]]), **{cache_name(model): cache})
        own = output.logits[0].argmax(-1).tolist()
        right = next((n for n, token in enumerate(guess) if token != own[n]), len(guess))
        written += own[: right + 1]
        if right < len(guess):
            cache.crop(right - len(guess))
    said = list(takewhile(lambda token: token not in limits.end_tokens, written))
    return Continuation(said[: limits.most_tokens], len(said) <= limits.most_tokens)


def _guess_after(tokens: Sequence[int]) -> list[int]:
    """What followed the last two tokens, when they last came together."""
    for place in reversed(range(2, len(tokens))):
        if tokens[place - 2 : place] == tokens[-2:]:
            return list(tokens[place : place + _GUESSED_AT_ONCE])
    return []


def _can_go_back(cache: Any) -> bool:
    """A sliding window or a recurrent state has dropped what it would need."""
    return all(type(layer) is DynamicLayer for layer in cache.layers)


def _read(model: CausalModel, ids: Tensor, cache: Any) -> tuple[Tensor, Any]:
    output = model(ids[None], use_cache=True, logits_to_keep=1, **{cache_name(model): cache})
    return output.logits[0, -1], output.get(cache_name(model))


def cache_name(model: CausalModel) -> str:
    """transformers renamed it within version 5."""
    return "cache" if "cache" in signature(model.forward).parameters else "past_key_values"
