"""Tables in a PDF. It has only words and their places, so columns are told by the gaps."""

from collections.abc import Sequence
from typing import NamedTuple

_LEAST_COLUMNS, _LEAST_ROWS = 3, 2
_A_GAP = 0.8
"""In heights of a line. A space is about a quarter of that."""


class Word(NamedTuple):
    text: str
    left: float
    right: float
    height: float


def cells_of(words: Sequence[Word]) -> list[Word]:
    cells: list[Word] = []
    for word in words:
        if cells and word.left - cells[-1].right < _A_GAP * word.height:
            cells[-1] = cells[-1]._replace(text=f"{cells[-1].text} {word.text}", right=word.right)
        else:
            cells.append(word)
    return cells


def tables_in(lines: Sequence[Sequence[Word]]) -> dict[int, str]:
    """Rows of Markdown, by the place of each line that is part of a table. Lines are of cells."""
    found: dict[int, str] = {}
    for place, header in enumerate(lines):
        if place in found or len(header) < _LEAST_COLUMNS:
            continue
        rows: list[list[str]] = []
        while (below := place + len(rows) + 1) < len(lines):
            if not (row := _under(header, lines[below])):
                break
            rows.append(row)
        if len(rows) >= _LEAST_ROWS:
            rule = _row(["---"] * len(header))
            found[place] = f"{_row([cell.text for cell in header])}\n{rule}"
            found.update(enumerate(map(_row, rows), place + 1))
    return found


def _under(header: Sequence[Word], cells: Sequence[Word]) -> list[str] | None:
    """None unless each cell stands under a heading of its own."""
    row = [""] * len(header)
    for cell in cells:
        overlaps = [min(cell.right, top.right) - max(cell.left, top.left) for top in header]
        column = overlaps.index(max(overlaps))
        if row[column] or sum(overlap > 0 for overlap in overlaps) > 1:
            return None
        row[column] = cell.text
    return row if len(cells) > 1 else None


def _row(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |"
