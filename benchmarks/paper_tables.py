"""Rewrite the tables and the figure of docs/papers.md from the results in docs/results.

python benchmarks/paper_tables.py
"""

import re
from pathlib import Path

from bot.cli.research.tables import markdown
from core.research.papers.curves import draw_curves
from core.research.papers.icred_tables import RUNS, icred_tables
from core.research.papers.results import read_result
from core.research.papers.three_way_tables import three_way_tables

DOCS = Path(__file__).parents[1] / "docs"
PAGE = DOCS / "papers.md"
RESULTS = {p.stem: read_result(p.parent, p.stem) for p in (DOCS / "results").glob("*.json")}


def with_tables(page: str) -> str:
    tables = {t.key: t for t in (*icred_tables(RESULTS, list(RUNS)), *three_way_tables(RESULTS))}
    return re.sub(
        r"<!-- (\w+) -->\n.*?<!-- end -->",
        lambda place: f"<!-- {place[1]} -->\n{markdown(tables[place[1]])}<!-- end -->",
        page,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    PAGE.write_text(with_tables(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
    draw_curves(RESULTS, DOCS / "curves.svg")
