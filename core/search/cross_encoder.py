"""Cross-encoders, which read a question and a passage together."""

from collections.abc import Sequence
from typing import Any

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from core.errors import ChimeinError
from core.networks.hub import DownloadError, model_folder
from core.networks.pretrained import quieten_transformers

_MOST_TOKENS = 224


class CrossEncoder:
    def __init__(self, name: str, setting: str) -> None:
        cure = f"set {setting} in [sources] to a folder that holds a copy of the model."
        try:
            folder = model_folder(name)
        except DownloadError as error:
            raise ChimeinError(f"{error} Or {cure}") from error
        quieten_transformers()
        try:
            self._tokenizer: Any = AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            self._model: Any = AutoModelForSequenceClassification.from_pretrained(
                folder, use_safetensors=True, trust_remote_code=False
            )
        except Exception as error:
            raise ChimeinError(f"Cannot read the {setting} in {folder}; {cure}") from error

    @torch.inference_mode()
    def scores(self, question: str, texts: Sequence[str]) -> list[float]:
        """Log odds that each text answers the question. One at a time, which needs no padding."""
        pairs = (
            self._tokenizer(
                _clean(question),
                _clean(text),
                truncation=True,
                max_length=_MOST_TOKENS,
                return_tensors="pt",
            )
            for text in texts
        )
        return [float(self._model(**pair).logits[0, 0]) for pair in pairs]


def _clean(text: str) -> str:
    """A lone surrogate would stop the tokenizer, and a typed "[SEP]" would end the question."""
    return text.encode(errors="replace").decode().lower()
