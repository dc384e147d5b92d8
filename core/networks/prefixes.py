"""What a language model has read already, so that it reads each prompt only from where it is new.

A state is used only for a prompt that starts with its very tokens. So a line that has since been
edited or deleted can never reach a reply, even before `forget` has dropped it from memory.
"""

import threading
from collections.abc import Callable, Hashable, Sequence
from copy import deepcopy
from typing import Any, NamedTuple

import torch
from cachetools import LRUCache

from core.caches import evict_where
from core.networks.continuing import cache_after
from core.networks.pretrained import CausalModel


class _Read(NamedTuple):
    tokens: Sequence[int]
    state: Any


class Prefixes:
    """Any thread may call `forget`."""

    def __init__(self, model: CausalModel, most_tokens: int) -> None:
        self._model, self._lock, self._forgettings = model, threading.Lock(), 0
        self._kept: LRUCache[Hashable, _Read] = LRUCache(most_tokens, lambda read: len(read.tokens))

    def state_after(self, prefixes: Sequence[tuple[Hashable, Sequence[int]]]) -> Any:
        """Each prefix begins with the one before, and is kept under its key. It gives a copy."""
        read = _Read((), None)
        for key, tokens in prefixes:
            with self._lock:
                kept, forgettings = self._kept.get(key), self._forgettings
            if kept and len(kept.tokens) > len(read.tokens) and _opens(kept.tokens, tokens):
                read = kept
            if len(read.tokens) < len(tokens):
                new = torch.tensor(tokens[len(read.tokens) :], device=self._model.device)
                state = cache_after(self._model, new, self._unpacked(read.state))
                read = _Read(tokens, _in_precision(state, self._packed_dtype))
                with self._lock:
                    if forgettings == self._forgettings and len(tokens) <= self._kept.maxsize:
                        self._kept[key] = read
        return self._unpacked(read.state)

    def forget(self, is_meant: Callable[[Any], bool]) -> None:
        """Whatever is being read just now is not kept either."""
        with self._lock:
            self._forgettings += 1
            evict_where(self._kept, is_meant)

    @property
    def _packed_dtype(self) -> torch.dtype:
        """It takes half the memory."""
        return torch.float16 if self._dtype is torch.float32 else self._dtype

    @property
    def _dtype(self) -> torch.dtype:
        """That of the computation. The embedding may be stored in another."""
        *_, last = self._model.get_decoder().parameters()
        dtype: torch.dtype = last.dtype
        return dtype

    def _unpacked(self, state: Any) -> Any:
        return _in_precision(deepcopy(state), self._dtype)


def _opens(start: Sequence[int], tokens: Sequence[int]) -> bool:
    return list(start) == list(tokens[: len(start)])


def _in_precision(state: Any, dtype: torch.dtype) -> Any:
    for layer in getattr(state, "layers", ()):
        if getattr(layer, "keys", None) is not None:
            layer.keys, layer.values = layer.keys.to(dtype), layer.values.to(dtype)
    return state
