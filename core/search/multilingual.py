"""The encoder for text that is not in English: IBM's Granite, in int8, on ONNX Runtime.

Its publisher's weights are made into a graph as they load. The table of pieces, which is nine
tenths of them, stays on disk.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from string import Template

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from core.listening.encoder import Encoded, encoded_each, rarity_of, unit
from core.model_files import ModelFiles

FILES = ModelFiles(
    "multilingual encoder",
    "ibm-granite/granite-embedding-107m-multilingual",
    "d6cffd338414d6a1c1f5decfad5fec62eebc90d5",
    ("model.safetensors", "sentencepiece.bpe.model"),
    219,
    "put a copy in a folder called multilingual within [listener] encoder",
)
_LAYERS, _MOST_PIECES = 6, 160
_START, _END, _UNKNOWN, _FIRST_POSITION = 0, 2, 3, 2
_LINEAR = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "merge": "attention.output.dense",
    "widen": "intermediate.dense",
    "narrow": "output.dense",
}
_NORMS = {"first": "attention.output.LayerNorm", "second": "output.LayerNorm"}
_GRAPH = Template("""
<ir_version: 9, opset_import: ["": 17, "com.microsoft": 1]>
encoder (float[1, pieces, 384] given) => (float[1, pieces, 384] x$last)
{
    x0 = LayerNormalization<epsilon = 1e-12>(given, scale, shift)
    $layers
}
""")
_LAYER = Template("""
    q$n = $product(x$n, query$n, query_scales$n, , query_bias$n)
    k$n = $product(x$n, key$n, key_scales$n, , key_bias$n)
    v$n = $product(x$n, value$n, value_scales$n, , value_bias$n)
    a$n = com.microsoft.MultiHeadAttention<num_heads = 12>(q$n, k$n, v$n)
    m$n = $product(a$n, merge$n, merge_scales$n, , merge_bias$n)
    s$n = Add(x$n, m$n)
    h$n = LayerNormalization<epsilon = 1e-12>(s$n, first$n, first_bias$n)
    w$n = $product(h$n, widen$n, widen_scales$n, , widen_bias$n)
    g$n = com.microsoft.Gelu(w$n)
    r$n = $product(g$n, narrow$n, narrow_scales$n, , narrow_bias$n)
    t$n = Add(h$n, r$n)
    x$next = LayerNormalization<epsilon = 1e-12>(t$n, second$n, second_bias$n)
""")


class MultilingualEncoder:
    def __init__(self, folder: Path | None = None) -> None:
        """`folder` holds a copy of FILES. Without it they come from the Hugging Face hub."""
        from sentencepiece import SentencePieceProcessor

        weights, vocabulary = FILES.paths(folder)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        try:
            self._splitter = SentencePieceProcessor(model_proto=vocabulary.read_bytes())
            stored = _mapped(weights)
            graph = _graph(stored)
            self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])
        except Exception as error:  # None of the libraries raises anything narrower.
            raise FILES.unreadable_in(weights.parent) from error
        self._table = stored["embeddings.word_embeddings.weight"]
        places = _widened(stored["embeddings.position_embeddings.weight"])[_FIRST_POSITION:]
        self._places = places + _widened(stored["embeddings.token_type_embeddings.weight"])[0]

    def read(self, texts: Sequence[str]) -> list[Encoded]:
        return encoded_each(texts, self._read_one)

    def _read_one(self, text: str) -> Encoded:
        pieces = self._splitter.encode(text.encode(errors="replace").decode())[:_MOST_PIECES]
        # The model's numbering is one above the splitter's, whose 0 is an unknown piece.
        ids = np.array([_START, *(piece + 1 if piece else _UNKNOWN for piece in pieces), _END])
        given = _widened(self._table[ids]) + self._places[: len(ids)]
        states = unit(self._session.run(None, {"given": given[None]})[0][0])
        return Encoded(states[0], states[1:-1], rarity_of(ids[1:-1]))


def _mapped(path: Path) -> dict[str, NDArray[np.uint16]]:
    """Each tensor's bfloat16 numbers as bits. Without torch, safetensors cannot give that type."""
    data = np.memmap(path, np.uint8, "r")
    start = 8 + int(data[:8].view("<u8")[0])
    tensors = json.loads(bytes(data[8:start]))
    return {
        name: data[start:][slice(*own["data_offsets"])].view("<u2").reshape(own["shape"])
        for name, own in tensors.items()
        if own.get("dtype") == "BF16"
    }


def _widened(bits: NDArray[np.uint16]) -> NDArray[np.float32]:
    return (np.asarray(bits).astype(np.uint32) << 16).view(np.float32)


def _graph(stored: dict[str, NDArray[np.uint16]]) -> bytes:
    from onnx import numpy_helper, parser

    values: dict[str, np.ndarray] = {
        "scale": _widened(stored["embeddings.LayerNorm.weight"]),
        "shift": _widened(stored["embeddings.LayerNorm.bias"]),
    }
    for layer in range(_LAYERS):
        for name, path in (_LINEAR | _NORMS).items():
            weight = _widened(stored[f"encoder.layer.{layer}.{path}.weight"])
            values[f"{name}_bias{layer}"] = _widened(stored[f"encoder.layer.{layer}.{path}.bias"])
            values[f"{name}{layer}"] = weight
            if name in _LINEAR:  # Seven bits, since older processors add products in sixteen.
                values[f"{name}_scales{layer}"] = scales = np.abs(weight).max(axis=1) / 63
                values[f"{name}{layer}"] = np.rint(weight.T / scales).astype(np.int8)
    product = "com.microsoft.DynamicQuantizeMatMul"
    layers = "".join(_LAYER.substitute(n=n, next=n + 1, product=product) for n in range(_LAYERS))
    model = parser.parse_model(_GRAPH.substitute(layers=layers, last=_LAYERS))
    model.graph.initializer.extend(numpy_helper.from_array(v, name) for name, v in values.items())
    return bytes(model.SerializeToString())
