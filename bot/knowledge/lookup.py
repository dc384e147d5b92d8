"""Looking for a source on behalf of one connection."""

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING

from bot.knowledge.curator import Curator
from bot.knowledge.library import Audience
from bot.runtime.locks import KeyedLocks
from bot.runtime.outlet import Outlet
from bot.runtime.places import Places
from bot.runtime.services import Services
from bot.runtime.turns import WithheldError
from core.conversation.events import Space, Visibility
from core.knowledge.answers import Standing
from core.knowledge.citing import citation
from core.knowledge.passages import Passage, Post
from core.knowledge.questions import Query
from core.policy.decisions import Reason
from core.policy.rules import Mode
from storage.errors import UnavailableError

if TYPE_CHECKING:
    from core.knowledge.finder import Finding

_log = logging.getLogger(__name__)


class Lookup:
    def __init__(
        self,
        services: Services,
        outlet: Outlet,
        places: Places,
        curator: Curator,
        locks: KeyedLocks,
    ) -> None:
        self._library = services.library
        self._rulebook = services.rulebook
        self._outlet = outlet
        self._places = places
        self._curator = curator
        self._channel_locks = locks

    async def audience(self, space: Space, visibility: Visibility) -> Audience:
        """Pins and FAQ channels are read when first needed, as they may have changed unheard."""
        if visibility is Visibility.DM:
            return Audience(space, visibility, "", ())
        faqs = []
        for channel_id in await self._rulebook.faq_channels(space.home):
            faq = Space(*space.home, channel_id)
            if (await self._places.rules_at(faq)).mode is not Mode.OFF:
                faqs.append(channel_id)
                await self._mirror(faq, Standing.FAQ)
        if (await self._places.rules(space, visibility)).mode is not Mode.OFF:
            for place in (space.parent, space):
                await self._mirror(place, Standing.PINNED)
        return Audience(space, visibility, await self._places.name(space), faqs)

    async def find(
        self, queries: Sequence[Query], audience: Audience, reason: Reason = Reason.MENTION
    ) -> "Finding | None":
        """If the search fails, there is no source."""
        try:
            if not queries or not await self._library.has_any(audience):
                return None
            async with self._library.turns.take(audience.space.home, reason):
                return await self._library.find(queries, audience)
        except (WithheldError, UnavailableError):
            raise
        except Exception:
            _log.exception("The search for a source failed.")
            return None

    def citation(self, passage: Passage) -> str:
        origin = passage.origin
        if isinstance(origin, Post) and origin.id:
            return citation(passage, self._outlet.link_to(origin.space, origin.id))
        return citation(passage)

    async def _mirror(self, space: Space, standing: Standing) -> None:
        async with self._channel_locks[space.parent]:
            if not self._curator.is_mirrored(space, standing):
                await self._curator.mirror(space, standing)
