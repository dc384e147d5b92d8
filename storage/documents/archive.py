"""A zip of documents, as Notion and Confluence export a whole space."""

import io
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from zipfile import ZipFile

from core.passages import Section
from storage.documents.reading import UnreadableDocument, ending_of, read_document

_LARGEST_UNPACKED, _MOST_FILES = 200 * 2**20, 5000
_EXPORTED_ID = re.compile(r"(?: [0-9a-f]{32}|_\d{5,})$")


def opened(data: bytes) -> ZipFile:
    archive = ZipFile(io.BytesIO(data))
    files = archive.infolist()
    if sum(file.file_size for file in files) > _LARGEST_UNPACKED or len(files) > _MOST_FILES:
        raise UnreadableDocument(
            f"it unpacks to over {_LARGEST_UNPACKED >> 20} MB or {_MOST_FILES:,} files; split it"
        )
    return archive


def sections(data: bytes, may_nest: bool = True) -> list[Section]:
    """A file in it that cannot be read is passed over. Notion puts a zip within its zip."""
    found: list[Section] = []
    with opened(data) as archive:
        for name in sorted(archive.namelist()):
            path, ending = PurePosixPath(name), ending_of(name)
            if ending == ".zip" and may_nest and len(archive.namelist()) < 10:
                found += sections(archive.read(name), may_nest=False)
            elif ending not in (None, ".zip") and not any(p[0] in "._" for p in path.parts):
                page = _EXPORTED_ID.sub("", path.stem)
                with suppress(UnreadableDocument):
                    own = read_document(name, archive.read(name))
                    found += [replace(s, heading=s.heading or page, anchor="") for s in own]
    return found
