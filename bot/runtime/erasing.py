"""Erasing from the database, its log and every cache, in step with the messages coming in."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime, timedelta

from bot.runtime.services import Services
from bot.settings.layers import Channel
from core.clock import Clock
from core.conversation.events import Message, Server
from core.knowledge.answers import LEARNT
from storage.errors import UnavailableError

_log = logging.getLogger(__name__)

_SWEEP_SECONDS, _RETRY_SECONDS = 3600, 2
_STILL_SERVED = timedelta(minutes=5)


async def forget_person(services: Services, server: Server, person_id: str, now: datetime) -> int:
    """Returns how many messages went."""
    await services.members.change(server, person_id, forgotten_at=now)
    await services.channel_locks.settle()  # One of theirs may be halfway in.
    for policy in services.policies:
        policy.let_go(server, lambda message: message.author.id == person_id)
    count = await services.erasure.person(server, person_id)
    await _let_go(services, server, lambda message: False)
    return count


async def erase_server(services: Services, server: Server) -> None:
    for policy in services.policies:
        policy.let_go(server, lambda message: True)
    await services.channel_locks.settle()
    while True:  # Slack says so only once.
        with suppress(UnavailableError):
            await services.erasure.server(server)
            break
        await asyncio.sleep(_RETRY_SECONDS)
    await _let_go(services, server, lambda message: True)
    _log.info("Removed from %s server %s, whose data is now erased.", *server)


async def expire(services: Services, server: Server, now: datetime) -> int:
    rules = (await services.rulebook.layered(server, Channel("", "", False))).rules
    before = now - timedelta(days=rules.retention_days)
    answers = await services.library.answers.of(server)
    if count := await services.erasure.expired(server, before, now):
        await _let_go(services, server, lambda message: message.time < before)
    elif any(a.standing in LEARNT and a.post.time < before for a in answers):
        await services.library.let_go(server)
    return count


async def sweep(services: Services, now: datetime) -> None:
    count = 0
    # Whoever serves a server sweeps it, since only that process can clear its own caches.
    others = await services.presence.served_since(now - _STILL_SERVED) - services.served
    for server in set(await services.erasure.servers()) - others:
        count += await expire(services, server, now)
        if services.is_shared and not server.server:  # Other processes erase from Discord's DMs.
            await drop_caches(services, server)
    await services.erasure.scrub()
    if count:
        _log.info("Erased %d messages that had passed their retention.", count)


async def sweep_for_ever(services: Services, clock: Clock) -> None:
    while True:
        try:
            await sweep(services, clock.now())
        except Exception:
            _log.exception("Could not erase expired messages; it is tried again in an hour.")
        await asyncio.sleep(_SWEEP_SECONDS)


async def drop_caches(services: Services, server: Server) -> None:
    for cache in (services.contexts, services.rulebook, services.members, services.open_questions):
        cache.let_go(server)
    await services.library.let_go(server)
    await services.ear.forget_server(server)


async def _let_go(services: Services, server: Server, is_erased: Callable[[Message], bool]) -> None:
    # Twice: whoever is at work now may have read the old rows, and may yet put them in a cache.
    for _ in range(2):
        await drop_caches(services, server)
        await services.channel_locks.settle()
    for policy in services.policies:
        policy.let_go(server, is_erased)
    await services.erasure.scrub()
