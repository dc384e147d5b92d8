"""Logging in to Discord, and putting its refusals into words."""

import asyncio

import aiohttp
import discord
import yarl

from bot.adapters.discord.access import NEW_TOKEN, NO_CONTENT_INTENT
from bot.adapters.discord.client import ChimeinClient
from bot.adapters.discord.incoming import Translator
from bot.adapters.discord.outlet import DiscordOutlet
from bot.errors import PlatformError
from bot.runtime.live import LiveDriver
from bot.runtime.services import Services
from bot.runtime.waiting import first_of
from bot.settings.model import DiscordSettings
from core.conversation.events import Person

_BAD_TOKEN = f"Discord refused the token; {NEW_TOKEN}"
_CLOSE_CODES = {
    4004: _BAD_TOKEN,
    4011: "Discord requires sharding from 2,500 servers, and Chimein does not shard; divide the "
    "servers between two applications.",
}


async def serve_discord(services: Services, stop: asyncio.Event) -> None:
    try:
        await _serve(services, stop)
    except discord.LoginFailure:
        raise PlatformError(_BAD_TOKEN) from None
    except discord.PrivilegedIntentsRequired:
        raise PlatformError(f"Discord refused an intent; {NO_CONTENT_INTENT}") from None
    except discord.ConnectionClosed as error:
        other = f"Discord closed the connection for good (code {error.code}); upgrade Chimein."
        raise PlatformError(_CLOSE_CODES.get(error.code, other)) from None
    except (discord.HTTPException, aiohttp.ClientError, OSError) as error:
        raise PlatformError(
            f"Cannot reach Discord ({type(error).__name__}); check the network and start again."
        ) from None


async def _serve(services: Services, stop: asyncio.Event) -> None:
    settings = services.settings.discord
    token = prepared_token(settings)
    async with ChimeinClient() as client:
        await first_of(client.login(token), stop.wait())
        if stop.is_set() or client.user is None:
            return
        me = Person(str(client.user.id), client.user.display_name, is_bot=True)
        translator = Translator(me, settings.relays)
        driver = LiveDriver(services, DiscordOutlet(client, translator, me))
        client.deliver_to(driver, translator)
        await first_of(client.register_commands(), stop.wait())
        # The gateway outlives the driver, whose last replies still need the connection.
        gateway = asyncio.create_task(_listen(client))
        async with driver.running():
            await first_of(gateway, stop.wait())
        await client.close()
        gateway.cancel()
        await asyncio.gather(gateway, return_exceptions=True)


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
    _point_at(settings)
    return token


def _point_at(settings: DiscordSettings) -> None:
    """discord.py has no public option for a proxy's address."""
    if settings.api_url:
        discord.http.Route.BASE = settings.api_url.rstrip("/")
    if settings.gateway_url:
        discord.gateway.DiscordWebSocket.DEFAULT_GATEWAY = yarl.URL(settings.gateway_url)
