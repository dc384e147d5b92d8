"""Connecting to Slack, and putting its refusals into words."""

import asyncio
import logging
import re
import time
from collections.abc import Iterable
from contextlib import AsyncExitStack

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.adapters.slack.commands import SlackCommands
from bot.adapters.slack.directory import Directory, error_code
from bot.adapters.slack.dispatch import bolt_app
from bot.adapters.slack.events import WorkspaceEvents
from bot.adapters.slack.incoming import PLATFORM, Translator
from bot.adapters.slack.manifest import APPS_PAGE, NEEDED_TO_START
from bot.adapters.slack.outlet import SlackOutlet
from bot.adapters.slack.revocation import note_connected, note_revoked
from bot.adapters.slack.transports import REVOKED, RevokedError, refusal, signed_http, socket_mode
from bot.concurrency import first_of
from bot.errors import PassingError, PlatformError
from bot.health import ConnectionState
from bot.runtime.live import LiveDriver
from bot.runtime.platform_clock import date_of
from bot.runtime.services import Services
from bot.runtime.supervising import as_owner
from bot.settings.model import WorkspaceSettings
from core.conversation.events import Person, Server

_log = logging.getLogger(__name__)

_OAUTH_PAGE = f"under OAuth & Permissions at {APPS_PAGE}"
_LAST_WORD_SECONDS = 2
_CALL_TIMEOUT = aiohttp.ClientTimeout(total=10)


async def serve_slack(
    settings: WorkspaceSettings, name: str, services: Services, stop: asyncio.Event
) -> None:
    assert settings.bot_token
    revoked, token = asyncio.Event(), settings.bot_token.get_secret_value()
    try:
        async with AsyncExitStack() as stack:
            connecting = asyncio.create_task(_connect(settings, name, services, stack, revoked))
            await first_of(connecting, stop.wait(), revoked.wait())
            if connecting.done():
                await first_of(revoked.wait(), stop.wait(), connecting.result().wait())
            else:
                connecting.cancel()
                await asyncio.wait([connecting])
            if revoked.is_set():  # An uninstall sends two events, in either order.
                await asyncio.sleep(_LAST_WORD_SECONDS)
    except (aiohttp.ClientError, TimeoutError) as error:
        raise PassingError(
            f"Cannot reach Slack ({type(error).__name__}); check the network."
        ) from None
    except RevokedError as error:
        raise PlatformError(f"{error}{await note_revoked(services, token)}") from None
    if revoked.is_set():
        raise PlatformError(
            f"Slack revoked the bot's token; install the app again {_OAUTH_PAGE} and set "
            f"SLACK_BOT_TOKEN to the new one.{await _if_revoked(token, settings, services)}"
        )


async def _if_revoked(token: str, settings: WorkspaceSettings, services: Services) -> str:
    """It may be only the app-level token that is gone, and the app is then still installed."""
    try:
        await identify(AsyncWebClient(token, base_url=settings.api_url))
    except RevokedError:
        return await note_revoked(services, token)
    except (PlatformError, aiohttp.ClientError, TimeoutError):
        pass
    return ""


async def _connect(
    settings: WorkspaceSettings,
    name: str,
    services: Services,
    stack: AsyncExitStack,
    revoked: asyncio.Event,
) -> asyncio.Event:
    """Returns an event that is set if another process takes the workspace over."""
    assert settings.bot_token
    token = settings.bot_token.get_secret_value()
    # Left to itself, the SDK would open a connection for each call.
    session = await stack.enter_async_context(aiohttp.ClientSession(timeout=_CALL_TIMEOUT))
    client = AsyncWebClient(token, base_url=settings.api_url, session=session)
    auth, identified = await identify(client), time.monotonic()
    _check_scopes(auth)
    team, directory = auth["team_id"], Directory(client)
    # Slack spreads an app's events over all its connections, so there must be only one.
    lost = await stack.enter_async_context(as_owner(services, name, f"Slack workspace {team}"))
    me = Person(auth["user_id"], (await directory.person(auth["user_id"])).name, is_bot=True)
    translator = Translator(team, me, directory, settings.relays)
    address = auth.get("url") or "https://slack.com"
    outlet, server = SlackOutlet(client, directory, translator, address, me), Server(PLATFORM, team)
    await note_connected(services, token, server)
    driver = LiveDriver(services, outlet, name=name)
    driver.clock.note_login(date_of(auth.headers.get("Date")), identified)
    await outlet.channels(server)  # This fills the directory.

    def on_link(link: ConnectionState) -> None:
        driver.continuity.note_link(link)
        if link is ConnectionState.CONNECTED:
            driver.continuity.catch_up_on(server)
        elif link is ConnectionState.FAILED:
            revoked.set()

    events = WorkspaceEvents(server, driver, directory, translator, revoked)
    app = stack.enter_context(bolt_app(settings, client, auth, driver.clock, events.handle))
    SlackCommands(team, client, directory, translator, driver.pipeline, settings.admins).listen_on(
        app
    )
    outlet.approvals.listen_on(app)
    await stack.enter_async_context(driver.running())
    if settings.app_token:
        transport = socket_mode(app, settings.app_token.get_secret_value(), on_link)
    else:
        transport = signed_http(app, settings.host, settings.port, on_link)
    way = await stack.enter_async_context(transport)
    _log.info("Connected to Slack workspace %s as %s, through %s.", team, me.name, way)
    return lost


async def identify(client: AsyncWebClient) -> AsyncSlackResponse:
    cure = f"copy the xoxb- token {_OAUTH_PAGE} into SLACK_BOT_TOKEN."
    try:
        auth = await client.auth_test()
    except (SlackApiError, ValueError) as error:
        refused = refusal(error, "bot token", cure)
        raise RevokedError(str(refused)) if error_code(error) in REVOKED else refused from None
    if not auth.get("bot_id"):
        raise PlatformError(f"The Slack token is not a bot's; {cure}")
    return auth


def missing_scopes(auth: AsyncSlackResponse, wanted: Iterable[str]) -> list[str]:
    granted = auth.headers.get("x-oauth-scopes")
    return [scope for scope in wanted if granted and scope not in re.split(r", *", granted)]


def _check_scopes(auth: AsyncSlackResponse) -> None:
    if missing := missing_scopes(auth, NEEDED_TO_START):
        raise PlatformError(
            f"The Slack app lacks {', '.join(missing)}; add that to the bot token scopes "
            f"{_OAUTH_PAGE} and reinstall the app."
        )
