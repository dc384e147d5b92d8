"""The large multilingual encoder that the listener's small one learns from."""

import hashlib
import json
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from core.files import replacing

TEACHER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_AT_ONCE, _MOST_TOKENS = 2048, 48

Progress = Callable[[str, int], AbstractContextManager[Any]]
"""Given a title and a total, it opens a meter to `advance`."""


class Teacher:
    """It keeps its vectors in `folder`, since they take longer than the training does."""

    def __init__(
        self, folder: Path, device: torch.device, progress: Progress, name: str = TEACHER
    ) -> None:
        self._folder, self._device, self._progress, self._name = folder, device, progress, name

    @cached_property
    def tokenizer(self) -> Any:
        from transformers import AutoTokenizer

        return AutoTokenizer.from_pretrained(self._name)

    @cached_property
    def _model(self) -> Any:
        from transformers import AutoModel

        return AutoModel.from_pretrained(self._name).to(self._device).eval()

    def of_texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        return self.of_pieces(self.pieces_of(texts))

    def pieces_of(self, texts: Sequence[str]) -> list[list[int]]:
        found = self.tokenizer(list(texts), add_special_tokens=False)["input_ids"]
        return [ids[:_MOST_TOKENS] for ids in found]

    def of_pieces(self, rows: Sequence[Sequence[int]]) -> NDArray[np.float32]:
        """The mean of the last layer, for each run of piece ids."""
        keys = [
            hashlib.sha256(json.dumps([self._name, row]).encode()).hexdigest()[:16] for row in rows
        ]
        known: dict[str, NDArray[np.float16]] = {}
        for path in self._folder.glob("*.npz"):
            with np.load(path) as held:
                known.update(zip(held["keys"].tolist(), held["vectors"], strict=True))
        wanted = {key: row for key, row in zip(keys, rows, strict=True) if key not in known}
        new = sorted(wanted, key=lambda key: len(wanted[key]))
        with self._progress("Asking the teacher", len(new)) as meter:
            for some in (new[start : start + _AT_ONCE] for start in range(0, len(new), _AT_ONCE)):
                vectors = self._encode([wanted[key] for key in some])
                with (
                    replacing(self._folder / f"{some[0]}.npz") as scratch,
                    scratch.open("wb") as file,
                ):
                    np.savez(file, keys=some, vectors=vectors)
                known.update(zip(some, vectors, strict=True))
                meter.advance(len(some))
        return np.array([known[key] for key in keys], np.float32)

    @torch.inference_mode()
    def _encode(self, rows: Sequence[Sequence[int]]) -> NDArray[np.float16]:
        """Rows of one length go together, so that nothing is padded."""
        found = np.zeros((len(rows), self._model.config.hidden_size), np.float16)
        first, last = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        lengths = np.array([len(row) for row in rows])
        for length in np.unique(lengths):
            places = np.flatnonzero(lengths == length)
            for some in np.array_split(places, 1 + len(places) * (length + 2) // 1500):
                ids = torch.tensor(
                    [[first, *rows[place], last] for place in some], device=self._device
                )
                found[some] = self._model(ids).last_hidden_state.mean(dim=1).cpu().numpy()
        return found
