"""Erasing a workspace that removed the app while the bot was down, and so could not say so.

A token is also revoked when the operator reinstalls the app, so they get a week to put in the new
one. Slack allows 14 business days.
"""

import hashlib
from datetime import UTC, datetime

from bot.adapters.slack.incoming import PLATFORM
from bot.runtime.erasure import REVOKED, REVOKED_GRACE, erase_server
from bot.runtime.services import Services
from core.conversation.events import Server

_TOKEN = "token digest"


async def note_connected(services: Services, token: str, server: Server) -> None:
    await services.store.posts.drop_notices(server, REVOKED)
    await services.store.posts.drop_notices(server, _TOKEN)
    await services.store.posts.claim_notice(server, _digest(token), _TOKEN)


async def note_revoked(services: Services, token: str) -> str:
    """Erase its workspace if the week is over. Returns what will happen, for the operator."""
    posts, now, said = services.store.posts, datetime.now(UTC), ""
    for server in await _workspaces_of(services, token):
        if not (first := await posts.notice_of(server, REVOKED)):
            await posts.claim_notice(server, first := now.isoformat(), REVOKED)
        due = datetime.fromisoformat(first) + REVOKED_GRACE
        if due <= now:
            await erase_server(services, server)
            said = " The workspace's data has now been erased."
        else:
            said = f" If it is still refused on {due:%Y-%m-%d}, the workspace's data is erased."
    return said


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
