"""The sentence encoder that search uses: all-MiniLM-L6-v2, in int8, on ONNX Runtime.

Texts go through one at a time, several threads abreast. With int8 that is as fast as batching,
and it keeps a vector from depending on its neighbours, whose values would set its rounding.
"""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnxruntime
import psutil
from numpy.typing import NDArray
from tokenizers import Tokenizer

from core.listening.reading import VECTOR_SIZE
from core.model_files import ModelFiles

FILES = ModelFiles(
    "sentence encoder",
    "Xenova/all-MiniLM-L6-v2",
    # Stored vectors, and the first release's listener, fit the vectors of this very revision.
    "751bff37182d3f1213fa05d7196b954e230abad9",
    ("onnx/model_quantized.onnx", "tokenizer.json"),
    23,
    "set encoder in [listener] to a folder that holds a copy",
)
_MOST_TOKENS = 32
_RARE = 8000
_FIRST_WORD_ID = 1996
"""In BERT's vocabulary, whole words start here and come in order of frequency."""


def _give_way() -> None:
    """Indexing documents gives up its core to whatever is answering members."""
    if sys.platform == "linux":  # Only there does each thread have a priority of its own.
        with suppress(OSError):
            os.nice(10)


_CORES = psutil.cpu_count(logical=False) or 1
_THREADS = ThreadPoolExecutor(_CORES, "Encoder", _give_way)


class Encoded(NamedTuple):
    vector: NDArray[np.float32]
    """Of the whole text. All vectors here have the length 1."""
    pieces: NDArray[np.float32]
    """One for each word, or part of a word, as it is meant in this text."""
    rarities: NDArray[np.float32]
    """Of each piece, from 0 to 1."""


def encoded_each(texts: Sequence[str], read: Callable[[str], Encoded]) -> list[Encoded]:
    distinct = list(dict.fromkeys(texts))
    each = _THREADS.map if min(len(distinct), _CORES) > 1 else map
    found = dict(zip(distinct, each(read, distinct), strict=True))
    return [found[text] for text in texts]


def unit(vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    scaled: NDArray[np.float32] = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return scaled


def rarity_of(ranks: NDArray[np.int64]) -> NDArray[np.float32]:
    """From a piece's place in a vocabulary that is in order of frequency."""
    return np.array((np.log1p(ranks.clip(1, _RARE)) / np.log1p(_RARE)) ** 2, np.float32)


class SentenceEncoder:
    def __init__(self, folder: Path | None = None, most_tokens: int = _MOST_TOKENS) -> None:
        """`folder` holds a copy of FILES. Without it they come from the Hugging Face hub."""
        model, vocabulary = FILES.paths(folder)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        onnxruntime.disable_telemetry_events()
        try:
            self._tokenizer = Tokenizer.from_file(str(vocabulary))
            self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        except Exception as error:  # Neither library raises anything narrower.
            raise FILES.unreadable_in(vocabulary.parent) from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(most_tokens)
        self._ids: dict[str, int] = self._tokenizer.get_vocab()

    def rank(self, word: str) -> int | None:
        """The word's place among English words by frequency, if it is common enough to have one."""
        place = self._ids.get(word)
        return None if place is None else max(place - _FIRST_WORD_ID, 0)

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Unit vectors, [texts, VECTOR_SIZE]."""
        vectors = [each.vector for each in self.read(texts)]
        return np.array(vectors, np.float32).reshape(-1, VECTOR_SIZE)

    def read(self, texts: Sequence[str]) -> list[Encoded]:
        return encoded_each(texts, self._read_one)

    def _read_one(self, text: str) -> Encoded:
        ids = np.array(
            [self._tokenizer.encode(text.encode(errors="replace").decode()).ids], np.int64
        )
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        states = self._session.run(None, inputs)[0][0]
        rarities = rarity_of(ids[0, 1:-1] - _FIRST_WORD_ID)
        return Encoded(unit(states.sum(axis=0)), unit(states[1:-1]), rarities)
