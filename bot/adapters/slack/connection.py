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
from bot.errors import PlatformError
from bot.runtime.erasing import erase_server
from bot.runtime.live import LiveDriver
from bot.runtime.services import Services
from bot.runtime.waiting import first_of
from bot.settings.model import SlackSettings
from core.conversation.events import Person, Purge, Repinning, Server, Space
from core.knowledge.answers import Standing
from core.policy.rules import Mode

_log = logging.getLogger(__name__)

_OAUTH_PAGE = f"under OAuth & Permissions at {APPS_PAGE}"
_LAST_WORD_SECONDS = 2

Listener = Callable[[dict[str, Any], dict[str, Any]], Awaitable[None]]


async def serve_slack(services: Services, stop: asyncio.Event) -> None:
    try:
        async with AsyncExitStack() as stack:
            revoked = asyncio.Event()
            await first_of(_connect(services, stack, revoked), stop.wait())
            await first_of(revoked.wait(), stop.wait())
            if revoked.is_set():  # An uninstall sends two events, in either order.
                await asyncio.sleep(_LAST_WORD_SECONDS)
    except (aiohttp.ClientError, TimeoutError) as error:
        raise PlatformError(
            f"Cannot reach Slack ({type(error).__name__}); check the network and start again."
        ) from None
    if revoked.is_set():
        raise PlatformError(
            f"Slack revoked the bot's token; install the app again {_OAUTH_PAGE} and set "
            "SLACK_BOT_TOKEN to the new one."
        )


async def _connect(services: Services, stack: AsyncExitStack, revoked: asyncio.Event) -> None:
    settings = services.settings.slack
    assert settings.bot_token
    token = settings.bot_token.get_secret_value()
    client = AsyncWebClient(token, base_url=settings.api_url, timeout=10)
    auth = await identify(client)
    _check_scopes(auth)
    team, directory = auth["team_id"], Directory(client)
    me = Person(auth["user_id"], (await directory.person(auth["user_id"])).name, is_bot=True)
    translator = Translator(team, me, directory, settings.relays)
    address = auth.get("url") or "https://slack.com"
    driver = LiveDriver(services, SlackOutlet(client, directory, translator, address, me))

    async def on_joining(space: Space) -> None:
        intake = driver.pipeline.intake
        if (rules := await intake.places.rules_at(space)).mode is not Mode.OFF:
            await intake.backfill(space)
            await intake.notices.introduce(space, rules.retention_days)

    async def on_event(event: dict[str, Any], body: dict[str, Any]) -> None:
        match event["type"]:
            case "message" | "app_mention":
                async with driver.in_order(event["channel"]):
                    sharing = {"is_ext_shared_channel": body.get("is_ext_shared_channel")}
                    if translated := await translator.event(event | sharing):
                        await driver.receive(translated)
            case "reaction_added" if event["item"]["type"] == "message":
                async with driver.in_order(event["item"]["channel"]):
                    await driver.receive(await translator.reaction(event))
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
                await erase_server(services, Server(PLATFORM, team))
                revoked.set()
            case "tokens_revoked" if me.id in event["tokens"].get("bot", ()):
                revoked.set()

    app = _bolt_app(settings, client, auth, on_event)
    SlackCommands(team, client, directory, translator, driver.pipeline).listen_on(app)
    await stack.enter_async_context(driver.running())
    if settings.app_token:
        transport = socket_mode(app, settings.app_token.get_secret_value())
    else:
        transport = signed_http(app, settings.host, settings.port)
    way = await stack.enter_async_context(transport)
    _log.info("Connected to Slack workspace %s as %s, through %s.", team, me.name, way)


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
    settings: SlackSettings, client: AsyncWebClient, auth: AsyncSlackResponse, on_event: Listener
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
