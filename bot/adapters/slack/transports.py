"""The two ways that Slack's events arrive."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from aiohttp import web
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError
from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.web.async_client import AsyncWebClient

from bot.adapters.slack.directory import error_code, may_pass
from bot.adapters.slack.manifest import APPS_PAGE
from bot.errors import PassingError, PlatformError
from bot.health import ConnectionState

_ADDRESS_LASTS_SECONDS = 25.0
REVOKED = ("invalid_auth", "token_revoked", "token_expired", "account_inactive")


OnLink = Callable[[ConnectionState], None]


class RevokedError(PlatformError):
    """Slack no longer knows the bot's token."""


class _SocketClient(SocketModeClient):
    on_link: OnLink

    async def connect(self) -> None:
        """The SDK would try one address for ever, though its ticket soon expires."""
        self.on_link(ConnectionState.CONNECTING)
        while not self.closed:
            with suppress(TimeoutError):
                async with asyncio.timeout(_ADDRESS_LASTS_SECONDS):
                    await super().connect()  # type: ignore[no-untyped-call]
                    self.on_link(ConnectionState.CONNECTED)
                    return
            self.wss_uri = None

    async def issue_new_wss_url(self) -> str:
        """The first step of every reconnection. The SDK would try a revoked token for ever."""
        self.on_link(ConnectionState.CONNECTING)
        try:
            return await super().issue_new_wss_url()
        except SlackApiError as error:
            if error_code(error) in REVOKED:
                self.on_link(ConnectionState.FAILED)
            raise


class _Handler(AsyncSocketModeHandler):
    def __init__(self, app: AsyncApp, app_token: str, on_link: OnLink) -> None:
        self.app = app
        self.client = client = _SocketClient(app_token, logger=app.logger, web_client=app.client)
        client.on_link = on_link
        client.socket_mode_request_listeners.append(self.handle)  # type: ignore[arg-type]


def refusal(error: Exception, token_name: str, cure: str) -> PlatformError:
    """An outage is not the token's fault."""
    code = error_code(error)
    if isinstance(error, SlackApiError) and may_pass(error):
        return PassingError(f"Slack is not answering ({code}); try again in a few minutes.")
    return PlatformError(f"Slack refused the {token_name} ({code}); {cure}")


async def socket_address(client: AsyncWebClient, app_token: str) -> str:
    """Left to itself, the SDK would try a bad token for ever."""
    try:
        return str((await client.apps_connections_open(app_token=app_token))["url"])
    except SlackApiError as error:
        cure = (
            "make one with the connections:write scope under Basic Information > App-Level Tokens "
            f"at {APPS_PAGE} and set SLACK_APP_TOKEN to it."
        )
        raise refusal(error, "app token", cure) from None


@asynccontextmanager
async def socket_mode(app: AsyncApp, app_token: str, on_link: OnLink) -> AsyncIterator[str]:
    """Yields a description of itself, for the log."""
    address = await socket_address(app.client, app_token)
    handler = _Handler(app, app_token, on_link)
    handler.client.wss_uri = address
    try:
        await handler.connect_async()  # type: ignore[no-untyped-call]
        yield "Socket Mode"
    finally:
        await handler.close_async()  # type: ignore[no-untyped-call]


@asynccontextmanager
async def signed_http(app: AsyncApp, host: str, port: int, on_link: OnLink) -> AsyncIterator[str]:
    runner = web.AppRunner(app.web_app(), access_log=None, shutdown_timeout=2)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            raise PlatformError(
                f"Cannot listen for Slack on {host}:{port} ({error.strerror}); set another "
                "host or port in [slack]."
            ) from None
        on_link(ConnectionState.CONNECTED)
        yield f"http://{host}:{port}/slack/events"
    finally:
        await runner.cleanup()
