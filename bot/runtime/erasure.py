"""Erasing from the database, its log and every cache, in step with the messages coming in."""

import asyncio
import itertools
import logging
from collections.abc import Callable
from datetime import datetime, timedelta

from tenacity import AsyncRetrying, retry_if_exception_type, wait_fixed

from bot.runtime.services import Services, database_location
from bot.settings.layers import Channel
from core.clock import Clock
from core.conversation.events import Message, Server
from core.sources.answers import LEARNT
from storage.backups import erase_replaced_copies
from storage.errors import UnavailableError

_log = logging.getLogger(__name__)

REVOKED, REVOKED_GRACE = "token revoked", timedelta(days=7)
"""The notice that says since when a server's token is refused, and how long its data then stays."""
_SWEEP_SECONDS, _RETRY_SECONDS = 3600, 2
_STILL_SERVED = timedelta(minutes=5)


async def forget_person(services: Services, server: Server, person_id: str, now: datetime) -> int:
    """Returns how many messages went."""
    await services.store.members.change(server, person_id, forgotten_at=now, time_zone="")
    await services.store.quotations.withdraw_person(server, person_id)
    await services.store.notes.drop_those_for(server, person_id)
    await drop_replies_to(services, server, person_id)
    count = await services.store.erasure.person(server, person_id, now)
    await _evict(services, server, lambda message: False)
    # This reads every message of the server, so their words go first.
    await services.store.erasure.name(server, person_id)
    await _evict(services, server, lambda message: False)
    return count


async def drop_replies_to(services: Services, server: Server, person_id: str) -> None:
    await services.shared.channel_locks.settle()  # One of their messages may be halfway in.
    for policy in services.shared.policies:
        policy.evict(server, lambda message: message.author.id == person_id)


async def erase_server(services: Services, server: Server) -> None:
    """It waits for the database if need be, since Slack says only once that the bot was removed."""
    for policy in services.shared.policies:
        policy.evict(server, lambda message: True)
    await services.shared.channel_locks.settle()
    insisting = AsyncRetrying(
        retry=retry_if_exception_type(UnavailableError), wait=wait_fixed(_RETRY_SECONDS)
    )
    await insisting(services.store.erasure.server, server)
    await _evict(services, server, lambda message: True)
    await services.sources.libraries.erase_sites(server)
    _log.info("Removed from %s server %s, whose data is now erased.", *server)


async def expire(services: Services, server: Server, now: datetime) -> int:
    rules = (await services.rulebook.layered(server, Channel("", "", False))).rules
    before = now - timedelta(days=rules.retention_days)
    answers = await services.store.answers.of(server)
    if count := await services.store.erasure.expired(server, before, now):
        await services.history.drop_before(server, before)  # This comes too often to start afresh.
        services.questions.drop_before(server, before)
        await _evict(services, server, lambda message: message.time < before, keep_history=True)
    elif any(a.standing in LEARNT and a.post.time < before for a in answers):
        services.store.answers.evict(server)
        await services.sources.rebuild(server)
    return count


async def sweep(services: Services, now: datetime) -> None:
    count = 0
    # Whoever serves a server sweeps it, since only that process can clear its own caches.
    others = (
        await services.store.presence.served_since(now - _STILL_SERVED) - services.shared.served
    )
    for server in set(await services.store.erasure.servers()) - others:
        count += await expire(services, server, now)
        if (
            services.store.is_shared and not server.server
        ):  # Other processes erase from Discord's DMs.
            await drop_caches(services, server)
    await services.store.erasure.scrub()
    settings = services.settings
    before = now - timedelta(days=settings.retention_days)
    await asyncio.to_thread(erase_replaced_copies, database_location(settings), before)
    if count:
        _log.info("Erased %d messages that had passed their retention.", count)


async def erase_revoked(services: Services, now: datetime) -> None:
    for server in await services.store.erasure.servers():
        since = await services.store.posts.notice_of(server, REVOKED)
        if since and datetime.fromisoformat(since) + REVOKED_GRACE <= now:
            await erase_server(services, server)


async def sweep_for_ever(services: Services, clock: Clock) -> None:
    for number in itertools.count():
        try:
            await sweep(services, clock.now())
            if number:  # At the start, a new token may be just about to connect.
                await erase_revoked(services, clock.now())
        except Exception:
            _log.exception("Could not erase expired messages; it is tried again in an hour.")
        await asyncio.sleep(_SWEEP_SECONDS)


async def drop_caches(services: Services, server: Server, keep_history: bool = False) -> None:
    if not keep_history:
        services.history.evict(server)
        services.questions.evict(server)
    for generator in services.generators.values():
        generator.forget(lambda room: room.home == server)
    services.store.evict(server)
    services.rulebook.evict(server)
    await services.sources.rebuild(server)
    await services.listener.forget_server(server)


async def _evict(
    services: Services,
    server: Server,
    is_erased: Callable[[Message], bool],
    keep_history: bool = False,
) -> None:
    # Twice: whoever is at work now may have read the old rows, and may yet put them in a cache.
    for _ in range(2):
        await drop_caches(services, server, keep_history)
        await services.shared.channel_locks.settle()
    for policy in services.shared.policies:
        policy.evict(server, is_erased)
    await services.store.erasure.scrub()
