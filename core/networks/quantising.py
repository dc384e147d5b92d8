"""Eight-bit arithmetic for a language model on the CPU, with ONNX Runtime's integer kernel.

Each token and each row of weights has one scale, so a layer is one product of whole numbers, which
reads a prompt far sooner than a scale for every few weights does. A few outlying activations would
then wipe out the rest. So both sides are first turned by a Hadamard matrix, which spreads each
outlier over its neighbours and leaves the product as it was.
"""

import ctypes
import hashlib
import logging
import math
import os
import platform
import timeit
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
import torch
from huggingface_hub import cached_assets_path
from onnx import TensorProto, parser
from onnx.numpy_helper import from_array
from safetensors import safe_open
from torch import Tensor, nn

from core.errors import ChimeinError
from core.files import replacing
from core.networks.device import CORES
from core.networks.pretrained import CausalModel

_log = logging.getLogger(__name__)

_TRIAL_SIZE, _TRIALS, _TOO_SLOW = 2048, 15, 3.0
_LEAST_BLOCK, _BLOCK = 64, 128
"""How many neighbours are turned together."""
_ROWS_AT_ONCE = 512
_WORTH_KEEPING = 500 * 2**20
_MOST_THREADS = 4
"""Each layer has a thread pool of its own, and a model has some two hundred layers."""
_GRAPH = Template("""
<ir_version: 9, opset_import: ["": 17, "com.microsoft": 1]>
linear (float[rows, $inputs] x, uint8 top) => (float[rows, $outputs] y)
<int64[2] by_block = {-1, $block}, int64[2] by_row = {-1, $inputs}, float one = {1.0},
 float least = {1e-12}, uint8 unit = {1}>
{
    blocks = Reshape(x, by_block)
    turned_blocks = MatMul(blocks, turn)
    turned = Reshape(turned_blocks, by_row)
    sizes = Abs(turned)
    largest = ReduceMax<axes = [1]>(sizes)
    range = Max(largest, least)
    steps = Cast<to = 1>(top)
    step = Div(range, steps)
    scaled = Div(turned, step)
    zero = Add(top, unit)
    rounded = QuantizeLinear(scaled, one, zero)
    product = com.microsoft.MatMulIntegerToFloat(rounded, codes, one, scales, zero)
    y = Mul(product, step)
}
""")


@cache
def kernel_slowdown() -> float:
    """How many times as long one layer takes in eight bits as in float32, on this machine.

    ONNX Runtime has a fast kernel only for some processors.
    """
    weight, row = (
        torch.randn(_TRIAL_SIZE, _TRIAL_SIZE, generator=torch.Generator()),
        torch.ones(1, _TRIAL_SIZE),
    )
    with TemporaryDirectory(prefix="chimein-", ignore_cleanup_errors=True) as folder:
        _write_layer(path := Path(folder, "trial.onnx"), weight)
        layer = _QuantisedLinear(path, None)
        # The quickest of many tries, since a busy host can hold up any one.
        ours = min(timeit.repeat(lambda: layer(row), number=1, repeat=_TRIALS))
    return ours / min(timeit.repeat(lambda: row @ weight.T, number=1, repeat=_TRIALS))


def is_worth_quantising() -> bool:
    if (slowdown := kernel_slowdown()) > _TOO_SLOW:
        _log.warning(
            "This processor lacks a fast eight-bit kernel: a layer took %.0f times as long as in "
            "float32. So the model runs in float32, which needs 4 GB of memory for each billion "
            "weights.",
            slowdown,
        )
    else:
        _log.info(
            "The model runs in eight bits: a layer took %.1f of its time in float32.", slowdown
        )
    return slowdown <= _TOO_SLOW


def quantise(model: CausalModel, threads: int | None = None) -> None:
    """Give each linear layer eight-bit weights, and make the rest compute in float32."""
    stored = _StoredWeights(Path(model.name_or_path))
    embedding = model.get_input_embeddings()
    modules = dict(model.named_modules())
    # A tied output layer is stored under the embedding's name.
    names = {id(module.weight): name for name, module in modules.items() if module is embedding}
    layers = {
        name: module
        for name, module in modules.items()
        if type(module) is nn.Linear and module.in_features % _LEAST_BLOCK == 0
    }
    with stored.folder_for_layers() as folder:
        for name, layer in layers.items():
            if not _is_whole(path := folder / f"{name}.onnx", layer.weight):
                _write_layer(path, stored.read(names.get(id(layer.weight), name), layer.weight))

        def load(name: str) -> None:
            model.set_submodule(
                name, _QuantisedLinear(folder / f"{name}.onnx", layers[name].bias, threads)
            )

        with ThreadPoolExecutor(CORES) as loaders:
            list(loaders.map(load, layers))
    return_freed_memory()
    # The embedding stays as it is on disk: only the rows that are looked up are ever read.
    embedding.register_forward_hook(lambda module, ids, vectors: vectors.float())
    for parameter in model.parameters():
        if parameter is not embedding.weight:
            parameter.data = parameter.data.float()
    try:
        with torch.inference_mode():
            model(torch.zeros(1, 2, dtype=torch.long))
    except (AttributeError, RuntimeError, TypeError) as error:  # Some reach into their layers.
        raise ChimeinError(
            f"A {model.config.model_type} model cannot run in eight bits; "
            "set quantise = false in [instruct]."
        ) from error


def return_freed_memory() -> None:
    """glibc would keep the gaps that scratch copies leave, doubling the whole."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


class _StoredWeights:
    """transformers maps the whole file, and pages once read through that map stay resident.
    Reading each weight through a map of its own keeps the original model out of memory.
    """

    def __init__(self, folder: Path) -> None:
        self._files: dict[str, Path] = {}
        for path in folder.glob("model*.safetensors"):
            with safe_open(path, framework="pt") as file:
                self._files |= dict.fromkeys(file.keys(), path)

    @contextmanager
    def folder_for_layers(self) -> Iterator[Path]:
        """Quantising a large model takes far longer than loading the result, so that is kept."""
        files = [
            (str(p.resolve()), p.stat().st_size, p.stat().st_mtime_ns)
            for p in sorted(set(self._files.values()))
        ]
        folder = None
        if sum(size for _, size, _ in files) > _WORTH_KEEPING:
            with suppress(OSError):
                key = hashlib.sha256(repr(["turned", _BLOCK, files]).encode()).hexdigest()[:16]
                folder = cached_assets_path("chimein", "eight-bit", key)
        if folder and os.access(folder, os.W_OK):
            yield folder
        else:
            with TemporaryDirectory(prefix="chimein-", ignore_cleanup_errors=True) as name:
                yield Path(name)

    def read(self, layer_name: str, loaded: Tensor) -> Tensor:
        if path := self._files.get(key := f"{layer_name}.weight"):
            with safe_open(path, framework="pt") as file:
                weight: Tensor = file.get_tensor(key)
            # Some architectures rearrange a weight as they load it.
            if weight.shape == loaded.shape and weight[1:3].equal(loaded[1:3].to(weight.dtype)):
                return weight
        return loaded.detach()


class _QuantisedLinear(nn.Module):
    def __init__(
        self, path: Path, bias: nn.Parameter | None, threads: int | None = None, top: int = 0
    ) -> None:
        super().__init__()
        self.bias, self._top = bias, np.array(top or _largest_activation(), np.uint8)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or min(CORES, _MOST_THREADS)
        options.enable_cpu_mem_arena = False
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # A new pool's threads would otherwise spin for long, and starve the loading of the rest.
        options.add_session_config_entry("session.intra_op.spin_duration_us", "500")
        onnxruntime.disable_telemetry_events()
        self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])

    def forward(self, inputs: Tensor) -> Tensor:
        rows = inputs.detach().reshape(-1, inputs.shape[-1]).numpy()
        (result,) = self._session.run(["y"], {"x": rows, "top": self._top})
        outputs = torch.from_numpy(result).view(*inputs.shape[:-1], -1)
        return outputs if self.bias is None else outputs + self.bias


@cache
def _largest_activation() -> int:
    """Older processors add pairs of products in 16 bits, which only seven-bit activations fit."""
    turn = _turn_for(_BLOCK)
    even = torch.ones(1, _BLOCK) @ turn.T  # Once turned, each of its numbers is the largest.
    with TemporaryDirectory(prefix="chimein-", ignore_cleanup_errors=True) as folder:
        _write_layer(path := Path(folder, "trial.onnx"), even.repeat(_BLOCK, 1))
        layer = _QuantisedLinear(path, None, top=127)
        worst = min(float(layer(even.repeat(rows, 1)).min()) for rows in (1, 16))
    return 127 if worst > 0.99 * _BLOCK else 63


@cache
def _turn_for(inputs: int) -> Tensor:
    """An orthogonal matrix. Its fixed, uneven signs spread even an offset that all inputs share."""
    size, turn = math.gcd(inputs, _BLOCK), torch.ones(1, 1)
    while len(turn) < size:
        turn = torch.kron(turn, torch.tensor([[1.0, 1.0], [1.0, -1.0]]))
    signs = [1.0 if byte % 2 else -1.0 for byte in hashlib.shake_128(b"signs").digest(size)]
    return torch.tensor(signs)[:, None] * turn / math.sqrt(size)


def _is_whole(path: Path, weight: Tensor) -> bool:
    values = path.with_suffix(".bin")
    return path.exists() and values.exists() and values.stat().st_size == weight.numel()


def _write_layer(path: Path, weight: Tensor) -> None:
    """A small graph, with its weights in a file beside it."""
    (outputs, inputs), turn = weight.shape, _turn_for(weight.shape[1])
    codes, scales = torch.empty(inputs, outputs, dtype=torch.int8), torch.empty(outputs)
    for start in range(0, outputs, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        turned = (weight[rows].float().reshape(-1, len(turn)) @ turn).view(-1, inputs)
        scales[rows] = turned.abs().amax(dim=-1).clamp(min=1e-12) / 127
        codes[:, rows] = turned.div_(scales[rows, None]).round_().T
    with replacing(values_path := path.with_suffix(".bin")) as scratch:
        codes.numpy().tofile(scratch)
    stored = TensorProto(
        name="codes",
        data_type=TensorProto.INT8,
        dims=codes.shape,
        data_location=TensorProto.EXTERNAL,
    )
    stored.external_data.add(key="location", value=values_path.name)
    model = parser.parse_model(_GRAPH.substitute(inputs=inputs, outputs=outputs, block=len(turn)))
    model.graph.initializer.extend(
        [stored, from_array(scales.numpy(), "scales"), from_array(turn.numpy(), "turn")]
    )
    with replacing(path) as scratch:
        scratch.write_bytes(model.SerializeToString())
