"""Logging one shard in to Discord, and putting its refusals into words."""

import asyncio
import logging
from contextlib import AsyncExitStack
from datetime import UTC, datetime, timedelta

import aiohttp
import discord
import yarl

from bot.adapters.discord.access import NEW_TOKEN, NO_CONTENT_INTENT
from bot.adapters.discord.client import ChimeinClient
from bot.adapters.discord.incoming import Translator
from bot.adapters.discord.outlet import DiscordOutlet
from bot.concurrency import first_of
from bot.errors import PassingError, PlatformError
from bot.runtime.live import LiveDriver
from bot.runtime.services import Services
from bot.runtime.supervising import as_owner
from bot.settings.model import DiscordSettings
from core.conversation.events import Person

_log = logging.getLogger(__name__)

_BAD_TOKEN = f"Discord refused the token; {NEW_TOKEN}"
_MORE_SHARDS = "Discord needs a shard for each 2,500 servers; raise shard_count in [discord]."
_CLOSE_CODES = {4004: _BAD_TOKEN, 4010: _MORE_SHARDS, 4011: _MORE_SHARDS}
_BETWEEN_SHARDS = timedelta(seconds=5)
_SOCKET_WAITS_SECONDS = 20


async def serve_discord(shard: int, name: str, services: Services, stop: asyncio.Event) -> None:
    try:
        await _serve(shard, name, services, stop)
    except discord.LoginFailure:
        raise PlatformError(_BAD_TOKEN) from None
    except discord.PrivilegedIntentsRequired:
        raise PlatformError(f"Discord refused an intent; {NO_CONTENT_INTENT}") from None
    except discord.ConnectionClosed as error:
        other = f"Discord closed the connection for good (code {error.code}); upgrade Chimein."
        raise PlatformError(_CLOSE_CODES.get(error.code, other)) from None
    except (discord.HTTPException, aiohttp.ClientError, OSError) as error:
        raise PassingError(
            f"Cannot reach Discord ({type(error).__name__}); check the network."
        ) from None


async def _serve(shard: int, name: str, services: Services, stop: asyncio.Event) -> None:
    settings = services.settings.discord
    token, logins = prepared_token(settings), _Logins(services)
    async with (
        ChimeinClient(shard, settings.shard_count, logins.again, settings.servers) as client,
        AsyncExitStack() as stack,
    ):
        lost: list[asyncio.Event] = []

        async def prepare() -> None:
            await client.login(token)
            logins.account = f"Discord bot {client.application_id}"
            owner = as_owner(services, name, f"{logins.account}, shard {shard}")
            lost.append(await stack.enter_async_context(owner))
            await client.allowed.load(services.store.posts)
            await logins.first()

        await first_of(prepare(), stop.wait())
        if stop.is_set() or client.user is None:
            return
        me = Person(str(client.user.id), client.user.display_name, is_bot=True)
        translator = Translator(client, me, settings.relays)
        driver = LiveDriver(services, DiscordOutlet(client, translator, me), name=name)
        client.deliver_to(driver, translator)
        if shard == 0:
            await first_of(client.register_commands(), stop.wait())
        # The gateway outlives the driver, whose last replies still need the connection.
        gateway = asyncio.create_task(_listen(client))
        try:
            async with driver.running():
                await first_of(gateway, stop.wait(), lost[0].wait())
        finally:
            await client.close()
            gateway.cancel()
            await asyncio.gather(gateway, return_exceptions=True)


class _Logins:
    """Each new session with the gateway is counted first, and waits if there have been many."""

    def __init__(self, services: Services) -> None:
        self.account = ""
        self._logins = services.store.logins
        self._gap = _BETWEEN_SHARDS * (services.settings.discord.shard_count > 1)
        self._is_counted = False

    async def first(self) -> None:
        while (seconds := await self._wait()) is not None:
            if seconds > _SOCKET_WAITS_SECONDS:
                _log.warning(
                    "The bot has logged in to Discord very often, and waits %.0f s.", seconds
                )
            await asyncio.sleep(seconds)
        self._is_counted = True

    async def again(self) -> None:
        """The socket is open by now, and would not last through a long wait."""
        while not self._is_counted and (seconds := await self._wait()) is not None:
            if seconds > _SOCKET_WAITS_SECONDS:
                raise PassingError("Discord keeps ending the session.")
            await asyncio.sleep(seconds)
        self._is_counted = False

    async def _wait(self) -> float | None:
        wait = await self._logins.take(self.account, datetime.now(UTC), self._gap)
        return None if wait is None else wait.total_seconds()


async def _listen(client: discord.Client) -> None:
    try:
        await client.connect()
    except AttributeError as error:
        # If its very first handshake fails, discord.py tries to resume a socket that it lacks.
        if client.ws is None:
            raise ConnectionError from error
        raise


def prepared_token(settings: DiscordSettings) -> str:
    """The token as Discord wants it, with the library pointed at the right address."""
    assert settings.token
    token = settings.token.get_secret_value().removeprefix("Bot ")
    if not (token.isascii() and token.isprintable()):
        raise PlatformError(_BAD_TOKEN)
    discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
    _point_at(settings)
    return token


def _point_at(settings: DiscordSettings) -> None:
    """discord.py has no public option for a proxy's address."""
    if settings.api_url:
        discord.http.Route.BASE = settings.api_url.rstrip("/")
    if settings.gateway_url:
        discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(settings.gateway_url)
