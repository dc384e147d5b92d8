"""Fitting rows of evidence into a prompt, or into a page of a tool's result."""

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby

from core.prompts.pastes import Count
from core.prompts.request import Briefing, Row

_TOKENS_OF_A_TITLE = 70
_MISSES_BEFORE_STOPPING = 10


def listings_within(
    briefing: Briefing, tokens: int, count: Count, shown: Collection[int | None]
) -> str:
    """The best rows that fit, under their titles. `shown` are the numbers that need no row."""
    rows = [row for row in briefing.rows if row.number is None or row.number not in shown]
    titles = dict.fromkeys(row.listing for row in briefing.rows)
    kept = first_that_fit(rows, tokens - _TOKENS_OF_A_TITLE * len(titles), count)
    present, parts = {*shown, *(row.number for row in kept)}, []
    for title in titles:
        own, extent = [row for row in kept if row.listing == title], ""
        if title in briefing.totals:
            held = sum(row.number in present for row in briefing.rows if row.listing == title)
            total = briefing.totals[title]
            extent = f": all {total}" if held == total else f": the weightiest {held} of {total}"
            extent += ", counting those shown under other titles" if len(own) < held else ""
        if own or extent:
            parts.append(f"# {title}{extent}\n{listed(own)}".strip())
    return "\n\n".join(parts)


def first_that_fit(rows: Iterable[Row], tokens: int, count: Count) -> list[Row]:
    kept, numbers, groups, misses = [], set[int | None](), {("", "")}, 0
    for row in rows:
        if row.number is not None and row.number in numbers:
            continue
        group = (row.listing, row.group)
        cost = count(row.text) + 1 + (0 if group in groups else count(row.group) + 1)
        if cost <= tokens:
            kept.append(row)
            numbers.add(row.number)
            groups.add(group)
            tokens -= cost
        elif (misses := misses + 1) > _MISSES_BEFORE_STOPPING:
            break
    return kept


def listed(rows: Sequence[Row]) -> str:
    """In their own order, with each group's name before its rows. A number is shown once."""
    rows = list({row.number or id(row): row for row in reversed(rows)}.values())
    starts: dict[str, float] = {}
    for row in sorted(rows, key=lambda row: row.order):
        starts.setdefault(row.group, row.order)
    lines = []
    in_order = sorted(rows, key=lambda row: (starts[row.group], row.group, row.order))
    for group, own in groupby(in_order, key=lambda row: row.group):
        lines += [*([f"{group}:"] if group else []), *(row.text for row in own)]
    return "\n".join(lines)
