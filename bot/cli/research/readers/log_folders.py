"""Finding the logs in a folder, and the split that the folder gives each."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from bot.cli.research.readers.reply_links import read_links
from core.research.corpus.logs import Log, settled_messages
from core.research.corpus.splits import Split
from storage.logs.detect import read_log
from storage.logs.errors import LogError, NotALogError

_SPLIT_FOLDERS = {split.value: split for split in Split}


def find_logs(
    paths: Sequence[Path], skipped: Callable[[Path, str], None] = lambda path, why: None
) -> list[tuple[Path, Split | None]]:
    """Collect logs from files and folders, telling `skipped` of each file left out.

    Folders named train, dev and test fix the split of what they hold. Whatever lies
    beside them belongs to none of the three, so it is left out unless named itself.
    """
    logs: dict[Path, tuple[Path, Split | None]] = {}
    for path in paths:
        if not path.exists():
            raise LogError(f"{path} does not exist; check the path.")
        split = _SPLIT_FOLDERS.get((path if path.is_dir() else path.parent).absolute().name)
        found = _walk(path, split, skipped) if path.is_dir() else [(path, split)]
        for file, fixed in found:
            logs[file.resolve()] = (file, fixed)
    return list(logs.values())


def _walk(
    folder: Path, split: Split | None, skipped: Callable[[Path, str], None]
) -> Iterator[tuple[Path, Split | None]]:
    entries = sorted(entry for entry in folder.iterdir() if not entry.name.startswith("."))
    has_splits = (folder / Split.TRAIN).is_dir()
    for entry in entries:
        if not entry.is_dir():
            if _is_log(entry):
                yield entry, split
            elif not entry.name.endswith(".annotation.txt"):
                skipped(entry, "not a chat log to train on")
        elif entry.name in _SPLIT_FOLDERS:
            yield from _walk(entry, _SPLIT_FOLDERS[entry.name], skipped)
        elif has_splits:
            skipped(entry, "outside the train, dev and test folders")
        else:
            yield from _walk(entry, split, skipped)


def _is_log(path: Path) -> bool:
    try:
        next(read_log(path), None)
    except NotALogError:
        return False
    return True


def load_log(path: Path, split: Split | None = None) -> Log:
    return Log(path, settled_messages(read_log(path)), split, read_links(path))
