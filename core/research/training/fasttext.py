"""Initial word vectors from a file in fastText's text format."""

import codecs
import gzip
import io
import zlib
from collections.abc import Container, Iterator
from pathlib import Path

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

from core.errors import CorpusError
from core.text.vocabulary import Vocabulary

_CURE = "give fastText's text format (.vec or .vec.gz): a word and its numbers on each line"


def start_from_file(embedding: Tensor, vocabulary: Vocabulary, path: Path) -> None:
    """Give each piece that is a word of the file that word's vector. The rest keep theirs.

    Longer vectors are cut to their principal components, and shorter ones padded. Each takes the
    length of the vector that it replaces, which the network's other layers are scaled for.
    """
    pieces = vocabulary.whole_words()
    found = read_vectors(path, pieces)
    if not found:
        raise CorpusError(f"{path} has no word of the corpus; give vectors of its language.")
    vectors, size = torch.tensor(list(found.values())), embedding.shape[1]
    if vectors.shape[1] > size:
        centred = vectors - vectors.mean(dim=0)
        vectors = centred @ torch.linalg.svd(centred, full_matrices=False).Vh[:size].T
    rows = [pieces[word] for word in found]
    vectors = normalize(pad(vectors, (0, size - vectors.shape[1])))
    embedding[rows] = vectors * embedding[rows].norm(dim=1, keepdim=True)


def read_vectors(path: Path, wanted: Container[str]) -> dict[str, list[float]]:
    """Words are folded to lower case. The first spelling wins, since the commonest come first."""
    found: dict[str, list[float]] = {}
    size = None
    for number, line in enumerate(_lines(path), 1):
        word, _, rest = line.strip("\r\n ").replace("\t", " ").partition(" ")
        is_header = size is None and word.isdecimal() and rest.strip().isdecimal()
        if is_header:
            size = int(rest)
        elif word and (
            size is None or (word.casefold() in wanted and word.casefold() not in found)
        ):
            try:
                vector = [float(value) for value in rest.split()]
            except ValueError:
                vector = []
            size = size or len(vector)
            if not size or len(vector) != size or not torch.tensor(vector).isfinite().all():
                expected = f"{size} numbers" if size else "numbers"
                raise CorpusError(f"{path}, line {number}: not a word and {expected}; {_CURE}.")
            if word.casefold() in wanted:
                found[word.casefold()] = vector
    return found


def _lines(path: Path) -> Iterator[str]:
    try:
        with path.open("rb") as raw:
            file = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(b"\x1f\x8b") else raw
            is_wide = file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
            yield from io.TextIOWrapper(file, "utf-16" if is_wide else "utf-8-sig", "replace")
    except (OSError, EOFError, zlib.error) as error:
        why = getattr(error, "strerror", None) or "it is damaged"
        raise CorpusError(f"Cannot read {path}: {why}; {_CURE}.") from error
