"""PDF. Headings come from its bookmarks, or else from how its lines look."""

import re
import threading
from collections import defaultdict
from contextlib import closing
from dataclasses import replace
from itertools import pairwise

import pypdfium2

from core.passages import Section
from storage.documents import plain
from storage.documents.pdf_pages import lines_of, without_running_lines

_ONE_AT_A_TIME = threading.Lock()
"""PDFium may not be called from two threads at once."""
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){5}\s*\d{1,4}$")
_ENDS = (".", "?", "!", ":", "。")


def sections(data: bytes) -> list[Section]:
    titles: defaultdict[int, list[str]] = defaultdict(list)
    with _ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(data)) as document:
        pages = without_running_lines([lines_of(page) for page in document])
        for bookmark in document.get_toc():
            if (place := bookmark.get_dest()) and (index := place.get_index()) is not None:
                titles[index].append(bookmark.get_title())
    found: list[Section] = []
    for index, lines in enumerate(_with_sentences_whole(pages)):
        text = "\n".join(line for line in lines if not _CONTENTS_ENTRY.search(line))
        parts = _by_titles(text, titles[index]) if titles else plain.sections(_paragraphs(text))
        for part in parts:
            if part.heading or not found or not found[-1].heading:
                found.append(replace(part, anchor=f"page={index + 1}"))
            else:  # It goes on from the page before.
                found[-1] = replace(found[-1], text=f"{found[-1].text}\n\n{part.text}")
    return [section for section in found if section.text.strip()]


def _with_sentences_whole(pages: list[list[str]]) -> list[list[str]]:
    """A sentence that a page break cuts is moved to the page on which it starts."""
    for page, following in pairwise(pages):
        if not (page and following) or page[-1].endswith((*_ENDS, " |")):
            continue
        is_full = len(page[-1]) > max(0.85 * max(map(len, page)), 50)
        end = next((n for n, line in enumerate(following[:12], 1) if line.endswith(_ENDS)), 0)
        if end and (following[0][0].islower() or is_full):
            page[-1] += f" {following[0]}" if not is_full else ""
            page.extend(following[0 if is_full else 1 : end])
            del following[:end]
    return pages


def _by_titles(text: str, titles: list[str]) -> list[Section]:
    parts, heading = [], ""
    for title in titles:
        words = r"[\W_]*".join(map(re.escape, re.findall(r"[^\W_]+", title)))
        if match := re.search(rf"^[\d. ]*{words}[^\w\n]*$", text, re.IGNORECASE | re.MULTILINE):
            parts.append((heading, text[: match.start()]))
            heading, text = " ".join(title.split()), text[match.end() :]
    return [
        Section(title, "\n\n".join(map(plain.unwrapped, _paragraphs(body).split("\n\n"))))
        for title, body in (*parts, (heading, text))
    ]


def _paragraphs(text: str) -> str:
    """A PDF has only lines. A paragraph ends with one that stops short of the margin."""
    lines = [line.strip() for line in text.strip().splitlines()]
    widest = max(map(len, lines), default=0)

    def is_last(line: str, following: str) -> bool:
        if line.startswith("| ") or following.startswith("| "):
            return line[:2] != following[:2]
        if not line.endswith(_ENDS):
            return len(line) < 0.5 * widest
        is_title = (
            following[:1].isupper() and len(following) < 0.5 * widest and following[-1] != "."
        )
        return is_title or len(line) < 0.85 * widest

    return "".join(a + ("\n\n" if is_last(a, b) else "\n") for a, b in pairwise([*lines, ""]))
