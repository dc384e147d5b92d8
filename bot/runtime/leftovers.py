"""Files beside the database that weaken its promises: replaced copies of it, and a stray key."""

from collections.abc import Iterator
from datetime import timedelta

from bot.runtime.services import database_location, key_source
from bot.settings import Settings
from storage.backups import replaced_copies


def leftovers(settings: Settings) -> Iterator[str]:
    """A warning about each, for `doctor`, `restore` and the log at each start."""
    for path, replaced_at in replaced_copies(database_location(settings)).items():
        erased_on = (replaced_at + timedelta(days=settings.retention_days)).date()
        yield (
            f"{path} is the database that a restore replaced. Deletions and opt-outs do not reach "
            f"it. Delete it once the restore has proved good, or the bot will on {erased_on}."
        )
    if settings.key and (file := key_source(settings).file).exists():
        yield (
            f"The key comes from CHIMEIN_KEY, but there is also one in {file}. Whoever takes this "
            "disk could read the database with it; once CHIMEIN_KEY holds it, delete the file."
        )
