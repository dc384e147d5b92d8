"""ICRED with a pretrained decoder as a generator: draft several replies, and keep the best."""

from collections.abc import Sequence

import torch

from core.generators.base import Abilities, Written
from core.generators.drafting import Candidate, best_draft, window_for
from core.generators.options import IcredLmOptions
from core.networks.continuing import Limits, StoppedError, continue_prompts, stopping_when
from core.networks.device import batch_size_on, inference_dtype, pick_device
from core.networks.icred_lm import LONGEST_LINE
from core.networks.icred_lm_files import SHIPPED, load_icred_lm
from core.prompts.request import Request


class IcredLmGenerator:
    def __init__(
        self, options: IcredLmOptions, device: str = "auto", dtype: torch.dtype | None = None
    ) -> None:
        self._options = options
        where = pick_device(device)
        self.abilities = Abilities(leaves_host=False, batch_size=batch_size_on(where))
        self.model = load_icred_lm(options.weights or SHIPPED, options.base)
        self.model.place(where, dtype or inference_dtype(where))
        ends = [self.model.line_end, self.model.tokenizer.eos_token_id]
        self._limits = Limits(LONGEST_LINE, [end for end in ends if end is not None])

    @torch.inference_mode()
    def generate(self, requests: Sequence[Request]) -> list[Written]:
        try:
            with stopping_when(self.model, lambda: all(r.progress.is_stopped for r in requests)):
                return self._generate(requests)
        except StoppedError:
            return [Written("", finished=False)] * len(requests)

    def _generate(self, requests: Sequence[Request]) -> list[Written]:
        model, count = self.model, self._options.drafts
        cues = [
            model.cue(window_for(r, model.vocabulary), r.speaker, r.addressee) for r in requests
        ]
        prompts = [prompt for prompt in model.prompts(cues) for _ in range(count)]
        seeds = [request.seed * count + number for request in requests for number in range(count)]
        temperatures = [self._options.temperature] * len(seeds)
        drafts = continue_prompts(model.decoder, prompts, seeds, temperatures, self._limits)
        rows = [drafts[start : start + count] for start in range(0, len(drafts), count)]
        replies = [[[*draft.tokens, model.line_end] for draft in row] for row in rows]
        blanks = [model.cue((), r.speaker, r.addressee) for r in requests]
        scores = torch.stack([model(cues, replies), model(blanks, replies)], dim=-1).tolist()
        return [
            best_draft(
                (
                    Candidate(model.tokenizer.decode(d.tokens), len(d.tokens), d.finished, *pair)
                    for d, pair in zip(row, pairs, strict=True)
                ),
                request,
            )
            for request, row, pairs in zip(requests, rows, scores, strict=True)
        ]
