"""A copy of a website's pages on disk, which is read as a folder of documents."""

import hashlib
import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from core.evidence import Document
from core.files import replacing
from storage.documents.folder import DocumentFolder, Stamp
from storage.documents.reading import UnreadableDocument, read_document

_CONTENTS = "pages.json"


@dataclass(frozen=True)
class CopiedPage:
    file: str
    """Empty for a page that only leads to others."""
    conditions: dict[str, str] = field(default_factory=dict)
    """The headers that ask for it again only if it has changed."""
    links: list[str] = field(default_factory=list)
    name: str = ""
    """Its address within the site. A copy made by 857a23a has none."""


class SiteCopy(DocumentFolder):
    """Each page is cited by its own address, and named by what follows `prefix` in that."""

    def __init__(self, path: Path, prefix: str) -> None:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        super().__init__(path)
        self._prefix, contents = prefix, path / _CONTENTS
        held = json.loads(contents.read_bytes()) if contents.exists() else {}
        self.pages = {url: CopiedPage(**page) for url, page in held.items()}
        self._urls = {page.file: url for url, page in self.pages.items()}

    def write(self, url: str, ending: str, data: bytes) -> str:
        """Returns its file. It counts once `keep` lists it."""
        path = self.path / (hashlib.sha256(url.encode()).hexdigest()[:24] + ending)
        if not path.exists() or path.read_bytes() != data:
            with replacing(path) as scratch:
                scratch.write_bytes(data)
        return path.name

    def has_text(self, pages: Iterable[CopiedPage]) -> bool:
        for page in (page for page in pages if page.file):
            with suppress(UnreadableDocument):
                if read_document(page.file, (self.path / page.file).read_bytes()):
                    return True
        return False

    def keep(self, pages: dict[str, CopiedPage]) -> None:
        with replacing(self.path / _CONTENTS) as scratch:
            scratch.write_text(
                json.dumps({url: asdict(page) for url, page in pages.items()}), "utf-8"
            )
        self.pages, self._urls = pages, {page.file: url for url, page in pages.items()}
        _remove_all_but(self.path, {_CONTENTS, *self._urls})

    def _listing(self) -> Iterator[tuple[str, Stamp]]:
        return ((name, stamp) for name, stamp in super()._listing() if name in self._urls)

    def _document(self, name: str) -> Document:
        url = self._urls.get(name, self._prefix)
        own = self.pages[url].name if url in self.pages else ""
        return Document(own or url.removeprefix(self._prefix).strip("/") or "index", url)


def _remove_all_but(folder: Path, names: Collection[str]) -> None:
    for path in folder.iterdir():
        if path.name not in names:
            path.unlink()
