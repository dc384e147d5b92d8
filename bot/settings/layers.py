"""The rules for one channel, from the config file and what admins have set over it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from fnmatch import fnmatchcase
from typing import Any

from pydantic import AwareDatetime

from bot.settings.model import ChannelSettings, RetentionDays, RuleSettings, Settings
from core.policy.rules import Mode, Rules

SERVER = "*server"
EVERYBODY = "*"
_PRIVACY = "being a private channel"
_NAMES = tuple(field.name for field in fields(Rules))


class Override(ChannelSettings):
    """What has been set by command in one scope: SERVER, "#" and a pattern, or a channel's id."""

    generator: str = Rules.generator
    """Any name, since a plugin may have been removed since. It counts only while it is loaded."""
    muted_until: AwareDatetime | None = None
    link_changes: tuple[str, ...] = ()
    sites: tuple[str, ...] = ()
    """The websites that the server's admins have added as sources."""
    member_role: str = Rules.member_role
    faq_readers: list[str] | None = None
    """Who could read an FAQ channel when it was shared, as in `Channel.readers_now`."""
    retention_days: RetentionDays = Rules.retention_days


@dataclass(frozen=True)
class Channel:
    id: str
    name: str
    is_private: bool
    readers: frozenset[str] = frozenset()
    """Of a private channel, the ids of the roles and members that are let in, where that is known.
    """
    barred: frozenset[str] = frozenset()
    """The ids of the roles and members that are kept out by name."""
    topic: str = ""
    guards_history: bool = False
    """Some who can see it may not read its past, so that is never quoted elsewhere."""

    def admits_all(self, readers: Collection[str]) -> bool:
        """Given an earlier `readers_now`, whether all who could read it then still can."""
        let_in = {reader for reader in readers if not reader.startswith("-")}
        none_barred = all(f"-{key}" in readers for key in self.barred)
        return none_barred and (not self.is_private or let_in <= self.readers)

    @property
    def readers_now(self) -> list[str]:
        let_in = sorted(self.readers) if self.is_private else [EVERYBODY]
        return [*let_in, *sorted(f"-{key}" for key in self.barred)]


@dataclass(frozen=True)
class Layered:
    rules: Rules
    origins: Mapping[str, str]
    """Where each value that is not a default comes from, in words."""

    @property
    def is_off_for_privacy(self) -> bool:
        return self.rules.mode is Mode.OFF and self.origins.get("mode") == _PRIVACY


def layered(settings: Settings, overrides: Mapping[str, Override], channel: Channel) -> Layered:
    """The narrowest scope wins. Of two patterns that match, the longer does."""
    name = channel.name.casefold()
    patterns = [s for s in overrides if s.startswith("#") and fnmatchcase(name, s[1:])]
    # Naming a server or a pattern is no consent to read private channels, which the admin who
    # does it may not even see.
    for_members = SERVER in overrides and overrides[SERVER].member_role in channel.readers
    is_private = channel.is_private and not for_members
    private = [(_PRIVACY, RuleSettings(mode=settings.private_mode))] if is_private else []
    starts_off = settings.private_mode is Mode.OFF
    layers: list[tuple[str, RuleSettings | None]] = [
        ("the config", settings),
        *(() if starts_off else private),
        ("this server", overrides.get(SERVER)),
        *((f"the pattern {scope[1:]}", overrides[scope]) for scope in sorted(patterns, key=len)),
        *(private if starts_off else ()),
        ("the config, for this channel", settings.for_channel(channel.id)),
        ("this channel", overrides.get(channel.id)),
    ]
    values: dict[str, Any] = {}
    origins = {}
    for origin, layer in layers:
        for key in layer.model_fields_set.intersection(_NAMES) if layer else ():
            value = getattr(layer, key)
            is_shorter_mute = key == "muted_until" and key in values and value < values[key]
            if not is_shorter_mute and (key != "generator" or value in settings.generators):
                values[key], origins[key] = value, origin
    return Layered(Rules(**values), origins)
