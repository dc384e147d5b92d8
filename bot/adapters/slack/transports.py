"""The two ways that Slack's events arrive."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from slack_bolt.adapter.socket_mode.aiohttp import AsyncSocketModeHandler
from slack_bolt.async_app import AsyncApp
from slack_sdk.errors import SlackApiError

from bot.adapters.slack.directory import error_code
from bot.errors import PlatformError


@asynccontextmanager
async def socket_mode(app: AsyncApp, app_token: str) -> AsyncIterator[str]:
    """Yields a description of itself, for the log."""
    try:
        # Left to itself, the SDK would try a bad token for ever.
        opened = await app.client.apps_connections_open(app_token=app_token)
    except SlackApiError as error:
        raise PlatformError(
            f"Slack refused the app token ({error_code(error)}); make one with the "
            "connections:write scope under Basic Information > App-Level Tokens at "
            "https://api.slack.com/apps and set SLACK_APP_TOKEN to it."
        ) from None
    handler = AsyncSocketModeHandler(app, app_token)
    handler.client.wss_uri = opened["url"]
    try:
        await handler.connect_async()  # type: ignore[no-untyped-call]
        yield "Socket Mode"
    finally:
        await handler.close_async()  # type: ignore[no-untyped-call]


@asynccontextmanager
async def signed_http(app: AsyncApp, host: str, port: int) -> AsyncIterator[str]:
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
        yield f"http://{host}:{port}/slack/events"
    finally:
        await runner.cleanup()
