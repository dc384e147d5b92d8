"""Slack as a registered platform. Its libraries are imported only if there is a token."""

import os
from collections.abc import AsyncIterator
from functools import partial

from bot.errors import SettingsError
from bot.findings import Finding
from bot.runtime.platform import Platform
from bot.runtime.supervising import Connection
from bot.settings import Settings
from bot.settings.model import WorkspaceSettings


def _connections(settings: Settings) -> list[Connection]:
    connections = []
    for name, workspace in settings.slack.by_name.items():
        check_slack_tokens(name, workspace)
        if workspace.bot_token:
            from bot.adapters.slack.connection import serve_slack

            connections.append(Connection(name, partial(serve_slack, workspace)))
    return connections


async def _check(settings: Settings) -> AsyncIterator[Finding]:
    from bot.adapters.slack.checks import check_slack

    for workspace in settings.slack.by_name.values():
        if workspace.bot_token:
            async for finding in check_slack(workspace, os.environ.get("SLACK_CONFIG_TOKEN")):
                yield finding


def check_slack_tokens(name: str, slack: WorkspaceSettings) -> None:
    can_receive = slack.app_token or slack.signing_secret
    if name != "slack" and not (slack.bot_token and can_receive):
        raise SettingsError(
            f"[slack.workspaces.{name.removeprefix('slack ')}] lacks a token; give it a bot_token, "
            "and an app_token or a signing_secret."
        )
    if slack.bot_token and not can_receive:
        raise SettingsError(
            "Slack has a bot token but no way to receive events; also set SLACK_APP_TOKEN for "
            "Socket Mode, or SLACK_SIGNING_SECRET for HTTP."
        )
    if can_receive and not slack.bot_token:
        raise SettingsError(
            "Slack has no bot token; set SLACK_BOT_TOKEN to the xoxb- token under OAuth & "
            "Permissions at https://api.slack.com/apps."
        )


SLACK = Platform("Slack", _connections, _check)
