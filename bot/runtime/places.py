"""The rules for a place on one connection, whose platform knows its name and who can see it."""

from bot.runtime.outlet import Outlet
from bot.runtime.rulebook import Rulebook
from bot.settings.layers import Channel, Layered
from core.conversation.events import Space, Visibility
from core.policy.rules import Rules


class Places:
    def __init__(self, rulebook: Rulebook, outlet: Outlet) -> None:
        self._rulebook = rulebook
        self._outlet = outlet

    async def rules(self, space: Space, visibility: Visibility) -> Rules:
        """Threads follow their channel."""
        return (await self.layered(space, visibility)).rules

    async def rules_at(self, space: Space) -> Rules:
        """For when no message says how visible the place is. An unknown one counts as private."""
        channel = await self._outlet.channel(space)
        is_public = channel and not channel.is_private
        return await self.rules(space, Visibility.PUBLIC if is_public else Visibility.PRIVATE)

    async def layered(self, space: Space, visibility: Visibility) -> Layered:
        # Only a pattern needs the name, and on Slack the name costs a call.
        has_patterns = any(s.startswith("#") for s in await self._rulebook.overrides(space.home))
        name = await self.name(space) if has_patterns and visibility is not Visibility.DM else ""
        channel = Channel(space.channel, name, visibility is Visibility.PRIVATE)
        return await self._rulebook.layered(space.home, channel)

    async def name(self, space: Space) -> str:
        channel = await self._outlet.channel(space)
        return channel.name if channel else ""
