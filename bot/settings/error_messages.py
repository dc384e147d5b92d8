"""One sentence for a bad setting: where it is, what is wrong, and what to write instead."""

from collections.abc import Iterable, Mapping, Sequence
from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ValidationError

from bot.errors import SettingsError
from bot.settings.generators import EndpointSettings
from bot.settings.model import ENV_PREFIX, ChannelSettings, Settings
from bot.settings.sources import DocsSettings
from bot.settings.tools import ToolSettings

_TABLES = (
    "CHANNELS__",
    "SLACK__WORKSPACES__",
    "PLUGINS__",
    "ENDPOINTS__",
    "TOOLS__",
    "ENDPOINT__EXTRA__",
)


def setting_names() -> list[str]:
    """Every setting, dotted: `mode`, `discord.token`."""
    names = []
    for name, field in Settings.model_fields.items():
        if isinstance(field.default, BaseModel):
            names += [f"{name}.{key}" for key in type(field.default).model_fields]
        else:
            names.append(name)
    return names


def error_message(error: ValidationError, layers: Mapping[str, Mapping[str, Any]]) -> str:
    problem = error.errors(include_input=False)[0]
    place = [str(part) for part in problem["loc"]]
    name = ".".join(place)
    origin = next((o for o in reversed(list(layers)) if _has(layers[o], place)), "the settings")
    if problem["type"] == "extra_forbidden":
        return f"Unknown setting '{name}' in {origin}; {_suggestion(place)}."
    if problem["type"] == "value_error":
        cause = problem["msg"].removeprefix("Value error, ")
        return f"'{name}' in {origin}: {cause}." if name else f"In the settings, {cause}."
    if problem["type"] == "missing":
        return f"'{name}' is missing in {origin}; add it."
    if place == ["docs"]:
        return f"'docs' in {origin} should be a list of sections; begin each with [[docs]]."
    if problem["type"] in ("model_type", "dict_type"):
        return f"'{name}' in {origin} should be a section; write it as [{name}], with keys below."
    return f"'{name}' in {origin} {problem['msg'].removeprefix('Input ')}; change it there."


def check_variable_names(variables: Iterable[str]) -> None:
    """Only near misses are refused, since Kubernetes makes CHIMEIN_ variables of its own."""
    known = [name.upper().replace(".", "__") for name in setting_names()] + ["CONFIG"]
    for variable in variables:
        name = variable.upper().removeprefix(ENV_PREFIX)
        if name == variable.upper() or name in known or name.startswith(_TABLES):
            continue
        if close := get_close_matches(name, known, n=1, cutoff=0.75):
            raise SettingsError(
                f"Unknown variable {variable}; did you mean {ENV_PREFIX}{close[0]}?"
            )


def _has(layer: Any, place: Sequence[str]) -> bool:
    for part in place:
        if not isinstance(layer, Mapping):
            break
        if part not in layer:
            return False
        layer = layer[part]
    return True


def _suggestion(place: Sequence[str]) -> str:
    known = [*setting_names(), *Settings.model_fields]
    if place[0] == "channels":
        known = [f"channels.{place[1]}.{name}" for name in ChannelSettings.model_fields]
    if place[0] in ("endpoints", "tools"):
        model: type[BaseModel] = EndpointSettings if place[0] == "endpoints" else ToolSettings
        known = [f"{place[0]}.{place[1]}.{name}" for name in model.model_fields]
    if place[0] == "docs":
        known = [f"docs.{place[1]}.{name}" for name in DocsSettings.model_fields]
    # In TOML a key belongs to the last section above it, so a right key often lands in a wrong one.
    if moved := [name for name in known if name.rpartition(".")[2] == place[-1]]:
        section = moved[0].rpartition(".")[0]
        return f"move it {f'under [{section}]' if section else 'above the first section'}"
    prefix = "".join(f"{part}." for part in place[:-1])
    siblings = [name.removeprefix(prefix) for name in known if name.startswith(prefix)]
    if close := get_close_matches(place[-1], siblings, n=1):
        return f"change it to '{prefix}{close[0]}'"
    return "remove it, or see config.example.toml for the right name"
