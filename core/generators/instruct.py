"""A local chat model, given the addressee's own conversation."""

import re
from collections.abc import Sequence
from copy import deepcopy
from typing import Any

import torch
from cachetools import LRUCache
from jinja2 import TemplateError

from core.errors import ChimeinError
from core.generators.base import Abilities, Written
from core.generators.options import InstructOptions
from core.networks.continuing import (
    Limits,
    StoppedError,
    cache_after,
    continue_prompts,
    stopping_when,
)
from core.networks.device import CORES, batch_size_on, inference_dtype, pick_device, torch_threads
from core.networks.pretrained import load_causal, plain_tokens
from core.networks.quantising import is_worth_quantising, quantise
from core.policy.rules import Style
from core.prompts.chat import (
    Chat,
    Prompter,
    chat_for,
    is_read_in_part,
    temperature_for,
    turns_read_in,
)
from core.prompts.escaping import defuser
from core.prompts.request import Request
from core.text.reasoning import is_part_of_a_mark, open_mark_at_end, without_reasoning
from core.text.sentences import ends_sentence

_PROMPT_TOKENS_ON_CPU, _PROMPT_TOKENS_ON_GPU = 320, 4000
_REPLY_TOKENS_ON_CPU, _REPLY_TOKENS_ON_GPU = 512, 1500
_OPENINGS_KEPT = 4
_ENOUGH_PROSE_ON_CPU = 48
"""Small models ramble, and each token takes time. Past this, prose stops at its sentence's end."""
_ENOUGH_SHARE = 0.25
"""The same, as a share of `reply_tokens`, where the operator has set that."""
_IS_MORE_THAN_PROSE = re.compile(r"```|^\s*(?:\d+[.)]|[-*]) |:\s*$", re.MULTILINE)
_A = ("a", "an")
_NEVER_SAID = (
    "As an",
    "As a",  # Or it would go on with "bot", or with its own name.
    "as an AI",
    "language model",
    "text-based",
    *(f"{cannot} assist" for cannot in ("can't", "cannot", "able to", "unable to")),
    *(f"{start} {a}" for start in ("I'm", "I am", "I'm just", "but as", "sorry, as") for a in _A),
    "I'm sorry, but",
    "I'm sorry for",
    "I apologize",
)
"""With these words a small model sets out to refuse. Without them it mostly answers."""


class InstructGenerator:
    def __init__(
        self, options: InstructOptions, device: str = "auto", dtype: torch.dtype | None = None
    ) -> None:
        self._options = options
        self.device = pick_device(device)
        on_cpu = self.device.type == "cpu"
        may_quantise = on_cpu and options.quantise and dtype is None
        self._in_eight_bits = in_eight_bits = may_quantise and is_worth_quantising()
        precision = "auto" if in_eight_bits else dtype or inference_dtype(self.device)
        self.model, self.tokenizer = load_causal(options.model, precision)
        if not self.tokenizer.chat_template:
            raise ChimeinError(
                f"{options.model} has no chat template; choose an instruction-tuned model."
            )
        if in_eight_bits:
            quantise(self.model, options.threads)
        self.model.to(self.device)
        self.prompter: Prompter = chat_for
        self._budget = options.prompt_tokens or (
            _PROMPT_TOKENS_ON_CPU if on_cpu else _PROMPT_TOKENS_ON_GPU
        )
        seems_large = not on_cpu and options.model != InstructOptions.model
        self.abilities = Abilities(
            leaves_host=False,
            follows_prompts=True,
            is_large_model=seems_large if options.large_model is None else options.large_model,
            prompt_tokens=self._budget,
            streams=True,
            batch_size=batch_size_on(self.device),
        )
        self._defuse = defuser(self.tokenizer.get_added_vocab())
        special = {
            *self.tokenizer.all_special_ids,
            *(n for n, t in self.tokenizer.added_tokens_decoder.items() if t.special),
        }
        self._unspoken = {n for n in special if not is_part_of_a_mark(self.tokenizer.decode([n]))}
        self._openings: LRUCache[tuple[int, ...], Any] = LRUCache(_OPENINGS_KEPT)
        most = options.reply_tokens or (_REPLY_TOKENS_ON_CPU if on_cpu else _REPLY_TOKENS_ON_GPU)
        by_device = _ENOUGH_PROSE_ON_CPU if on_cpu else most
        self._enough_prose = _ENOUGH_SHARE * most if options.reply_tokens else by_device
        banned = [
            plain_tokens(self.tokenizer, gap + words) for words in _NEVER_SAID for gap in ("", " ")
        ]
        self.limits = Limits(most, self._end_tokens(), self._is_enough, banned)

    @torch.inference_mode()
    def generate(self, requests: Sequence[Request]) -> list[Written]:
        # torch's threads spin between their steps, which would halve the eight-bit kernel's speed.
        with torch_threads(1 if self._in_eight_bits else self._options.threads or CORES):
            try:
                with stopping_when(
                    self.model, lambda: all(r.progress.is_stopped for r in requests)
                ):
                    return self._generate(requests)
            except StoppedError:
                return [Written("", finished=False)] * len(requests)

    def _generate(self, requests: Sequence[Request]) -> list[Written]:
        chats = [self.chat(request) for request in requests]
        prompts = [self.tokens_of(chat) for chat in chats]
        # Some templates open a thought themselves, whatever they are told.
        opened = [open_mark_at_end(self.tokenizer.decode(prompt[-12:])) for prompt in prompts]

        def is_enough(row: int, tokens: list[int]) -> bool:
            request = requests[row]
            may_stop = request.style is not Style.DETAILED and not opened[row]
            if request.progress.is_stopped or (may_stop and self.limits.is_enough(tokens)):
                return True
            if request.progress.is_watched:
                request.progress.report(opened[row] + self._text(tokens))
            return False

        continuations = continue_prompts(
            self.model,
            [torch.tensor(prompt, device=self.device) for prompt in prompts],
            [request.seed for request in requests],
            [temperature_for(request, self._options.temperature) for request in requests],
            self.limits,
            # In a batch, padding would come between the opening and the rest.
            self._opening(chats[0], prompts[0]) if len(prompts) == 1 else None,
            is_enough,
        )
        return [
            Written(
                mark + self._text(c.tokens),
                c.finished,
                turns_read=turns_read_in(chat),
                read_in_part=is_read_in_part(chat),
            )
            for c, chat, mark in zip(continuations, chats, opened, strict=True)
        ]

    def chat(self, request: Request) -> Chat:
        return self.prompter(request, self._budget, self._count)

    def tokens_of(self, chat: Chat) -> list[int]:
        system, first, *rest = ({**turn, "content": self._defuse(turn["content"])} for turn in chat)
        try:
            text = self._rendered([system, first, *rest])
        except TemplateError:  # Some templates have no system role.
            joined = {**first, "content": f"{system['content']}\n\n{first['content']}"}
            text = self._rendered([joined, *rest])
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def _rendered(self, chat: Chat) -> str:
        return str(
            self.tokenizer.apply_chat_template(
                chat, add_generation_prompt=True, tokenize=False, enable_thinking=False
            )
        )

    def _opening(self, chat: Chat, prompt: Sequence[int]) -> Any:
        """The model's state after the instructions and the persona. It holds no member's text."""
        one, other = (self.tokens_of([chat[0], {"role": "user", "content": c}]) for c in "a(")
        length = 0
        while length < len(prompt) - 1 and prompt[length] == one[length] == other[length]:
            length += 1
        if not (opening := tuple(prompt[:length])):
            return None
        if (state := self._openings.get(opening)) is None:
            state = cache_after(self.model, torch.tensor(opening, device=self.device))
            self._openings[opening] = state
        return deepcopy(state)

    def _count(self, text: str) -> int:
        return len(plain_tokens(self.tokenizer, self._defuse(text)))

    def _text(self, tokens: Sequence[int]) -> str:
        """The marks of a thought stay, even if they are special tokens, for the guard to find."""
        return str(
            self.tokenizer.decode([token for token in tokens if token not in self._unspoken])
        )

    def _is_enough(self, tokens: list[int]) -> bool:
        if len(tokens) < self._enough_prose:
            return False
        # Only the next token tells a full stop from the dot in "setup.py".
        before, text = self._text(tokens[:-1]), self._text(tokens)
        if not text[len(before) :][:1].isspace() or not (said := without_reasoning(before)):
            return False
        # Code and lists are written to their end, and then prose may stop after the last of it.
        is_midway = _IS_MORE_THAN_PROSE.search(said.rpartition("```")[2])
        return not is_midway and ends_sentence(said)

    def _end_tokens(self) -> list[int]:
        ends = self.model.generation_config.eos_token_id
        listed = [self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
        return [token for token in dict.fromkeys(listed) if token is not None]
