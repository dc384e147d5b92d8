"""Where a log's bytes come from: a file, a member of a ZIP, or standard input."""

import lzma
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from storage.logs.errors import LogError

GB = 2**30
MOST_FILES = 2_000_000
LARGEST_EXPORT = 64 * GB
DEEPEST_FOLDER = 20
_MOST_PACKED = 300
"""Times its size in the archive. Chat packs some 10 to 30 times, and a run of one byte 1,000."""
_ANY_RATIO_UNDER = 10 * 2**20
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, NotImplementedError)


@dataclass(frozen=True)
class Source:
    name: str
    """What errors call it."""
    path: PurePath
    """It may give a log's date and channel."""
    size: int
    opener: Callable[[], AbstractContextManager[IO[bytes]]]

    def __str__(self) -> str:
        return self.name

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        """From its start, as often as is wanted."""
        try:
            with self.opener() as file:
                yield file
        except OSError as error:
            raise _unreadable(self, error) from error
        except _DAMAGE as error:
            raise LogError(f"Cannot unpack {self} ({error}); download the ZIP again.") from error


def source_of(path: Path) -> Source:
    try:
        return Source(str(path), path.absolute(), path.stat().st_size, lambda: path.open("rb"))
    except OSError as error:
        raise _unreadable(path, error) from error


def piped(stream: IO[bytes], name: str, stack: ExitStack) -> Source:
    """A pipe can be read only once, so it is copied to a private file until `stack` closes."""
    path = Path(stack.enter_context(TemporaryDirectory(prefix="chimein-")), "input")
    with path.open("wb") as copy:
        while chunk := stream.read(2**20):
            if copy.write(chunk) and copy.tell() > LARGEST_EXPORT:
                raise _too_large(name)
    return Source(name, PurePath(), path.stat().st_size, lambda: path.open("rb"))


def files_under(folder: Path) -> list[Source]:
    found: list[Source] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        paths = (Path(parent, name) for name in sorted(names) if not _is_hidden(name))
        found += (source_of(path) for path in paths if path.is_file())
        _check_shape(folder, len(found), len(Path(parent).relative_to(folder).parts))
    return found


def is_zip(source: Source) -> bool:
    with source.open() as file:
        return file.read(4) in (b"PK\3\4", b"PK\5\6")


def files_in_zip(source: Source, stack: ExitStack) -> list[Source]:
    """Nothing is unpacked to disk. The limits are checked on the archive's own table, and
    zipfile reads no more of a member than that declares.
    """
    try:
        archive = stack.enter_context(zipfile.ZipFile(stack.enter_context(source.opener())))
    except (*_DAMAGE, OSError, ValueError) as error:
        raise LogError(f"{source} is a damaged or unfinished ZIP; download it again.") from error
    members = archive.infolist()
    if sum(member.file_size for member in members) > LARGEST_EXPORT:
        raise _too_large(source)
    found = []
    for member in members:
        path = PurePosixPath(_spelt(member).replace("\\", "/"))
        _check_shape(source, len(members), len(path.parts) - 1)
        if member.is_dir() or any(map(_is_hidden, path.parts)):
            continue
        if member.flag_bits & 1:
            raise LogError(f"{source} has a password; unpack it, and give the folder.")
        if member.file_size > max(_MOST_PACKED * member.compress_size, _ANY_RATIO_UNDER):
            raise LogError(
                f"{source}: {path} unpacks to over {_MOST_PACKED} times its size, as no chat log "
                "does; if you trust it, unpack it and give the folder."
            )
        opener = partial(archive.open, member)
        found.append(Source(f"{source}: {path}", path, member.file_size, opener))
    return sorted(found, key=lambda file: file.path)


def _spelt(member: zipfile.ZipInfo) -> str:
    """Slack and macOS write UTF-8 names without the flag that says so."""
    try:
        return member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "__MACOSX")) and name != ".."


def _check_shape(name: object, files: int, depth: int) -> None:
    if files > MOST_FILES:
        raise LogError(f"{name} holds over {MOST_FILES:,} files; export a shorter time.")
    if depth > DEEPEST_FOLDER:
        raise LogError(f"{name} has folders over {DEEPEST_FOLDER} deep; give the export itself.")


def _too_large(name: object) -> LogError:
    return LogError(f"{name} comes to over {LARGEST_EXPORT // GB} GB; export a shorter time.")


def _unreadable(name: object, error: OSError) -> LogError:
    return LogError(f"Cannot read {name}: {error.strerror or error}; check the path.")
