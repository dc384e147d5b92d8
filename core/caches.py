"""What `cachetools` lacks."""

from collections.abc import Callable, MutableMapping
from typing import Any, TypeVar

K = TypeVar("K")


def evict_where(cache: MutableMapping[K, Any], matches: Callable[[K], bool]) -> None:
    for key in [key for key in cache if matches(key)]:
        cache.pop(key, None)
