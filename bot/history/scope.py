"""Which other channels a reply may quote, once an admin has widened recall to the server."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from bot.outlet import Outlet
from bot.rules import ChannelRules
from bot.settings.layers import Channel
from core.conversation.events import Space, Visibility
from core.evidence import Destination
from core.policy.rules import Mode, Recall
from core.search.channels import channels_named_in
from storage.records import RecordRepository

MOST_CHANNELS = 200


@dataclass(frozen=True)
class RecallScope:
    outlet: Outlet
    rules: ChannelRules
    records: RecordRepository

    async def widened(self, here: Destination, only: Collection[str] | None = None) -> Destination:
        """With its `recalls`. The platform itself is asked about the channels of `only`."""
        space, here = here.space, replace(here, recalls={})
        if only is not None and not set(only) - {space.channel}:
            return here
        recall = (await self.rules.at(space, here.visibility)).recall
        # Nobody else reads a DM, so it may draw on a public channel that its member names.
        is_named_in_a_dm = here.visibility is Visibility.DM and only and recall is not Recall.OFF
        if not (recall is Recall.SERVER or is_named_in_a_dm):
            return here
        if only is None:
            others = await self.channels(space)
        else:
            others = [Space(*space.home, channel_id) for channel_id in only]
            for each in (space.parent, *others):
                self.outlet.invalidate(each)
        if here.visibility is Visibility.DM:
            return replace(here, recalls=await self._open_to_member(here, others))
        own = await self.outlet.channel(space.parent)
        if own is None or await self.outlet.has_outsiders(space.parent):
            return here
        recalls = {}
        for other in (other for other in others if other != space.parent):
            channel = await self.outlet.channel(other)
            if channel and _is_open_to(channel, own) and await self.is_on(other):
                recalls[other.channel] = (
                    Visibility.PRIVATE if channel.is_private else Visibility.PUBLIC
                )
        return replace(here, recalls=recalls)

    async def for_request(self, here: Destination, text: str) -> Destination:
        here = await self.widened(here)
        if here.recalls or here.visibility is not Visibility.DM:
            return here
        names = {each: await self.rules.name(each) for each in await self.channels(here.space)}
        named, _ = channels_named_in(text, names, without_mark=True)
        return await self.widened(here, {each.channel for each in named})

    async def channels(self, here: Space) -> list[Space]:
        """Those of the server that have stored messages, less other people's DMs."""
        listed = {channel.id for channel in await self.outlet.channels(here.home)}
        stored = await self.records.channels(here.home)
        return [c for c in stored if not listed or c.channel in {*listed, here.channel}][
            :MOST_CHANNELS
        ]

    async def _open_to_member(
        self, here: Destination, others: Sequence[Space]
    ) -> dict[str, Visibility]:
        """A DM may draw on the public channels, if its member can read them all."""
        if not (here.member and await self.outlet.reads_public_channels(here.space, here.member)):
            return {}
        recalls = {}
        for other in (other for other in others if other != here.space.parent):
            channel = await self.outlet.channel(other)
            is_public = channel and not (channel.is_private or channel.guards_history)
            if channel and is_public and not channel.barred and await self.is_on(other):
                recalls[other.channel] = Visibility.PUBLIC
        return recalls

    async def is_on(self, channel: Space, visibility: Visibility | None = None) -> bool:
        rules = await self.rules.at(channel, visibility)
        return rules.mode is not Mode.OFF and rules.recall is not Recall.OFF


def _is_open_to(channel: Channel, own: Channel) -> bool:
    """Whether all who read `own` can read it. If it is private, the readers must be known."""
    is_known = not channel.is_private or bool(own.is_private and own.readers and channel.readers)
    return is_known and not channel.guards_history and channel.admits_all(own.readers_now)
