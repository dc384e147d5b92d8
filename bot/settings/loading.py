"""Finding the config file, and layering the environment and flags over it."""

import os
import tomllib
from functools import reduce
from pathlib import Path
from typing import Any

from platformdirs import user_config_path
from pydantic import ValidationError
from pydantic_settings import EnvSettingsSource
from pydantic_settings import SettingsError as EnvironmentValueError

from bot.errors import SettingsError
from bot.settings.error_messages import check_variable_names, error_message
from bot.settings.fields import expanded
from bot.settings.model import Settings
from storage.decoding import decode

Layer = dict[str, Any]

_USUAL_VARIABLES = {
    "DISCORD_TOKEN": ("discord", "token"),
    "SLACK_BOT_TOKEN": ("slack", "bot_token"),
    "SLACK_APP_TOKEN": ("slack", "app_token"),
    "SLACK_SIGNING_SECRET": ("slack", "signing_secret"),
}
_PATHS = (
    ("data_dir",),
    ("key_file",),
    ("icred", "weights"),
    ("icred_lm", "weights"),
    ("listener", "weights"),
    ("listener", "encoder"),
)
_HUB_NAMES_OR_PATHS = (
    ("instruct", "model"),
    ("icred_lm", "base"),
)
_RETIRED = (("sources", "reranker"), ("sources", "checker"), ("history", "checker"))
"""Config files of earlier releases hold these. They named models that are no longer used."""


def load_settings(path: Path | None = None, **flags: Any) -> Settings:
    """Flags that are not None win over the environment, which wins over the file."""
    path = path or find_file()
    layers = {
        str(path): _read_file(path) if path else {},
        "the environment": _read_environment(),
        "the command line": {name: value for name, value in flags.items() if value is not None},
    }
    for layer in layers.values():
        _drop_retired(layer)
    try:
        return Settings(**reduce(_merged, layers.values()))
    except ValidationError as error:
        # Not chained: pydantic's own message quotes the values, and one may be a token.
        raise SettingsError(error_message(error, layers)) from None


def _drop_retired(layer: Layer) -> None:
    for section, key in _RETIRED:
        if isinstance(table := layer.get(section), dict):
            table.pop(key, None)
            if not table:
                del layer[section]


def find_file() -> Path | None:
    if named := os.environ.get("CHIMEIN_CONFIG"):
        return Path(named)
    usual = (Path("config.toml"), user_config_path("chimein", appauthor=False) / "config.toml")
    return next((path for path in usual if path.is_file()), None)


def _read_file(path: Path) -> Layer:
    try:
        layer = tomllib.loads(decode(path.read_bytes()))
    except OSError as error:
        raise SettingsError(
            f"Cannot read the config file {path}: {error.strerror}; check the path."
        ) from error
    except tomllib.TOMLDecodeError as error:
        raise SettingsError(
            f'{path} is not valid TOML: {error}; write each setting as key = "value".'
        ) from None
    for *sections, key in (*_PATHS, *_HUB_NAMES_OR_PATHS):
        table = layer.get(sections[0]) if sections else layer
        if isinstance(table, dict) and isinstance(table.get(key), str):
            meant = _beside(path, table[key])
            if (*sections, key) in _PATHS or (table[key] and meant.is_dir()):
                table[key] = str(meant)
    for docs in layer["docs"] if isinstance(layer.get("docs"), list) else ():
        if isinstance(docs, dict) and isinstance(docs.get("folder"), str):
            docs["folder"] = _beside(path, docs["folder"])
    return layer


def _beside(config: Path, written: str) -> Path:
    """A path in the file is relative to it. One that cannot be expanded is left for validation."""
    folder = config.absolute().parent
    # A folder that is really called "$HOME" holds the data of a config that was taken at its word.
    if "$" in written and (folder / written).exists():
        return folder / written
    try:
        return folder / expanded(Path(written))
    except ValueError:
        return Path(written)


def _read_environment() -> Layer:
    check_variable_names(os.environ)
    usual: Layer = {}
    for variable, (section, key) in _USUAL_VARIABLES.items():
        if value := os.environ.get(variable):
            usual.setdefault(section, {})[key] = value
    try:
        return _merged(usual, EnvSettingsSource(Settings)())
    except EnvironmentValueError as error:
        raise SettingsError(
            f'A CHIMEIN_ variable is unreadable ({error}); write a list as JSON, like ["123"].'
        ) from None


def _merged(under: Layer, over: Layer) -> Layer:
    merged = dict(under)
    for key, value in over.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = _merged(merged[key], value) if both_tables else value
    return merged
