"""A reading model, which tells a line that answers a question from one that is on its subject."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import torch
from transformers import AutoModelForQuestionAnswering, AutoTokenizer

from core.errors import ChimeinError
from core.networks.hub import DownloadError, model_folder
from core.networks.pretrained import quieten_transformers

_MOST_TOKENS = 384
_CURE = 'set checker in [history] to a folder that holds a copy of the model, or to "".'


class Checker:
    """Any model that marks an answer within a text, and its first token if there is none."""

    def __init__(self, name: str) -> None:
        try:
            folder = model_folder(name)
        except DownloadError as error:
            raise ChimeinError(f"{error} Or {_CURE}") from error
        quieten_transformers()
        try:
            self._tokenizer: Any = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            self._model: Any = AutoModelForQuestionAnswering.from_pretrained(
                folder, use_safetensors=True, trust_remote_code=False
            )
        except Exception as error:
            raise ChimeinError(f"Cannot read the checker in {folder}; {_CURE}") from error

    @torch.inference_mode()
    def margins(self, question: str, lines: Sequence[str]) -> list[float]:
        """For each line, the log odds that the answer is in it rather than nowhere."""
        pair = self._tokenizer(
            *(text.encode(errors="replace").decode() for text in (question, "\n".join(lines))),
            truncation=True,
            max_length=_MOST_TOKENS,
            split_special_tokens=True,
            return_offsets_mapping=True,
            return_tensors="pt",
        )
        line_ends = torch.tensor(list(accumulate(len(line) + 1 for line in lines)))
        places = pair.pop("offset_mapping")[0, :, 0].contiguous()
        owners = torch.bucketize(places, line_ends, right=True)
        owners[[part != 1 for part in pair.sequence_ids()]] = -1
        marked = self._model(**pair)
        starts, ends = marked.start_logits[0], marked.end_logits[0]

        def best_span(own: torch.Tensor) -> float:
            best_start_so_far = starts.where(own, -torch.inf).cummax(0).values
            return float((best_start_so_far + ends.where(own, -torch.inf)).max())

        nowhere = float(starts[0] + ends[0])
        return [best_span(owners == n) - nowhere for n in range(len(lines))]
