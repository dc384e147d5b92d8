"""`chimein doctor`"""

from collections.abc import AsyncIterator
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from bot.cli.options import ConfigOption, start_up
from bot.findings import Finding, Grade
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
    from bot.plugins import platforms

    has_any = False
    for platform in platforms():
        try:
            is_wanted = bool(platform.connections(settings))
        except ChimeinError as error:
            has_any = True
            yield Finding(Grade.FAIL, f"{platform.name} tokens", str(error))
            continue
        has_any |= is_wanted
        if is_wanted and platform.check:
            async for finding in platform.check(settings):
                yield finding
    if not has_any:
        yield Finding(
            Grade.FAIL,
            "tokens",
            "There is none for Discord or Slack; set DISCORD_TOKEN or SLACK_BOT_TOKEN, or run "
            "`chimein init`.",
        )
