"""Erasing a workspace that removed the app while the bot was down, and so could not say so.

A token is also revoked when the operator reinstalls the app, so they get a week to put in the new
one. Slack allows 14 business days.
"""

import asyncio
import hashlib
from datetime import UTC, datetime, timedelta

from bot.adapters.slack.incoming import PLATFORM
from bot.runtime.erasure import erase_server
from bot.runtime.services import Services
from core.conversation.events import Server

GRACE = timedelta(days=7)
_REVOKED, _TOKEN = "token revoked", "token digest"


async def note_connected(services: Services, token: str, server: Server) -> None:
    await services.store.posts.drop_notices(server, _REVOKED)
    await services.store.posts.drop_notices(server, _TOKEN)
    await services.store.posts.claim_notice(server, _digest(token), _TOKEN)
    if waiting := services.shared.erasures_due.pop(server, None):
        waiting.cancel()


async def note_revoked(services: Services, token: str) -> str:
    """Erase its workspace if the week is over. Returns what will happen, for the operator."""
    posts, now, said = services.store.posts, datetime.now(UTC), ""
    for server in await _workspaces_of(services, token):
        if not (first := await posts.notice_of(server, _REVOKED)):
            await posts.claim_notice(server, first := now.isoformat(), _REVOKED)
        due = datetime.fromisoformat(first) + GRACE
        if due <= now:
            await erase_server(services, server)
            said = " The workspace's data has now been erased."
        elif server not in services.shared.erasures_due:
            erasing = asyncio.create_task(_erase_at(services, server, (due - now).total_seconds()))
            services.shared.erasures_due[server] = erasing
            said = f" If it is still refused on {due:%Y-%m-%d}, the workspace's data is erased."
    return said


async def _erase_at(services: Services, server: Server, seconds: float) -> None:
    """For a process that goes on with other connections. Another may have a new token by then."""
    await asyncio.sleep(seconds)
    if await services.store.posts.notice_of(server, _REVOKED):
        await erase_server(services, server)


async def _workspaces_of(services: Services, token: str) -> list[Server]:
    """A revoked token does not say whose it was, so its digest is kept with its workspace.

    In a database that has no digest, a lone workspace is taken to be a lone token's.
    """
    posts = services.store.posts
    if known := await posts.noticed(PLATFORM, _TOKEN):
        return [each for each in known if await posts.notice_of(each, _TOKEN) == _digest(token)]
    servers = await services.store.erasure.servers()
    stored = [each for each in servers if each.platform == PLATFORM and each.server]
    tokens = [each for each in services.settings.slack.by_name.values() if each.bot_token]
    return stored if len(stored) == len(tokens) == 1 else []


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()[:16]
