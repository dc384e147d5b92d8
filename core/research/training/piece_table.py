"""The line encoder's vocabulary, and a fixed vector for each piece: the teacher's for it alone."""

import json
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from core.listening.names import FOCUS_MARK, NAME_MARK
from core.research.training.teacher import Teacher

SPECIAL = ("<pad>", "<unk>", "<s>", "</s>", FOCUS_MARK, NAME_MARK)
FOCUS_ID = SPECIAL.index(FOCUS_MARK)

_EMOJI = [*range(0x2600, 0x27C0), *range(0x1F300, 0x1F700), *range(0x1F900, 0x1FB00)]
_RARE_SCORE = -14.0


class PieceTable(NamedTuple):
    tokenizer: Tokenizer
    vectors: NDArray[np.float32]
    """[pieces, size], with a mean square of about 1."""
    projection: NDArray[np.float32]
    """[teacher's size, size]"""


def piece_table(teacher: Teacher, texts: Sequence[str], pieces: int, size: int) -> PieceTable:
    """It keeps the pieces that `texts` use, and then the commonest of the teacher's others."""
    vocabulary = json.loads(teacher.tokenizer.backend_tokenizer.to_str())["model"]["vocab"]
    scores: dict[str, float] = {}
    sources: dict[str, list[int]] = {}
    # The listener reads lower case, so "▁Kaffee" lends its vector to "▁kaffee".
    for number, (piece, score) in sorted(enumerate(vocabulary), key=lambda entry: -entry[1][1]):
        if score < 0 and (folded := piece.lower()) not in scores:
            scores[folded], sources[folded] = score, [number]
    encodings = _tokenizer(scores).encode_batch(list(texts))
    uses = Counter(piece for encoding in encodings for piece in encoding.tokens)
    kept = sorted(scores, key=lambda piece: (-min(uses[piece], 3), -scores[piece]))[:pieces]
    scores = {piece: scores[piece] for piece in sorted(kept)}
    # The teacher makes little of an emoji, and much of its name.
    names = {chr(code): name for code in _EMOJI if (name := unicodedata.name(chr(code), ""))}
    sources |= dict(zip(names, teacher.pieces_of([n.lower() for n in names.values()]), strict=True))
    scores |= dict.fromkeys(names, _RARE_SCORE)

    found = teacher.of_pieces([sources[piece] for piece in scores])
    found -= found.mean(axis=0)
    spreads, axes = (each[..., : -size - 1 : -1] for each in np.linalg.eigh(found.T @ found))
    projection = axes / np.sqrt(spreads)  # Whitened: small differences between pieces count too.
    vectors = found @ projection
    special = np.zeros((len(SPECIAL), vectors.shape[1]), np.float32)
    return PieceTable(
        _tokenizer(scores), np.concatenate([special, vectors / vectors.std()]), projection
    )


def _tokenizer(scores: dict[str, float]) -> Tokenizer:
    pieces = [*((piece, 0.0) for piece in SPECIAL), *scores.items()]
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=SPECIAL.index("<unk>")))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    ends = [(piece, SPECIAL.index(piece)) for piece in ("<s>", "</s>")]
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=ends)
    return tokenizer
