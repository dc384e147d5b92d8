"""Rating sheets and their keys on disk."""

import csv
import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

from core.errors import ChimeinError
from core.research.papers.ratings import Marks
from core.research.papers.sheets import ASPECTS, Key, Kind
from storage.logs.csv_tables import read_table
from storage.logs.errors import line_error
from storage.logs.lines import raw_lines

_VOTES = {"a": 1, "b": -1, "tie": 0, "t": 0, "=": 0, "same": 0, "draw": 0}
_ONE_TO_FIVE = re.compile(r"0*([1-5])(?:[.,]0*)?")


def key_beside(sheet: Path) -> Path:
    return sheet.with_suffix(".key.json")


def write_sheet(path: Path, rows: Sequence[Sequence[str]], key: Key) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Excel reads UTF-8 only after a byte-order mark.
    with path.open("x", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows(rows)
    with key_beside(path).open("x", encoding="utf-8") as file:
        json.dump(asdict(key), file)


def read_key(path: Path) -> Key:
    try:
        stored = json.loads(path.read_bytes())
        return Key(Kind(stored["kind"]), list(stored["systems"]), dict(stored["items"]))
    except (ValueError, KeyError, TypeError) as error:
        raise ChimeinError(
            f"{path} is not a sheet's key; give the .key.json file written beside the sheet."
        ) from error


def read_marks(path: Path, key: Key) -> Marks:
    """Cells that the rater left empty are left out."""
    aspects, marks, seen = ASPECTS[key.kind], {}, set()
    for number, row in read_table(path, raw_lines(path), ["item", *aspects]):
        item = row["item"].strip().lower()
        cells = {aspect: cell for aspect in aspects if (cell := row[aspect].strip())}
        if not cells:
            continue
        if item not in key.items:
            problem = f"item {item[:20]!r} is not in the key; give the key made with this sheet"
            raise line_error(path, number, problem)
        if item in seen:
            raise line_error(path, number, f"item {item} is rated twice; use a file for each rater")
        seen.add(item)
        for aspect, cell in cells.items():
            if (mark := _mark(key.kind, cell)) is None:
                wanted = "A, B or tie" if key.kind is Kind.PAIRS else "a whole number from 1 to 5"
                raise line_error(path, number, f"{aspect} is {cell[:20]!r}; write {wanted}")
            marks[item, aspect] = mark
    if not marks:
        raise ChimeinError(f"{path} holds no ratings; give a sheet that has been filled in.")
    return marks


def _mark(kind: Kind, cell: str) -> int | None:
    if kind is Kind.PAIRS:
        return _VOTES.get(cell.lower().removeprefix("reply "))
    match = _ONE_TO_FIVE.fullmatch(cell)
    return int(match[1]) if match else None
