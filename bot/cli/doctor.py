"""`chimein doctor`"""

import os
from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from bot.cli.options import ConfigOption, start_up
from bot.setup.findings import Finding, Grade
from core.errors import ChimeinError

if TYPE_CHECKING:
    from bot.settings import Settings


def doctor(config: ConfigOption = None) -> None:
    """Check the config, tokens, permissions, database and models, and name each cure."""
    import asyncio

    from bot.adapters.terminal.screen import printable

    async def report() -> int:
        failures = 0
        async for finding in _findings(config):
            print(printable(f"{finding.grade:<4}  {finding.subject}: {finding.text}"), flush=True)
            failures += finding.grade is Grade.FAIL
        return failures

    if failures := asyncio.run(report()):
        print(f"\n{failures} to mend.")
        raise typer.Exit(1)
    print("\nNothing to mend.")


async def _findings(config: Path | None) -> AsyncIterator[Finding]:
    from bot.settings.loading import find_file
    from bot.setup.host_checks import check_host

    try:
        settings = start_up(config, quiet=True)
    except ChimeinError as error:
        yield Finding(Grade.FAIL, "config", str(error))
        return
    for findings in (check_host(settings, config or find_file()), _platforms(settings)):
        async for finding in findings:
            yield finding


async def _platforms(settings: "Settings") -> AsyncIterator[Finding]:
    from bot.adapters.discord.checks import check_discord
    from bot.adapters.slack.checks import check_slack
    from bot.runtime.serve import check_slack_tokens

    if settings.discord.token:
        async for finding in check_discord(settings):
            yield finding
    for name, workspace in settings.slack.by_name.items():
        try:
            check_slack_tokens(name, workspace)
        except ChimeinError as error:
            yield Finding(Grade.FAIL, "Slack tokens", str(error))
            return
        if workspace.bot_token:
            async for finding in check_slack(workspace, os.environ.get("SLACK_CONFIG_TOKEN")):
                yield finding
    if not (settings.discord.token or settings.slack.bot_token or settings.slack.workspaces):
        yield Finding(
            Grade.FAIL,
            "tokens",
            "There is none for Discord or Slack; set DISCORD_TOKEN or SLACK_BOT_TOKEN, or run "
            "`chimein init`.",
        )
