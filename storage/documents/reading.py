"""Choosing the reader for a file."""

from importlib import import_module

from core.passages import Section
from storage.decoding import decode
from storage.documents.glossaries import by_term
from storage.errors import StorageError

LARGEST_FILE = 50 * 2**20
LARGEST_UPLOAD = 10 * 2**20
_READERS = {
    ".rst.txt": "rst",
    ".rst": "rst",
    ".md": "markdown",
    ".markdown": "markdown",
    ".mdx": "markdown",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".txt": "plain",
    ".text": "plain",
    ".pdf": "pdf",
    ".docx": "docx",
    ".doc": "web_archive",
    ".mhtml": "web_archive",
    ".zip": "archive",
}
_BINARY = ("pdf", "docx", "web_archive", "archive")


class UnreadableDocument(StorageError):
    """The message is the cause and the cure. The caller names the file."""


def ending_of(name: str) -> str | None:
    """The ending by which a document is known, if it has one."""
    return next((ending for ending in _READERS if name.lower().endswith(ending)), None)


def read_document(name: str, data: bytes) -> list[Section]:
    if (ending := ending_of(name)) is None:
        raise UnreadableDocument(
            "it is of another kind; save it as Markdown, text, HTML, docx or PDF"
        )
    if len(data) > LARGEST_FILE:
        raise UnreadableDocument(f"it is over {LARGEST_FILE >> 20} MB; split it")
    kind = _READERS[ending]
    content = data if kind in _BINARY else read_text(data)
    try:
        # Each reader's library is loaded only if a file needs it.
        sections: list[Section] = import_module(f"storage.documents.{kind}").sections(content)
    except UnreadableDocument:
        raise
    except Exception as error:  # Parsers fail on damaged files in every way there is.
        raise UnreadableDocument("it is damaged or locked by a password; save it again") from error
    if kind == "pdf" and not sections:
        raise UnreadableDocument("it holds no text; if it is a scan, run it through OCR")
    return sections if kind == "archive" else [term for s in sections for term in by_term(s)]


def read_text(data: bytes) -> str:
    text = decode(data)
    if "\0" in text:
        raise UnreadableDocument("it is not text; save it as UTF-8")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
