"""The one list of generators, and the one list of platforms.

Another package adds to them with an entry point in the group `chimein.generators` or
`chimein.platforms`. docs/extending.md says what each must point at. Nothing is imported until it is
used, and a built-in name cannot be taken over.
"""

from collections.abc import Iterable, Mapping
from importlib.metadata import EntryPoint, entry_points
from typing import Any

from bot.errors import SettingsError

GENERATORS = {
    "instruct": "bot.generators:instruct",
    "endpoint": "bot.generators:endpoint",
    "icred-lm": "bot.generators:icred_lm",
    "icred": "bot.generators:icred",
    "none": "bot.generators:none",
}
PLATFORMS = {
    "discord": "bot.adapters.discord.platform:DISCORD",
    "slack": "bot.adapters.slack.platform:SLACK",
}
_BUILT_IN = {"chimein.generators": GENERATORS, "chimein.platforms": PLATFORMS}


def known_generator(name: str, endpoints: Iterable[str] = ()) -> str:
    """Raises ValueError, for the settings to report."""
    if name not in GENERATORS and name not in (known := _registered("chimein.generators")):
        raise ValueError(
            f"there is no generator '{name}'; choose from {', '.join((*known, *endpoints))}"
        )
    return name


def generator_loader(name: str) -> Any:
    return _load(_registered("chimein.generators")[known_generator(name)])


def platforms() -> list[Any]:
    return [_load(entry) for entry in _registered("chimein.platforms").values()]


def _registered(group: str) -> Mapping[str, EntryPoint]:
    found = {name: EntryPoint(name, target, group) for name, target in _BUILT_IN[group].items()}
    for entry in entry_points(group=group):
        found.setdefault(entry.name, entry)
    return found


def _load(entry: EntryPoint) -> Any:
    try:
        return entry.load()
    except (ImportError, AttributeError) as error:
        raise SettingsError(
            f"The plugin '{entry.name}' cannot be loaded from {entry.value} ({error}); install "
            "its package again, or remove it."
        ) from error
