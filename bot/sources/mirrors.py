"""The bot's copies of pins and FAQ channels, and which FAQ channels it may quote just now."""

import asyncio
import time
from dataclasses import replace

from cachetools import LRUCache

from bot.history.fetches import HistoryFetches
from bot.outlet import Outlet
from bot.rules import ChannelRules, Rulebook
from bot.settings.layers import Channel
from core.caches import evict_where
from core.conversation.events import Message, Server, Space, Visibility
from core.evidence import Destination
from core.policy.rules import Mode
from core.sources.answers import LEARNT, Standing, answer_from, faq_post, may_teach, trusted_as
from storage.answers import AnswerRepository
from storage.errors import UnavailableError
from storage.members import MemberRepository

_MOST_FAQ_POSTS, _QUICK_READINGS = 500, 5
_TRUE_FOR_SECONDS, _RETRY_SECONDS = 6 * 3600, 60
_REPLY_WAITS_SECONDS = 25
"""After that, a reply goes on with the copy that there is, while the reading goes on too."""

_Key = tuple[Space, Standing]


class Mirrors:
    """Serves one connection. Callers must not hold a channel's lock, but for `invalidate`."""

    def __init__(
        self,
        outlet: Outlet,
        rules: ChannelRules,
        rulebook: Rulebook,
        fetches: HistoryFetches,
        answers: AnswerRepository,
        members: MemberRepository,
        trusted: list[str],
        staff: list[str],
    ) -> None:
        self._staff = staff
        self._outlet, self._rules, self._rulebook, self._fetches = outlet, rules, rulebook, fetches
        self._answers, self._members, self._trusted = answers, members, trusted
        self._true_until: LRUCache[_Key, float] = LRUCache(10_000)
        self._readings: dict[_Key, asyncio.Task[int | None]] = {}

    def invalidate(self, space: Space, standing: Standing) -> None:
        """Have them read again before they are next used. Slack pins a thread's to its channel."""
        evict_where(self._true_until, lambda k: k[0].parent == space.parent and k[1] is standing)

    def invalidate_server(self, server: Server) -> None:
        evict_where(self._true_until, lambda key: key[0].home == server)

    async def close(self) -> None:
        for reading in (readings := list(self._readings.values())):
            reading.cancel()
        await asyncio.gather(*readings, return_exceptions=True)

    async def destination(self, space: Space, visibility: Visibility) -> Destination:
        """The place as it now is.

        Its pins and FAQ channels are read first, if they may have changed.
        """
        if visibility is Visibility.DM:
            return Destination(space, visibility)
        faqs = await self.shared_faqs(space.home)
        wanted = [(Space(*space.home, channel_id), Standing.FAQ) for channel_id in faqs]
        if (await self._rules.at(space, visibility)).mode is not Mode.OFF:
            wanted += [(place, Standing.PINNED) for place in {space.parent, space}]
        deadline = time.monotonic() + _REPLY_WAITS_SECONDS
        while (left := deadline - time.monotonic()) > 0 and (readings := self._start(wanted)):
            done, _ = await asyncio.wait(readings, timeout=left)
            for reading in done:
                reading.result()
        return Destination(space, visibility, await self._rules.name(space), faqs)

    async def shared_faqs(self, server: Server) -> list[str]:
        """The FAQ channels that are on, and that all who could read them when shared still can."""
        shared = []
        for channel_id in await self._rulebook.faq_channels(server):
            space = Space(*server, channel_id)
            if (channel := await self._outlet.channel(space)) is None:
                continue
            is_on = (await self._rules.given(channel, space, None)).rules.mode is not Mode.OFF
            if is_on and channel.admits_all(await self._readers_when_shared(space, channel)):
                shared.append(channel_id)
        return shared

    async def share_faq(self, space: Space) -> int | None:
        """Make it an FAQ channel as it now is, and read it. None if the platform will not say."""
        self._outlet.invalidate(space)
        if channel := await self._outlet.channel(space):
            await self._rulebook.set(space.home, space.channel, "faq_readers", channel.readers_now)
        await self._rulebook.set(space.home, space.channel, "faq", True)
        self.invalidate(space, Standing.FAQ)
        (reading,) = self._start([(space, Standing.FAQ)])
        return await asyncio.shield(reading)

    async def refresh_stored(self, server: Server, pause_seconds: float) -> None:
        """Read again each place that there are copies from, so that none outlives its original."""
        copies = (a for a in await self._answers.of(server) if a.standing not in LEARNT)
        places = {
            (a.post.space.parent if a.standing is Standing.FAQ else a.post.space, a.standing)
            for a in copies
        }
        for number, (space, standing) in enumerate(places):
            channel = await self._outlet.channel(space)
            # Nothing new is read where the bot is off. A channel that is gone reads as empty.
            if (
                not channel
                or (await self._rules.given(channel, space, None)).rules.mode is not Mode.OFF
            ):
                await asyncio.sleep(pause_seconds * (number >= _QUICK_READINGS))
                await asyncio.gather(*map(asyncio.shield, self._start([(space, standing)])))

    async def _readers_when_shared(self, space: Space, channel: Channel) -> list[str]:
        """A channel that the config file names counts as shared when it is first seen."""
        own = (await self._rulebook.overrides(space.home)).get(space.channel)
        if own and own.faq_readers is not None:
            return own.faq_readers
        held = (a for a in await self._answers.of(space.home) if space.holds(a.post.space))
        was_public = any(a.standing is Standing.FAQ and not a.is_private for a in held)
        readers = replace(channel, is_private=channel.is_private and not was_public).readers_now
        await self._rulebook.set(space.home, space.channel, "faq_readers", readers)
        return readers

    def _start(self, wanted: list[_Key]) -> list[asyncio.Task[int | None]]:
        """The readings that those copies wait for, begun if need be."""
        for key in wanted:
            if key not in self._readings and self._true_until.get(key, 0) <= time.monotonic():
                # Set first, so that an invalidation during the reading brings another.
                self._true_until[key] = time.monotonic() + _RETRY_SECONDS
                self._readings[key] = asyncio.create_task(self._read(*key))
        return [self._readings[key] for key in wanted if key in self._readings]

    async def _read(self, space: Space, standing: Standing) -> int | None:
        try:
            count = await self._mirror(space, standing)
        except UnavailableError:
            self._true_until.pop((space, standing), None)
            raise
        finally:
            del self._readings[space, standing]
        if count is not None and (space, standing) in self._true_until:
            self._true_until[space, standing] = time.monotonic() + _TRUE_FOR_SECONDS
        return count

    async def _is_vouched_for(self, pin: Message) -> bool:
        if (pinner := await self._outlet.pinner_of(pin)) is None:
            return True
        people = (person for person in dict.fromkeys((pin.author, pinner)) if not person.relay)
        return any(
            [
                trusted_as(p, self._staff) or await self._outlet.is_admin(pin.space, p)
                for p in people
            ]
        )

    async def _mirror(self, space: Space, standing: Standing) -> int | None:
        is_faq = standing is Standing.FAQ
        hearsay: set[str] = set()

        async def pins() -> list[Message] | None:
            pinned = await self._outlet.pins(space)
            hearsay.update([pin.id for pin in pinned or () if not await self._is_vouched_for(pin)])
            return pinned

        fetch = self._outlet.history(space, _MOST_FAQ_POSTS) if is_faq else pins()
        async with self._fetches.fetched(space, fetch, with_new=is_faq) as found:
            if found is None and is_faq:  # Its posts are kept up by their own events too.
                return None
            admitted = await self._members.admitted(found or ())
            kept = [message for message in admitted if may_teach(message, self._outlet.me)]
            posts = [
                faq_post(message, before)
                if is_faq
                else answer_from(message, standing, None, trusted_as(message.author, self._trusted))
                for before, message in zip([None, *kept], kept, strict=False)
            ]
            answers = [replace(post, is_hearsay=post.post.id in hearsay) for post in posts if post]
            held = await self._answers.of(space.home)
            if answers or any(a.standing is standing and space.holds(a.post.space) for a in held):
                await self._answers.mirror(space, standing, answers)
        return None if found is None else len(answers)
