"""The settings in force in each channel. Admins' changes to them apply at once, and persist."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from cachetools import LRUCache

from bot.concurrency import KeyedLocks
from bot.outlet import Outlet
from bot.settings import Settings
from bot.settings.layers import SERVER, Channel, Layered, Override, layered
from core.conversation.events import Server, Space, Visibility
from core.guard.guard import Guard
from core.guard.links import WELL_KNOWN_SITES, AllowList
from core.policy.rules import Rules
from storage.overrides import OverrideRepository


class Rulebook:
    def __init__(self, settings: Settings, repository: OverrideRepository) -> None:
        self._settings = settings
        self._repository = repository
        self._held: LRUCache[Server, Mapping[str, Override]] = LRUCache(5000)
        self._layered: LRUCache[tuple[Server, Channel], tuple[object, Layered]] = LRUCache(5000)
        """Each with the overrides that it was made from."""
        self._locks = KeyedLocks()

    async def layered(self, server: Server, channel: Channel) -> Layered:
        overrides, known = await self.overrides(server), self._layered.get((server, channel))
        if known is None or known[0] is not overrides:
            known = overrides, layered(self._settings, overrides, channel)
            self._layered[server, channel] = known
        return known[1]

    async def overrides(self, server: Server) -> Mapping[str, Override]:
        if (held := self._held.get(server)) is None:
            async with self._locks[server]:
                stored = await self._repository.load(server)
                held = {scope: Override(**values) for scope, values in stored.items()}
                self._held[server] = held
        return held

    async def faq_channels(self, server: Server) -> list[str]:
        return await self.channels_with(server, "faq")

    async def channels_with(self, server: Server, name: str) -> list[str]:
        """Those that have that setting turned on. The config file's may be on any server."""
        chosen = {key: getattr(own, name) for key, own in self._settings.channels.items()}
        for scope, own in (await self.overrides(server)).items():
            if name in own.model_fields_set:
                chosen[scope] = getattr(own, name)
        return [channel for channel, value in chosen.items() if value]

    async def set(self, server: Server, scope: str, name: str, value: Any) -> None:
        """`value` is as the config file would hold it, or None to unset. Raises ValidationError."""
        if value is not None:
            Override(**{name: value})
        async with self._locks[server]:
            stored = await self._repository.load(server)
            values = stored.pop(scope, {}) | {name: value}
            if kept := {key: held for key, held in values.items() if held is not None}:
                stored[scope] = kept
            await self._repository.save(server, stored)
            self._held.pop(server, None)

    def evict(self, server: Server) -> None:
        self._held.pop(server, None)


class ChannelRules:
    """The rules for each place on one connection, whose platform knows its name and its readers.

    Threads follow their channel. `visibility` is what a message there says. Where it is None, and
    the platform will not say either, the place counts as private.
    """

    def __init__(self, rulebook: Rulebook, outlet: Outlet) -> None:
        self._rulebook = rulebook
        self._outlet = outlet

    async def at(self, space: Space, visibility: Visibility | None = None) -> Rules:
        """It may ask the platform, so the caller must not hold a channel's lock."""
        return (await self.layered(space, visibility)).rules

    async def layered(self, space: Space, visibility: Visibility | None = None) -> Layered:
        """With the origin of each rule."""
        channel = None if visibility is Visibility.DM else await self._outlet.channel(space)
        return await self.given(channel, space, visibility)

    async def look_up(self, space: Space, visibility: Visibility | None) -> Channel | None:
        """The half of `layered` that asks the platform. For a new message it seldom has to."""
        if visibility is Visibility.DM:
            return None
        overrides = await self._rulebook.overrides(space.home)
        has_role = SERVER in overrides and overrides[SERVER].member_role
        is_needed = visibility is None or has_role or any(s.startswith("#") for s in overrides)
        return await self._outlet.channel(space) if is_needed else None

    async def given(
        self, channel: Channel | None, space: Space, visibility: Visibility | None
    ) -> Layered:
        """The other half, which is safe under a channel's lock."""
        if channel is None:
            channel = Channel(space.channel, "", visibility in (None, Visibility.PRIVATE))
        elif visibility is Visibility.PRIVATE:
            channel = replace(channel, is_private=True)
        return await self._rulebook.layered(space.home, channel)

    async def name(self, space: Space) -> str:
        channel = await self._outlet.channel(space)
        return channel.name if channel else ""


def allowed_sites(settings: Settings, rules: Rules) -> list[str]:
    """The operator's sites and the well-known ones, as the server's admins have changed them."""
    sites = [*settings.allowed_links, *(WELL_KNOWN_SITES if settings.well_known_links else ())]
    added = [change[1:] for change in rules.link_changes if change.startswith("+")]
    return [s for s in dict.fromkeys((*sites, *added)) if f"-{s}" not in rules.link_changes]


def guard_for(settings: Settings, rules: Rules) -> Guard:
    return Guard(AllowList(allowed_sites(settings, rules)), settings.longest_reply)
