"""From trained networks to the ONNX graphs that the bot runs, which need no torch."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from core.errors import ChimeinError
from core.listening.inference import INPUTS
from core.listening.network import ListenerNetwork, WholeNetwork
from core.listening.tracks import WINDOW, Track
from core.listening.weights import EncoderWeights
from core.listening.windows import windows_of
from core.research.training.line_encoder import LineModel
from core.research.training.line_network import LineNetwork


def check_exporter() -> None:
    if not find_spec("onnxscript"):
        raise ChimeinError("Training the listener needs onnxscript; install chimein[research].")


class _OneLine(nn.Module):
    def __init__(self, network: LineNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, pieces: Tensor, is_focus: Tensor) -> tuple[Tensor, Tensor]:
        is_focus = is_focus[None, :, None]
        found = self.network(pieces[None], torch.ones_like(is_focus), is_focus)
        traits = torch.cat([found.as_reply, found.as_parent, found.purposes.sigmoid()], dim=-1)
        return found.meaning[0], traits[0]


def encoder_weights(model: LineModel, ranks: Mapping[str, int]) -> EncoderWeights:
    table = model.table().numpy()
    scales = np.abs(table).max(axis=1, keepdims=True).clip(min=1e-6) / 127
    example = (torch.zeros(9, table.shape[1]), torch.zeros(9))
    length = {0: torch.export.Dim("length", min=2)}
    graph = _graph(_OneLine(model.network), example, ["pieces", "is_focus"], (length, length))
    rounded = (table / scales).round().astype(np.int8)
    return EncoderWeights(model.tokenizer.to_str(), rounded, scales, graph, ranks)


def network_graph(network: ListenerNetwork, example: Track) -> bytes:
    """`example` has a few rows or more."""
    windows = windows_of(example.padded(WINDOW + 9), np.arange(WINDOW + 5, WINDOW + 9))
    windows = windows._replace(slot_numbers=np.arange(WINDOW // 2))
    rows, messages, slots = ({0: torch.export.Dim(name)} for name in ("rows", "messages", "slots"))
    sizes = {"vectors": rows, "surface": rows, "traits": rows, "slot_numbers": slots}
    given = (torch.zeros(WINDOW + 9, 1 + WINDOW), torch.zeros(4, dtype=torch.bool))
    tensors = (*given, *(torch.from_numpy(each.copy()) for each in windows))
    dynamic = (rows, messages, tuple(sizes.get(name, messages) for name in windows._fields))
    return _graph(WholeNetwork(network), tensors, INPUTS, dynamic)


def _graph(
    model: nn.Module, example: tuple[Tensor, ...], names: Sequence[str], dynamic: Any = None
) -> bytes:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            model.eval(),
            example,
            input_names=names,
            dynamic_shapes=dynamic,
            opset_version=20,
            verbose=False,
        )
    assert program
    graph = program.model_proto
    # The exporter notes where in this machine's files each step came from.
    for part in (
        graph.graph,
        *graph.graph.node,
        *graph.graph.input,
        *graph.graph.output,
        *graph.graph.value_info,
        *graph.graph.initializer,
    ):
        part.ClearField("metadata_props")
    written: bytes = graph.SerializeToString()
    return written
