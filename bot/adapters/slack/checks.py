"""`chimein doctor` for Slack."""

import time
from collections.abc import AsyncIterator, Sequence

from slack_sdk.web.async_client import AsyncWebClient

from bot.adapters.slack.connection import identify, missing_scopes
from bot.adapters.slack.directory import FAILURES, error_code
from bot.adapters.slack.manifest import ADDED_LATER, APPS_PAGE, EVENTS, SCOPES
from bot.adapters.slack.transports import socket_address
from bot.errors import PlatformError
from bot.findings import Finding, Grade, verdict
from bot.runtime.platform_clock import TOLERANCE_SECONDS, date_of, skew_in_words
from bot.settings.model import WorkspaceSettings

_EVENTS_PAGE = f"under Event Subscriptions > Subscribe to bot events at {APPS_PAGE}"


async def check_slack(slack: WorkspaceSettings, config_token: str | None) -> AsyncIterator[Finding]:
    assert slack.bot_token
    client = AsyncWebClient(slack.bot_token.get_secret_value(), base_url=slack.api_url, timeout=10)
    try:
        auth, asked_at = await identify(client), time.time()
        yield Finding(Grade.OK, "Slack bot token", f"for {auth.get('team', auth['team_id'])}")
        missing = missing_scopes(auth, SCOPES)
        reasons = (f"{scope} (to {SCOPES[scope]})" for scope in missing)
        fault = (
            f"The app lacks {', '.join(reasons)}; add them under OAuth & Permissions at "
            f"{APPS_PAGE} and reinstall it."
        )
        yield _graded("Slack scopes", missing, fault, "all granted")
        if (date := date_of(auth.headers.get("Date"))) and abs(
            skew := asked_at - date.timestamp()
        ) > TOLERANCE_SECONDS:
            yield Finding(Grade.LOOK, "clock", skew_in_words(skew))
        yield await _transport(client, slack)
        yield await _events(client, auth["bot_id"], config_token)
        if set(missing) <= set(ADDED_LATER):
            joined = await client.users_conversations(types="public_channel,private_channel")
            advice = "The bot is in none, and hears only those. Once it runs, /invite it to one."
            grade, text = (
                (Grade.OK, "it has joined some") if joined["channels"] else (Grade.LOOK, advice)
            )
            yield Finding(grade, "Slack channels", text)
    except PlatformError as error:
        yield Finding(Grade.FAIL, "Slack bot token", str(error))
    except FAILURES as error:
        yield Finding(
            Grade.FAIL, "Slack", f"Cannot reach it ({error_code(error)}); check the network."
        )


async def _transport(client: AsyncWebClient, slack: WorkspaceSettings) -> Finding:
    if not slack.app_token:
        return Finding(
            Grade.LOOK,
            "Slack events by HTTP",
            "Only Slack can try the signing secret. With the bot running, see that the Request URL "
            f"under Event Subscriptions says Verified; it must lead to {slack.host}:{slack.port}.",
        )
    try:
        await socket_address(client, slack.app_token.get_secret_value())
    except PlatformError as error:
        return Finding(Grade.FAIL, "Slack app token", str(error))
    return Finding(Grade.OK, "Slack app token", "Socket Mode can connect")


async def _events(client: AsyncWebClient, bot_id: str, config_token: str | None) -> Finding:
    subject = "Slack event subscriptions"
    if not config_token:
        return Finding(
            Grade.LOOK,
            subject,
            f"A bot token cannot read them. See that {', '.join(EVENTS)} are listed "
            f"{_EVENTS_PAGE}. "
            "Or set SLACK_CONFIG_TOKEN to an app configuration token from that page, and run this "
            "again.",
        )
    try:
        app_id = (await client.bots_info(bot=bot_id))["bot"]["app_id"]
        exported = await client.apps_manifest_export(app_id=app_id, token=config_token)
    except FAILURES as error:
        cure = f"make a new one at {APPS_PAGE}, as each lasts 12 hours"
        return Finding(
            Grade.FAIL, subject, f"Slack refused SLACK_CONFIG_TOKEN ({error_code(error)}); {cure}."
        )
    subscribed = exported["manifest"].get("settings", {}).get("event_subscriptions", {})
    missing = [event for event in EVENTS if event not in subscribed.get("bot_events", ())]
    fault = f"The app lacks {', '.join(missing)}; add that {_EVENTS_PAGE} and reinstall it."
    return _graded(subject, missing, fault, "all there")


def _graded(subject: str, missing: Sequence[str], fault: str, fine: str) -> Finding:
    if missing and set(missing) <= set(ADDED_LATER):
        return Finding(Grade.LOOK, subject, f"{fault} The bot works without.")
    return verdict(subject, fault if missing else None, fine)
