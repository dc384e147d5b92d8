"""Finished runs, each a small JSON file. The tables are made from these alone."""

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from core.errors import ChimeinError
from core.files import replacing

Result = Mapping[str, Any]

BANDS = {"0": 0, "1 to 100": 100, "101 to 500": 500, "over 500": math.inf}
"""Table 4's bands, each with the most training turns that an addressee in it has."""


def write_result(folder: Path, name: str, result: Result) -> None:
    """One line to a key, and to a slice of the tallies, so that a change reads well in a diff."""

    def lines(entries: Mapping[str, Any], indent: str) -> str:
        return ",\n".join(
            f"{indent}{json.dumps(key)}: "
            + (f"{{\n{lines(value, '  ')}\n }}" if key == "tallies" else _compact(value))
            for key, value in entries.items()
        )

    with replacing(folder / f"{name}.json") as path:
        path.write_text(f"{{\n{lines(result, ' ')}\n}}\n", encoding="utf-8")


def read_result(folder: Path, name: str) -> Result | None:
    path = folder / f"{name}.json"
    if not path.exists():
        return None
    try:
        result: Result = json.loads(path.read_bytes())
        result["tallies"]["all"]["examples"], result["data"]
    except (ValueError, KeyError, TypeError) as error:
        raise ChimeinError(f"{path} is damaged; delete it, and it is made again.") from error
    return result


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
