"""Connecting to Slack, and putting its refusals into words."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from typing import Any

import aiohttp
from slack_bolt.async_app import AsyncApp
from slack_bolt.authorization import AuthorizeResult
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.adapters.slack.commands import SlackCommands
from bot.adapters.slack.directory import Directory
from bot.adapters.slack.incoming import PLATFORM, Translator
from bot.adapters.slack.manifest import APPS_PAGE, NEEDED_TO_START
from bot.adapters.slack.outlet import SlackOutlet
from bot.adapters.slack.transports import refusal, signed_http, socket_mode
from bot.errors import PassingError, PlatformError
from bot.runtime.erasing import erase_server
from bot.runtime.live import LiveDriver
from bot.runtime.services import Services
from bot.runtime.supervising import as_owner
from bot.runtime.vitals import Link
from bot.runtime.waiting import first_of
from bot.settings.model import WorkspaceSettings
from core.conversation.events import Event, Person, Purge, Repinning, Server, Space
from core.formats.slack_messages import SPEECH
from core.knowledge.answers import Standing
from core.policy.rules import Mode

_log = logging.getLogger(__name__)

_OAUTH_PAGE = f"under OAuth & Permissions at {APPS_PAGE}"
_LAST_WORD_SECONDS = 2
_CALL_TIMEOUT = aiohttp.ClientTimeout(total=10)

Listener = Callable[[dict[str, Any], dict[str, Any]], Awaitable[None]]


async def serve_slack(
    settings: WorkspaceSettings, name: str, services: Services, stop: asyncio.Event
) -> None:
    revoked = asyncio.Event()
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
    if revoked.is_set():
        raise PlatformError(
            f"Slack revoked the bot's token; install the app again {_OAUTH_PAGE} and set "
            "SLACK_BOT_TOKEN to the new one."
        )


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
    auth = await identify(client)
    _check_scopes(auth)
    team, directory = auth["team_id"], Directory(client)
    # Slack spreads an app's events over all its connections, so there must be only one.
    lost = await stack.enter_async_context(as_owner(services, name, f"Slack workspace {team}"))
    me = Person(auth["user_id"], (await directory.person(auth["user_id"])).name, is_bot=True)
    translator = Translator(team, me, directory, settings.relays)
    address = auth.get("url") or "https://slack.com"
    outlet, server = SlackOutlet(client, directory, translator, address, me), Server(PLATFORM, team)
    driver = LiveDriver(services, outlet, name=name)
    await outlet.channels(server)  # This fills the directory.

    def on_link(link: Link) -> None:
        driver.continuity.note_link(link)
        if link is Link.CONNECTED:
            driver.continuity.catch_up_on(server)
        elif link is Link.FAILED:
            revoked.set()

    async def on_message(event: dict[str, Any]) -> None:
        async def translate() -> list[Event]:
            return [translated] if (translated := await translator.event(event)) else []

        if event.get("subtype") in SPEECH:
            is_call = event.get("channel_type") == "im" or f"<@{me.id}" in (event.get("text") or "")
            await driver.receive_if_room(team, event["channel"], translate, is_call)
        else:
            async with driver.in_order(event["channel"]):
                for translated in await translate():
                    await driver.receive(translated)

    async def on_joining(space: Space) -> None:
        intake = driver.pipeline.intake
        if (rules := await intake.places.rules_at(space)).mode is not Mode.OFF:
            await intake.backfill(space)
            await intake.notices.introduce(space, rules.retention_days)

    async def on_event(event: dict[str, Any], body: dict[str, Any]) -> None:
        match event["type"]:
            case "message" | "app_mention":
                await on_message(
                    event | {"is_ext_shared_channel": body.get("is_ext_shared_channel")}
                )
            case "reaction_added" if event["item"]["type"] == "message":

                async def reaction() -> list[Event]:
                    return [await translator.reaction(event)]

                await driver.receive_if_room(team, event["item"]["channel"], reaction)
            case "channel_deleted" | "group_deleted":
                space = Space(PLATFORM, team, event["channel"])
                await driver.receive(Purge(space, datetime.now(UTC)))
            case "pin_added" | "pin_removed":
                space = Space(PLATFORM, team, event["channel_id"])
                await driver.receive(Repinning(space, datetime.now(UTC)))
            case "channel_rename" | "group_rename":
                directory.doubt(event["channel"]["id"])
            case "channel_left" | "group_left":
                space = Space(PLATFORM, team, event["channel"])
                driver.pipeline.intake.curator.doubt(space, Standing.FAQ)
            case "member_joined_channel" if event["user"] == me.id:
                await on_joining(Space(PLATFORM, team, event["channel"]))
            case "app_uninstalled":
                driver.continuity.leave(server)
                await erase_server(services, server)
                revoked.set()
            case "tokens_revoked" if me.id in event["tokens"].get("bot", ()):
                revoked.set()

    app = _bolt_app(settings, client, auth, on_event)
    SlackCommands(team, client, directory, translator, driver.pipeline, settings.admins).listen_on(
        app
    )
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
        raise refusal(error, "bot token", cure) from None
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


def _bolt_app(
    settings: WorkspaceSettings,
    client: AsyncWebClient,
    auth: AsyncSlackResponse,
    on_event: Listener,
) -> AsyncApp:
    async def authorize() -> AuthorizeResult:
        return AuthorizeResult.from_auth_test_response(
            bot_token=client.token, auth_test_response=auth
        )

    secret = settings.signing_secret
    # Bolt warns that `client` and `authorize` overrule a token, which is just what is meant.
    quiet = logging.getLogger("slack_bolt.chimein")
    quiet.setLevel(logging.ERROR)
    app = AsyncApp(
        name="chimein",
        logger=quiet,
        client=client,
        authorize=authorize,
        signing_secret=secret.get_secret_value() if secret else "",
        request_verification_enabled=not settings.app_token,
    )
    # Every type, because Bolt leaves an event with no listener unacknowledged and Slack resends it.
    app.event(re.compile(".*"))(on_event)

    @app.error
    async def on_error(error: Exception) -> None:
        _log.error("Could not read a Slack event.", exc_info=error)

    return app
