"""Fitting the linear map from the multilingual encoder's vectors to the English one's.

Both read the same English texts. The map then serves for any language, since the multilingual
encoder puts a text and its translation close together.
"""

import random
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from core.errors import CorpusError
from core.search.encoders import Encoders

_LINES, _RUNS, _LINES_A_RUN, _SHORTEST, _RIDGE = 14_000, 2000, 5, 25, 0.1


def fit_bridge(lines: Sequence[str], encoders: Encoders, out: Path) -> None:
    lines = [line for line in lines if len(line) >= _SHORTEST]
    if len(lines) < _LINES or not (multilingual := encoders.multilingual()):
        raise CorpusError(f"It needs the multilingual encoder, and {_LINES:,} lines of English.")
    draw = random.Random(0)
    starts = draw.sample(range(len(lines)), _RUNS)
    texts = [*draw.sample(lines, _LINES), *(" ".join(lines[n : n + _LINES_A_RUN]) for n in starts)]
    batches = [texts[start : start + 100] for start in range(0, len(texts), 100)]
    given = np.array([each.vector for some in batches for each in multilingual.read(some)])
    wanted = np.concatenate([encoders.english.encode(some) for some in batches])
    centred = given - given.mean(axis=0)
    weight = np.linalg.solve(
        centred.T @ centred + _RIDGE * np.eye(given.shape[1]), centred.T @ wanted
    )
    bias = wanted.mean(axis=0) - given.mean(axis=0) @ weight
    save_file(
        {"weight": weight.astype(np.float16, order="C"), "bias": bias.astype(np.float16)}, out
    )
