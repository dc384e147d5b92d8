"""`chimein backup`, `restore` and `rotate-key`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bot.cli.options import ConfigOption, start_up
from core.errors import ChimeinError

if TYPE_CHECKING:
    from bot.settings import Settings


def backup(
    file: Annotated[Path, typer.Argument(help="The file to write.")], config: ConfigOption = None
) -> None:
    """Copy the database to one file, while the bot runs."""
    import asyncio

    from bot.runtime.services import database_location, key_source
    from storage.backups import back_up

    settings = start_up(config, quiet=True)
    asyncio.run(back_up(database_location(settings), file))
    key = "CHIMEIN_KEY" if settings.key else key_source(settings).file
    print(
        f"Wrote {file}. It cannot be read without the key in {key}; keep a copy of that elsewhere."
    )


def restore(
    file: Annotated[Path, typer.Argument(help="A file from `chimein backup`.")],
    replace: Annotated[bool, typer.Option("--replace", help="Restore over a database.")] = False,
    config: ConfigOption = None,
) -> None:
    """Put a backup in place, in SQLite or PostgreSQL. Stop the bot first."""
    import asyncio

    from bot.runtime.services import database_location, key_source
    from storage import backups

    settings = start_up(config, quiet=True)
    location = database_location(settings)
    aside, is_carried = asyncio.run(backups.restore(file, location, key_source(settings), replace))
    print(
        f"Restored {file} to {location}." + (f" The old database is now {aside}." if aside else "")
    )
    print(
        "Opt-outs and erasures from after the backup were carried over."
        if is_carried
        else "No database that went on from this backup was there to take later opt-outs and "
        "erasures from. So what members erased since may be back. Ask them to opt out again."
    )
    _warn_of_leftovers(settings)


def rotate_key(config: ConfigOption = None) -> None:
    """Encrypt everything again under a new key. Stop the bot first."""
    import asyncio

    from bot.runtime.services import database_location, key_source
    from storage import rotation

    settings = start_up(config, quiet=True)
    location, key = database_location(settings), key_source(settings)
    if isinstance(location, Path) and not location.exists():
        raise ChimeinError(f"There is no database at {location}; check data_dir.")
    rotated = asyncio.run(rotation.rotate_key(location, key))
    print(f"Sealed {rotated.values:,} values under the new key in {key.file}.")
    if rotated.damaged:
        print(f"{rotated.damaged:,} could not be read, and are left as they were.")
    if settings.key:
        print(
            f"Warning: the new key now lies on this disk, in {key.file}. Set CHIMEIN_KEY to that "
            "file's content, and then delete the file. Earlier backups need the variable's "
            "present value."
        )
    elif rotated.old_key:
        print(f"Earlier backups need the old key, now {rotated.old_key}. Delete it with them.")


def _warn_of_leftovers(settings: "Settings") -> None:
    from bot.runtime.leftovers import leftovers

    for warning in leftovers(settings):
        print(warning)
