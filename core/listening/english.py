"""Running the English listener of the first release, for those who trained weights of their own.

It needs torch, and reads meanings with all-MiniLM-L6-v2. Names and purposes are still judged by the
shipped line encoder.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from numpy.typing import NDArray

from core.errors import CheckpointError
from core.listening.encoder import SentenceEncoder
from core.listening.inference import Network, over_windows
from core.listening.line_encoder import LineEncoder
from core.listening.lines import Line
from core.listening.names import MaskedText
from core.listening.network import ListenerNetwork, WholeNetwork, load_listener
from core.listening.weights import EncoderWeights
from core.networks.device import torch_threads


class EnglishEncoder(LineEncoder):
    def __init__(self, weights: EncoderWeights, folder: Path | None) -> None:
        super().__init__(weights)
        self._sentences = SentenceEncoder(folder)

    def rank(self, word: str) -> int | None:
        return self._sentences.rank(word)

    def read_all(self, wordings: Sequence[MaskedText]) -> list[Line]:
        lines = super().read_all(wordings)
        return [line._replace(meaning=self._sentences.encode([line.text])[0]) for line in lines]


def english_network(path: Path) -> Network:
    if (network := load_listener(path)).shape.reads_traits:
        raise CheckpointError(
            f"{path} is only one part of a listener; give the listener.safetensors beside it."
        )
    return torch_network(network)


def torch_network(network: ListenerNetwork) -> Network:
    model = WholeNetwork(network)

    @torch.inference_mode()
    def run(inputs: Sequence[NDArray[Any]]) -> list[NDArray[Any]]:
        with torch_threads(1):
            return [output.numpy() for output in model(*map(torch.as_tensor, inputs))]

    return over_windows(run)
