"""The lines of a PDF's pages, without what is printed around them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from ctypes import c_double
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from storage.documents.pdf_tables import Word, cells_of, tables_in
from storage.documents.superscripts import raised

_JOINED_DIGIT = re.compile(r"(?<=[^\s])\d")
_NUMBER = re.compile(r"\d{1,5}")
_MARGIN, _LINES_AT_AN_EDGE = 0.13, 3
"""As a share of the page's height, and a count."""
_MOST_WORDS_OF_A_ROW = 14
_RAISED_BY = (0.15, 0.8)
"""In heights of a line."""


class Line(NamedTuple):
    text: str
    is_in_margin: bool


def lines_of(page: Any) -> list[Line]:
    characters = page.get_textpage()
    text = _with_superscripts(characters.get_text_range(), characters)
    found = [line for line in re.finditer(r"[^\r\n]+", text) if line[0].strip()]
    edges = {*range(_LINES_AT_AN_EDGE), *range(len(found) - _LINES_AT_AN_EDGE, len(found))}
    height = page.get_height()

    def is_in_margin(line: re.Match[str]) -> bool:
        share = _baseline(characters, line.end() - 1)[0] / height
        return not _MARGIN < share < 1 - _MARGIN

    rows = tables_in([_cells_of(line, characters) for line in found])
    return [
        Line(part, place in edges and place not in rows and is_in_margin(line))
        for place, line in enumerate(found)
        for part in re.sub("[\x02\ufffe]", "", rows.get(place, line[0])).strip().split("\n")
    ]


def without_running_lines(pages: Sequence[Sequence[Line]]) -> list[list[str]]:
    """A header or a footer is in the margin of several pages, alike but for the page's number."""
    forms = [
        [set(_forms(line.text, number)) if line.is_in_margin else set() for line in page]
        for number, page in enumerate(pages, 1)
    ]
    counts = Counter(form for page in forms for form in set().union(*page))
    counts["#0"] += len(pages)  # The page's own number, and nothing else.
    least = 2 if len(pages) < 5 else 3
    return [
        [
            line.text
            for line, own in zip(page, page_forms, strict=True)
            if not any(counts[form] >= least for form in own)
        ]
        for page, page_forms in zip(pages, forms, strict=True)
    ]


def _forms(text: str, page: int) -> Iterator[str]:
    yield text
    if not re.match(r"\d+[.)] |step \d", text, re.IGNORECASE):
        for number in _NUMBER.finditer(text):
            yield f"{text[: number.start()]}#{int(number[0]) - page}{text[number.end() :]}"


def _cells_of(line: re.Match[str], characters: Any) -> list[Word]:
    """Asking where each word stands is slow, so a line of many words is taken for prose."""
    words = list(re.finditer(r"\S+", line[0]))
    if len(words) > _MOST_WORDS_OF_A_ROW:
        return []
    placed = []
    for word in words:
        first, last = (_box(characters, line.start() + n) for n in (word.start(), word.end() - 1))
        placed.append(Word(word[0], first.left, last.right, first.top - first.bottom))
    return cells_of(placed)


def _box(characters: Any, place: int) -> Any:
    index, box = pdfium.FPDFText_GetCharIndexFromTextIndex(characters, place), pdfium.FS_RECTF()
    pdfium.FPDFText_GetLooseCharBox(characters, index, box)
    return box


def _with_superscripts(text: str, characters: Any) -> str:
    """Its length stays the same, so that each character can still be found on the page."""
    changed = list(text)
    for digit in _JOINED_DIGIT.finditer(text):
        place = digit.start()
        (own, _), (before, height) = _baseline(characters, place), _baseline(characters, place - 1)
        rise = (own - before) / (height or 1)
        goes_on = changed[place - 1] != text[place - 1] and abs(rise) < _RAISED_BY[0]
        if digit[0].isascii() and (goes_on or _RAISED_BY[0] < rise < _RAISED_BY[1]):
            changed[place] = raised(digit[0])
    return "".join(changed)


def _baseline(characters: Any, place: int) -> tuple[float, float]:
    """How high on the page a character stands, and how tall its line is."""
    index = pdfium.FPDFText_GetCharIndexFromTextIndex(characters, place)
    across, up, box = c_double(), c_double(), _box(characters, place)
    pdfium.FPDFText_GetCharOrigin(characters, index, across, up)
    return up.value, float(box.top - box.bottom)
