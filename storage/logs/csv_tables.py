"""CSV as spreadsheets save it: any usual delimiter, a title above the header, empty rows."""

import csv
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from storage.logs.errors import LogError, line_error
from storage.logs.lines import LONGEST_LINE

_DELIMITERS = ",;\t|"
LINES_ABOVE_HEADER = 20
_ASIDE = re.compile(r"\([^()]*\)")

csv.field_size_limit(LONGEST_LINE)


def header_of(line: str, required: Collection[str]) -> tuple[str, list[str]] | None:
    """The delimiter and the columns' names, if the line names all that are `required`.

    Names are in lower case, with only their letters and digits, less any part in brackets.
    """
    line = _ASIDE.sub("", line[:2000])
    for delimiter in _DELIMITERS:
        names = list(map(_name, line.split(delimiter)))
        if set(required) <= set(names):
            return delimiter, names
    return None


def columns_missing(line: str, required: Sequence[str]) -> list[str]:
    """If the line names at least half of them, and so looks like a header."""
    for delimiter in _DELIMITERS:
        names = set(map(_name, line[:2000].split(delimiter)))
        if 2 * len(names.intersection(required)) >= len(required):
            return [column for column in required if column not in names]
    return []


def read_table(
    name: object, lines: Iterable[str], required: Collection[str]
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row that is not empty, by column, with the number of its first line."""
    remaining, above, titles = iter(lines), 0, 0
    while not (header := header_of(line := next(remaining, "end"), required)):
        above, titles = above + 1, titles + bool(line.strip())
        if titles > LINES_ABOVE_HEADER:
            raise LogError(f"{name} has no header row; it needs the columns {', '.join(required)}.")
    delimiter, names = header
    if twice := [column for column in required if names.count(column) > 1]:
        raise line_error(name, above + 1, f"the column {twice[0]} is there twice; remove one")
    reader = csv.reader(remaining, delimiter=delimiter, skipinitialspace=True, strict=True)
    while True:
        number = above + reader.line_num + 2
        try:
            cells = next(reader, None)
        except csv.Error as error:
            problem = f"the row is not valid CSV ({error}); check its quotation marks"
            raise line_error(name, number, problem) from None
        if cells is None:
            return
        if any(cell.strip() for cell in cells[len(names) :]):
            problem = f"the row has more cells than the header; quote any that holds '{delimiter}'"
            raise line_error(name, number, problem)
        is_header = list(map(_name, cells)) == names
        if any(cell.strip() for cell in cells) and not is_header:
            yield number, dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))


def _name(cell: str) -> str:
    return "".join(filter(str.isalnum, _ASIDE.sub("", cell[:200]))).casefold()
