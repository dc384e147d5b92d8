"""Printing results."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from core.evaluation.scores import Table

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def show_tables(tables: Sequence["Table"], as_json: bool) -> None:
    """For people the tables are Markdown, which also reads well on a terminal."""
    if as_json:
        print(json.dumps({table.key: table.rows for table in tables}))
        return
    for table in tables:
        lines = [[name.replace("_", " ") for name in table.rows[0]]]
        lines += [[str(value) for value in row.values()] for row in table.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        lines.insert(1, ["-" * width for width in widths])
        print(f"{table.title}\n")
        for line in lines:
            print("| " + " | ".join(map(str.ljust, line, widths)) + " |")
        print()
