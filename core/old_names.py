"""Making the old names in `core/renamed.py` work, with no file left behind for any of them."""

import sys
import warnings
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from inspect import getattr_static
from operator import attrgetter
from types import ModuleType
from typing import Any

from core.renamed import ATTRIBUTES, MODULES, NAMES

_WITH_OLD_NAMES = {key.partition(":")[0] for key in (*NAMES, *ATTRIBUTES)}


def install() -> None:
    sys.meta_path.insert(0, _Finder())


def overridden_old_names(instance: object, base: type) -> dict[str, str]:
    """For each method of `base` that the instance defines under an old name, that name."""
    renamed = ATTRIBUTES[f"{base.__module__}:{base.__name__}"]
    return {
        new: old
        for old, new in renamed.items()
        if not isinstance(getattr_static(instance, old, None), _OldAttribute | None)
    }


class _Finder(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if (new := _new_name(name)) and (found := find_spec(new)):
            is_package = found.submodule_search_locations is not None
            return ModuleSpec(name, _MovedModule(new), is_package=is_package)
        if name in _WITH_OLD_NAMES and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _ModuleWithOldNames(name, spec.origin)
            return spec
        return None


class _MovedModule(Loader):
    def __init__(self, new: str) -> None:
        self._new = new

    def exec_module(self, module: ModuleType) -> None:
        _warn(module.__name__, self._new)
        vars(module)["__getattr__"] = partial(_look_up, module.__name__, self._new)


class _ModuleWithOldNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        vars(module)["__getattr__"] = partial(_look_up, module.__name__, None)
        for key, renamed in ATTRIBUTES.items():
            home, _, class_name = key.partition(":")
            for old, new in renamed.items() if home == module.__name__ else ():
                setattr(getattr(module, class_name), old, _OldAttribute(class_name, old, new))


class _OldAttribute:
    def __init__(self, class_name: str, old: str, new: str) -> None:
        self._class_name, self._old, self._new = class_name, old, new

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        if instance is None:
            return self
        _warn(f"{self._class_name}.{self._old}", f"{self._class_name}.{self._new}")
        return attrgetter(self._new)(instance)


def _new_name(module: str) -> str | None:
    package, within = module, ""
    while package and package not in MODULES:
        package, _, last = package.rpartition(".")
        within = f".{last}{within}"
    return MODULES[package] + within if package else None


def _look_up(old_module: str, new_module: str | None, name: str) -> Any:
    if new := NAMES.get(f"{old_module}:{name}"):
        _warn(f"{old_module}.{name}", new.replace(":", "."))
        module, _, name = new.partition(":")
        return getattr(import_module(module), name)
    if new_module and name == "__all__":  # For `from old import *`.
        old = (key.partition(":")[2] for key in NAMES if key.startswith(f"{old_module}:"))
        return [*old, *(n for n in vars(import_module(new_module)) if not n.startswith("_"))]
    if new_module is None or name.startswith("__"):
        raise AttributeError(f"module {old_module!r} has no attribute {name!r}")
    return getattr(import_module(new_module), name)


def _warn(old: str, new: str) -> None:
    """The warning points at the first caller outside this file. It skips importlib by itself."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_code.co_filename == __file__:
        frame, level = frame.f_back, level + 1
    warnings.warn(f"{old} is now {new}.", DeprecationWarning, stacklevel=level)
