"""A local chat model, given the addressee's own conversation."""

import math
import re
import timeit
from collections.abc import Callable, Hashable, Sequence
from contextlib import AbstractContextManager
from itertools import takewhile
from typing import Any

import torch
from jinja2 import TemplateError

from core.conversation.events import Space
from core.errors import ChimeinError
from core.generators.base import Abilities, Written
from core.generators.fitted_labels import fitted_chances, weights_for
from core.generators.options import InstructOptions
from core.networks.continuing import (
    Limits,
    StoppedError,
    chances_of,
    continue_prompts,
    likeliest_continuation,
    stopping_when,
)
from core.networks.device import CORES, batch_size_on, inference_dtype, pick_device, torch_threads
from core.networks.prefixes import Prefixes
from core.networks.pretrained import load_causal, plain_tokens
from core.networks.quantising import is_worth_quantising, quantise, return_freed_memory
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
from core.prompts.steps import Step
from core.text.reasoning import is_part_of_a_mark, open_mark_at_end, without_reasoning
from core.text.sentences import ends_sentence

_PROMPT_TOKENS_ON_CPU, _PROMPT_TOKENS_ON_GPU = 320, 4000
_REPLY_TOKENS_ON_CPU, _REPLY_TOKENS_ON_GPU = 512, 1500
_TOKENS_KEPT = 4500
_NO_DATE = "{% macro strftime_now(form) %}see below{% endmacro %}"
"""Some templates state the host's date, which need not be the server's, or a replay's."""
_ENOUGH_PROSE_ON_CPU = 80
"""Small models ramble, and each token takes time. Past this, prose stops at its sentence's end."""
_ENOUGH_SHARE = 0.25
"""The same, as a share of `reply_tokens`, where the operator has set that."""
_IS_MORE_THAN_PROSE = re.compile(r"```|^\s*(?:\d+[.)]|[-*]) |:\s*$", re.MULTILINE)
_ABLE_TYPES, _LARGE_FROM = ("smollm3",), 7e9
"""The kinds of model that have been measured to follow a room, and the size of a large one."""
_TOKENS_TIMED, _SPEED_STEP = 96, 1.5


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
        seems_large = not on_cpu and self.model.num_parameters() >= _LARGE_FROM
        is_large = seems_large if options.large_model is None else options.large_model
        is_known = self.model.config.model_type in _ABLE_TYPES
        is_able = is_known if options.reads_the_room is None else options.reads_the_room
        if in_eight_bits:
            quantise(self.model, options.threads)
        self.model.to(self.device)
        self.prompter: Prompter = chat_for
        self._budget = options.prompt_tokens or (
            _PROMPT_TOKENS_ON_CPU if on_cpu else _PROMPT_TOKENS_ON_GPU
        )
        self.abilities = Abilities(
            leaves_host=False,
            follows_prompts=True,
            is_large_model=is_large,
            reads_the_room=is_able and not is_large,
            tokens_a_second=options.tokens_a_second or (self._speed() if is_able else 0.0),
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
        self._prefixes = Prefixes(self.model, _TOKENS_KEPT)
        most = options.reply_tokens or (_REPLY_TOKENS_ON_CPU if on_cpu else _REPLY_TOKENS_ON_GPU)
        by_device = _ENOUGH_PROSE_ON_CPU if on_cpu else most
        self._enough_prose = _ENOUGH_SHARE * most if options.reply_tokens else by_device
        self.limits = Limits(most, self._end_tokens(), self._is_enough)

    @torch.inference_mode()
    def generate(self, requests: Sequence[Request]) -> list[Written]:
        with self.own_threads():
            try:
                with stopping_when(
                    self.model, lambda: all(r.progress.is_stopped for r in requests)
                ):
                    return self._generate(requests)
            except StoppedError:
                return [Written("", finished=False)] * len(requests)
            finally:
                return_freed_memory()

    def own_threads(self) -> AbstractContextManager[None]:
        """torch's threads spin between steps, which would halve the eight-bit kernel's speed."""
        return torch_threads(1 if self._in_eight_bits else self._options.threads or CORES)

    def _speed(self) -> float:
        """Tokens read in a second. It is rounded, so that one host's prompts keep their size."""
        ids = torch.arange(_TOKENS_TIMED, device=self.device)

        def read() -> list[float]:
            return chances_of(self.model, ids, [[0]])

        with self.own_threads():
            speed = _TOKENS_TIMED / min(timeit.repeat(read, number=1, repeat=2))
        return float(round(_SPEED_STEP ** round(math.log(speed, _SPEED_STEP))))

    def _generate(self, requests: Sequence[Request]) -> list[Written]:
        replies = [request for request in requests if not request.step]
        written = iter(self._replies(replies) if replies else ())
        return [self._carry_out(r.step) if r.step else next(written) for r in requests]

    def _carry_out(self, step: Step) -> Written:
        def prefix(said: str) -> list[int]:
            return self._shared_start(step.chat(f"{said}a"), step.chat(f"{said}("))

        prefixes: list[tuple[Hashable, list[int]]] = [(step.instructions, prefix(""))]
        if step.recent:
            prefixes.append((step.room, prefix(step.recent)))
        if not step.text:
            self._prefixes.state_after(prefixes)
            return Written("")
        prompt = self.tokens_of(step.chat(step.recent + step.text), step.start)
        prefixes = [(key, start) for key, start in prefixes if start == prompt[: len(start)]]
        state, ids = self._prefixes.state_after(prefixes), torch.tensor(prompt, device=self.device)
        if step.choices:
            choices = [plain_tokens(self.tokenizer, choice) for choice in step.choices]
            unread = ids[len(prefixes[-1][1]) if prefixes else 0 :]
            if (weights := weights_for(self.model, step)) is not None:
                return Written("", chances=fitted_chances(self.model, weights, unread, state))
            return Written("", chances=chances_of(self.model, unread, choices, state))
        limits = Limits(step.most_tokens, self.limits.end_tokens)
        written = likeliest_continuation(self.model, ids, limits, state)
        return Written(step.start + self._text(written.tokens), written.finished)

    def forget(self, is_meant: Callable[[Space], bool]) -> None:
        """Drop what it has read of those rooms. Any thread may call this."""
        self._prefixes.forget(lambda key: isinstance(key, Space) and is_meant(key))

    def _replies(self, requests: Sequence[Request]) -> list[Written]:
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

    def tokens_of(self, chat: Chat, reply_start: str = "") -> list[int]:
        system, first, *rest = ({**turn, "content": self._defuse(turn["content"])} for turn in chat)
        try:
            text = self._rendered([system, first, *rest])
        except TemplateError:  # Some templates have no system role.
            joined = {**first, "content": f"{system['content']}\n\n{first['content']}"}
            text = self._rendered([joined, *rest])
        text += self._defuse(reply_start)
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def _rendered(self, chat: Chat) -> str:
        return str(
            self.tokenizer.apply_chat_template(
                chat,
                add_generation_prompt=True,
                tokenize=False,
                enable_thinking=False,
                chat_template=_NO_DATE + self.tokenizer.get_chat_template(),
            )
        )

    def _opening(self, chat: Chat, prompt: Sequence[int]) -> Any:
        """The model's state after the instructions and the persona. It holds no member's text."""
        opening = self._shared_start(*([chat[0], {"role": "user", "content": c}] for c in "a("))
        opening = common_start(opening, prompt[:-1])
        return self._prefixes.state_after([(chat[0]["content"], opening)])

    def _shared_start(self, one: Chat, other: Chat) -> list[int]:
        return common_start(self.tokens_of(one), self.tokens_of(other))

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


def common_start(one: Sequence[int], other: Sequence[int]) -> list[int]:
    return [a for a, _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))]
