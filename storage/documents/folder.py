"""A folder of documents, read again file by file as they change."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from core.evidence import Document
from core.passages import Passage, passages_of
from storage.documents.reading import LARGEST_FILE, UnreadableDocument, ending_of, read_document
from storage.errors import StorageError

_log = logging.getLogger(__name__)

_NOT_DOCUMENTS = {"node_modules", "__pycache__", "__MACOSX"}
_OFFICE_ENDINGS = (".odt", ".rtf")

Stamp = tuple[int, int, int]


class DocumentFolder:
    def __init__(self, path: Path, url: str = "", url_ending: str | None = None) -> None:
        """`url_ending` replaces each file's own ending in its address."""
        if not path.is_dir():
            raise StorageError(f"There is no folder of documents at {path}; check the path.")
        self.path = path
        self.skipped: dict[str, str] = {}
        """Why each file that could not be read was skipped."""
        self._url, self._url_ending = url, url_ending
        self._files: dict[str, tuple[Stamp, list[Passage]]] = {}

    @property
    def passages(self) -> list[Passage]:
        return [passage for _, passages in self._files.values() for passage in passages]

    def refresh(self) -> bool:
        """Whether anything had changed. A file that cannot be read is skipped, with one warning."""
        before, now = self._files, {}
        for name, stamp in sorted(self._listing()):
            is_same = name in before and before[name][0] == stamp
            now[name] = before[name] if is_same else (stamp, self._read(name))
        self._files = now
        return now.keys() != before.keys() or any(now[name] is not before[name] for name in now)

    def _listing(self) -> Iterator[tuple[str, Stamp]]:
        for folder, inner, files in os.walk(self.path, onerror=self._note_closed):
            inner[:] = [name for name in inner if name[0] != "." and name not in _NOT_DOCUMENTS]
            for name in files:
                path = Path(folder, name)
                if name[0] not in ".~" and (ending_of(name) or name.endswith(_OFFICE_ENDINGS)):
                    yield path.relative_to(self.path).as_posix(), _stamp(path)

    def _note_closed(self, error: OSError) -> None:
        if (name := os.path.relpath(error.filename, self.path)) not in self.skipped:
            self.skipped[name] = str(error.strerror)
            _log.warning("Skipped %s: %s.", error.filename, error.strerror)

    def _read(self, name: str) -> list[Passage]:
        path = self.path / name
        try:
            if not path.resolve().is_relative_to(self.path.resolve()):
                raise UnreadableDocument("it is a link that leads out of the folder; copy it in")
            if not path.is_file():
                raise UnreadableDocument("it is not a file; remove it")
            with path.open("rb") as file:
                sections = read_document(name, file.read(LARGEST_FILE + 1))
        except (UnreadableDocument, OSError, RuntimeError) as error:
            self.skipped[name] = getattr(error, "strerror", None) or str(error)
            _log.warning("Skipped %s: %s.", path, self.skipped[name])
            return []
        self.skipped.pop(name, None)
        return passages_of(sections, self._document(name.encode(errors="replace").decode()))

    def _document(self, name: str) -> Document:
        return Document(name, self._address(name))

    def _address(self, name: str) -> str:
        if not self._url:
            return ""
        ending = ending_of(name) or ""
        if self._url_ending is not None and ending != ".pdf":
            stem = name[: -len(ending)]
            is_index = self._url_ending in ("", "/") and stem.rpartition("/")[2] == "index"
            name = stem.removesuffix("index") if is_index else stem + self._url_ending
        return f"{self._url.rstrip('/')}/{quote(name)}"


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return (0, 0, 0)
    return (status.st_mtime_ns, status.st_ctime_ns, status.st_size)
