"""Making an HTML table into a plain grid, in which every value stays under its own heading."""

from copy import copy

from bs4 import Tag

from storage.documents.icons import sign_for, words_for

_WIDEST, _MOST_REPEATED = 100, 50_000
_ICONS = "img, svg, input[type=checkbox], i:empty, span:empty, [aria-hidden=true]"


def put_icons_into_words(content: Tag) -> None:
    for cell in content.find_all(["td", "th"]):
        is_alone = not cell.get_text(strip=True)
        for icon in cell.select(_ICONS):
            if icon.parent and (words := _words_for(icon, is_alone)):
                icon.replace_with(f" {words} ")


def _words_for(icon: Tag, is_alone: bool) -> str:
    if icon.name == "input":
        return "✓" if icon.has_attr("checked") else "✗"
    label = str(icon.get("alt") or icon.get("aria-label") or icon.get("title") or "")
    uses = (each.get("href") or each.get("xlink:href") for each in icon.find_all("use"))
    name = " ".join(map(str, (icon.get("src", ""), icon.get("class", ""), *uses)))
    if text := icon.get_text(" ", strip=True):
        return sign_for(text) or text
    if label or (is_alone and icon.name in ("img", "svg")):
        return words_for(label, name)
    return sign_for(name.rpartition("/")[2]) if is_alone or icon.name == "img" else ""


def square_off(content: Tag) -> None:
    """A merged cell is repeated in each place that it covers, and the header becomes one row."""
    for table in reversed(content.find_all("table")):
        rows = [row for row in table.find_all("tr") if row.find_parent("table") is table]
        for words in table.find_all(string=lambda text: "|" in (text or "")):
            words.replace_with(str(words).replace("\\|", "|").replace("|", "\\|"))
        if table.find_parent(["td", "th"]) and not table.find(["pre", "h1", "h2", "h3"]):
            table.replace_with("; ".join(row.get_text(" ", strip=True) for row in rows))
        elif table.select_one("[colspan], [rowspan]"):
            _rewrite(rows, _grid(rows))


def _grid(rows: list[Tag]) -> list[list[Tag | None]]:
    places: list[dict[int, Tag]] = [{} for _ in rows]
    spare = _MOST_REPEATED
    for number, row in enumerate(rows):
        column = 0
        for cell in row.find_all(["td", "th"], recursive=False):
            while column in places[number]:
                column += 1
            across, down = min(_span(cell, "colspan"), _WIDEST), _span(cell, "rowspan")
            for below in places[number : number + (down if spare > 0 else 1)]:
                below.update(dict.fromkeys(range(column, column + across), cell))
                spare -= across
            column += across
    width = max((max(row, default=-1) for row in places), default=-1) + 1
    return [[row.get(column) for column in range(width)] for row in places]


def _span(cell: Tag, name: str) -> int:
    given = str(cell.attrs.pop(name, "1")).strip()
    return max(int(given), 1) if given.isdecimal() and len(given) < 6 else 1


def _rewrite(rows: list[Tag], grid: list[list[Tag | None]]) -> None:
    depth = _depth_of_header(grid)
    above = [
        [cell.get_text(" ", strip=True) if cell else "" for cell in row] for row in grid[:depth]
    ]
    cells = [[cell and copy(cell) for cell in row] for row in grid]
    for number, (row, own) in enumerate(zip(rows, grid, strict=True)):
        row.clear()
        is_a_title = len(own) > 1 and all(cell is own[0] for cell in own)
        for column, cell in enumerate(cells[number]):
            shown = cell if cell and not (is_a_title and column) else Tag(name="td")
            if number == 0 and depth > 1:
                shown.string = ": ".join(dict.fromkeys(filter(None, (r[column] for r in above))))
            row.append(shown)
        if 0 < number < depth:
            row.extract()


def _depth_of_header(grid: list[list[Tag | None]]) -> int:
    """Its rows hold only headings, or else a cell of the first row reaches down into them."""
    for depth, row in enumerate(grid):
        is_headings = all(cell and cell.name == "th" for cell in row)
        is_reached = any(cell is first for cell, first in zip(row, grid[0], strict=True) if cell)
        is_wide = len(set(map(id, grid[0]))) < len(row)
        if depth and not (is_headings or (is_reached and is_wide)):
            return depth
    return 1
