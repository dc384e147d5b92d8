"""Sentence vectors kept on disk, since encoding takes longer than an epoch does."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core.files import replacing
from core.listening.encoder import REVISION, SentenceEncoder


class VectorCache:
    def __init__(self, encoder: SentenceEncoder, folder: Path) -> None:
        self._encoder = encoder
        self._folder = folder

    def encode(self, texts: Sequence[str]) -> NDArray[np.float16]:
        key = hashlib.sha256(json.dumps([REVISION, *texts]).encode()).hexdigest()
        path = self._folder / f"{key[:24]}.npy"
        if not path.exists():
            with replacing(path) as scratch, scratch.open("wb") as file:
                np.save(file, self._encoder.encode(texts).astype(np.float16))
        vectors: NDArray[np.float16] = np.load(path)
        return vectors
