"""Eight-bit weights for a language model on the CPU, where memory traffic bounds a reply's speed.

Every run of 64 weights has a scale of its own, and the kernel (ONNX Runtime's MatMulNBits) rounds
activations in the same runs. One scale for a whole tensor, as in torch's dynamic quantisation,
lets a few outlying activations wipe out the rest.
"""

import ctypes
import hashlib
import logging
import os
import platform
import timeit
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnxruntime
import torch
from huggingface_hub import cached_assets_path
from onnx import TensorProto, helper
from safetensors import safe_open
from torch import Tensor, nn

from core.errors import ChimeinError
from core.files import replacing
from core.networks.device import CORES
from core.networks.pretrained import CausalModel

_log = logging.getLogger(__name__)

_TRIAL_SIZE, _TRIALS, _TOO_SLOW = 2048, 15, 3.0
_BLOCK = 64
_ROWS_AT_ONCE = 128
_WORTH_KEEPING = 500 * 2**20
_MOST_THREADS = 4
"""Each layer has a thread pool of its own, and a model has some two hundred layers."""


@cache
def kernel_slowdown() -> float:
    """How many times as long one layer takes in eight bits as in float32, on this machine.

    ONNX Runtime has a fast kernel only for some processors, and elsewhere quietly unpacks the
    weights for every token.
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
        n: m for n, m in modules.items() if type(m) is nn.Linear and m.in_features % _BLOCK == 0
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
    _return_freed_memory()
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


def _return_freed_memory() -> None:
    """glibc would keep the gaps that each layer's scratch copies leave, doubling the whole."""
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
                key = hashlib.sha256(repr([_BLOCK, files]).encode()).hexdigest()[:16]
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
    def __init__(self, path: Path, bias: nn.Parameter | None, threads: int | None = None) -> None:
        super().__init__()
        self.bias = bias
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
        (result,) = self._session.run(["y"], {"x": rows})
        outputs = torch.from_numpy(result).view(*inputs.shape[:-1], -1)
        return outputs if self.bias is None else outputs + self.bias


def _is_whole(path: Path, weight: Tensor) -> bool:
    values, size = path.with_suffix(".bin"), weight.numel() + weight.numel() // _BLOCK * 4
    return path.exists() and values.exists() and values.stat().st_size == size


def _write_layer(path: Path, weight: Tensor) -> None:
    """A graph of one operator, with its weights in a file beside it."""
    outputs, inputs = weight.shape
    codes = torch.empty(outputs, inputs // _BLOCK, _BLOCK, dtype=torch.uint8)
    scales = torch.empty(outputs, inputs // _BLOCK, 1)
    for start in range(0, outputs, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        blocks = weight[rows].to(torch.float32, copy=True).view(-1, inputs // _BLOCK, _BLOCK)
        scales[rows] = blocks.abs().amax(dim=-1, keepdim=True).clamp(min=1e-12) / 127
        codes[rows] = blocks.div_(scales[rows]).round_().add_(128)
    node = helper.make_node(
        "MatMulNBits",
        ["x", "codes", "scales"],
        ["y"],
        domain="com.microsoft",
        K=inputs,
        N=outputs,
        bits=8,
        block_size=_BLOCK,
        accuracy_level=4,
    )
    constants = []
    with replacing(values_path := path.with_suffix(".bin")) as scratch, scratch.open("wb") as file:
        for name, values in {"codes": codes.numpy(), "scales": np.ravel(scales.numpy())}.items():
            kind = helper.np_dtype_to_tensor_dtype(values.dtype)
            constant = TensorProto(
                name=name, data_type=kind, dims=values.shape, data_location=TensorProto.EXTERNAL
            )
            place = {"location": values_path.name, "offset": file.tell(), "length": values.nbytes}
            for key, value in place.items():
                constant.external_data.add(key=key, value=str(value))
            constants.append(constant)
            file.write(values.data)
    graph = helper.make_graph(
        [node],
        "linear",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, ["rows", inputs])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, ["rows", outputs])],
        constants,
    )
    operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    with replacing(path) as scratch:
        scratch.write_bytes(
            helper.make_model(graph, ir_version=9, opset_imports=operators).SerializeToString()
        )
