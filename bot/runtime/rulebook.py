"""The settings in force, and admins' changes to them, which apply at once and persist."""

from collections.abc import Mapping
from typing import Any

from bot.runtime.locks import KeyedLocks
from bot.settings import Settings
from bot.settings.layers import Channel, Layered, Override, layered
from core.conversation.events import Server
from core.recent import Recent
from storage.overrides import OverrideRepository


class Rulebook:
    def __init__(self, settings: Settings, repository: OverrideRepository) -> None:
        self._settings = settings
        self._repository = repository
        self._held: Recent[Server, Mapping[str, Override]] = Recent(5000)
        self._locks = KeyedLocks()

    async def layered(self, server: Server, channel: Channel) -> Layered:
        return layered(self._settings, await self.overrides(server), channel)

    async def overrides(self, server: Server) -> Mapping[str, Override]:
        if (held := self._held.get(server)) is None:
            async with self._locks[server]:
                stored = await self._repository.load(server)
                held = {scope: Override(**values) for scope, values in stored.items()}
                self._held.put(server, held)
        return held

    async def faq_channels(self, server: Server) -> list[str]:
        """Those of the config file may be on any server."""
        chosen = {key: True for key, own in self._settings.channels.items() if own.faq}
        for scope, own in (await self.overrides(server)).items():
            if "faq" in own.model_fields_set:
                chosen[scope] = own.faq
        return [channel for channel, is_faq in chosen.items() if is_faq]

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
            self._held.drop(server)

    def let_go(self, server: Server) -> None:
        self._held.drop(server)
