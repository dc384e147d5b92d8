"""Printing results."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from core.research.evaluation.scores import Table

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]

_HEADINGS = {
    "bleu_1": "BLEU-1",
    "rouge_l": "ROUGE-L",
    "distinct_1": "distinct-1",
    "distinct_2": "distinct-2",
}


def show_tables(tables: Sequence["Table"], as_json: bool) -> None:
    """For people the tables are Markdown, which also reads well on a terminal."""
    if as_json:
        print(json.dumps({table.key: table.rows for table in tables}, default=vars))
    else:
        print(*map(markdown, tables), sep="\n", end="\n")


def markdown(table: "Table") -> str:
    lines = [[_HEADINGS.get(name, name.replace("_", " ")) for name in table.rows[0]]]
    lines += [[_cell(value) for value in row.values()] for row in table.rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    rows = ("| " + " | ".join(map(str.ljust, line, widths)) + " |\n" for line in lines)
    return f"{table.title}\n\n{''.join(rows)}"


def _cell(value: object) -> str:
    return "" if value is None else str(value).replace("|", "\\|")
