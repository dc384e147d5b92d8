"""Scoring the sheets that raters have filled."""

import math
import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

from core.research.evaluation.scores import Row, Table, percent
from core.research.papers.sheets import ASPECTS, Key, Kind

Marks = Mapping[tuple[str, str], int]
"""One rater's marks by item and aspect: 1 for A, -1 for B and 0 for a tie, or else 1 to 5."""


def rating_tables(key: Key, raters: Sequence[Marks]) -> list[Table]:
    aspects, by = ASPECTS[key.kind], f"{len(raters)} rater{'s' * (len(raters) != 1)}"
    if key.kind is Kind.SCALES:
        means = [
            {"system": system} | {aspect: _mean(key, raters, system, aspect) for aspect in aspects}
            for system in key.systems
        ]
        return [Table("means", f"Mean ratings from 1 to 5, by {by}.", means)]
    wins = [_wins(key, raters, rival, aspect) for rival in key.systems[1:] for aspect in aspects]
    title = (
        f"{key.systems[0]} against each rival, by {by}. An item goes to the side with more votes. "
        "The share won leaves out ties, and p is from a two-sided sign test."
    )
    tables = [Table("wins", title, wins)]
    if len(raters) > 1:
        kappas = [{"aspect": aspect, "kappa": _agreement(raters, aspect)} for aspect in aspects]
        tables.append(Table("agreement", "Cohen's kappa, averaged over pairs of raters.", kappas))
    return tables


def sign_test(wins: int, losses: int) -> float:
    tail = sum(math.comb(wins + losses, count) for count in range(min(wins, losses) + 1))
    return min(1.0, 2 * tail / (1 << (wins + losses)))


def cohens_kappa(pairs: Sequence[tuple[int, int]]) -> float | None:
    """None where it is undefined: there are no pairs, or both raters only ever gave one mark."""
    first, second = Counter(one for one, _ in pairs), Counter(other for _, other in pairs)
    by_chance, possible = sum(first[mark] * second[mark] for mark in first), len(pairs) ** 2
    agreed = sum(one == other for one, other in pairs) * len(pairs)
    return (agreed - by_chance) / (possible - by_chance) if possible != by_chance else None


def _wins(key: Key, raters: Sequence[Marks], rival: str, aspect: str) -> Row:
    """Votes on one item are not independent, so the test counts items."""
    leads = [
        sum(votes) * (1 if systems[1] == rival else -1)
        for item, systems in key.items.items()
        if rival in systems and (votes := [r[item, aspect] for r in raters if (item, aspect) in r])
    ]
    wins, losses = sum(lead > 0 for lead in leads), sum(lead < 0 for lead in leads)
    return {
        "rival": rival,
        "aspect": aspect,
        "wins": wins,
        "losses": losses,
        "ties": len(leads) - wins - losses,
        "percent_won": percent(wins, wins + losses) if wins + losses else None,
        "p": float(f"{sign_test(wins, losses):.2g}"),
    }


def _agreement(raters: Sequence[Marks], aspect: str) -> float | None:
    kappas = (
        cohens_kappa([(one[at], other[at]) for at in one if at[1] == aspect and at in other])
        for one, other in combinations(raters, 2)
    )
    defined = [kappa for kappa in kappas if kappa is not None]
    return round(statistics.fmean(defined), 3) if defined else None


def _mean(key: Key, raters: Sequence[Marks], system: str, aspect: str) -> float | None:
    places = [(item, aspect) for item, (writer,) in key.items.items() if writer == system]
    marks = [rater[place] for rater in raters for place in places if place in rater]
    return round(statistics.fmean(marks), 2) if marks else None
