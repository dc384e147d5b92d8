"""Saving and loading a trained listener."""

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from core.networks.checkpoint import Checkpoint, load_network, save_checkpoint
from core.networks.listener import ListenerNetwork, ListenerShape

KIND = "listener"
SHIPPED = Path(__file__).parents[1] / "weights" / "listener.safetensors"


def save_listener(path: Path, model: ListenerNetwork, training: Mapping[str, Any]) -> None:
    details = {"shape": asdict(model.shape), "training": training}
    save_checkpoint(path, KIND, Checkpoint(model.state_dict(), details))


def load_listener(path: Path) -> ListenerNetwork:
    return load_network(path, [KIND], lambda _, shape: ListenerNetwork(ListenerShape(**shape)))[0]
