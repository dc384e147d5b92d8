"""Options that several commands take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.plugins import GENERATORS
from core.policy.rules import Mode

if TYPE_CHECKING:
    from bot.settings import Settings

ConfigOption = Annotated[
    Path | None, typer.Option("--config", help="A TOML file of settings. [default: config.toml]")
]
ModeOption = Annotated[Mode | None, typer.Option(help="When the bot speaks.")]
GeneratorOption = Annotated[
    str | None,
    typer.Option(
        metavar="NAME",
        help=f"What writes the replies: {', '.join(GENERATORS)}, or a plugin's name.",
    ),
]
NameOption = Annotated[str | None, typer.Option(help="The bot's name. [default: chime]")]
DocsOption = Annotated[
    str | None,
    typer.Option(
        help="A folder, website or git address to answer from, in place of the configured ones."
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON Lines, for programs.")]


def for_everybody(place: str | Path | None) -> list[dict[str, Any]] | None:
    """The `docs` setting that `--docs` stands for. DMs get none."""
    from bot.settings.sources import source_named

    return [source_named(place) | {"servers": ["*"]}] if place else None


def start_up(config: Path | None, *, quiet: bool, **flags: Any) -> "Settings":
    """Load the settings and set up logging. `quiet` leaves out the running commentary."""
    from bot.logs import configure_logging
    from bot.settings import load_settings

    settings = load_settings(config, **flags)
    level = "warning" if quiet and settings.log_level == "info" else settings.log_level
    configure_logging(level, settings.secrets, settings.log_format)
    return settings
