"""Blind sheets for human raters, as in ICRED's table 7 and the three-way paper's survey."""

import hashlib
import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from core.research.corpus.examples import Example


class Kind(StrEnum):
    PAIRS = "pairs"
    SCALES = "scales"


ASPECTS = {
    Kind.PAIRS: ("fluency", "consistency", "informativeness"),
    Kind.SCALES: ("engagingness", "consistency", "rationality", "creativity"),
}
_HINTS = {Kind.PAIRS: "A, B or tie", Kind.SCALES: "1 to 5"}


@dataclass(frozen=True)
class Key:
    """What the sheet hides."""

    kind: Kind
    systems: Sequence[str]
    items: Mapping[str, Sequence[str]]
    """For each item, the systems that wrote its replies, in the order shown."""


def make_sheet(
    kind: Kind, cases: Sequence[Example], replies: Mapping[str, Sequence[str]], seed: int
) -> tuple[list[list[str]], Key]:
    """The rows, with their header. `pairs` sets the first system against each of the others."""
    lots = random.Random(seed)
    first, *others = replies
    groups = [[first, other] for other in others] if kind is Kind.PAIRS else [[s] for s in replies]
    entries = [(n, lots.sample(group, len(group))) for n in range(len(cases)) for group in groups]
    lots.shuffle(entries)
    # Items carry a mark of their sheet, so that no sheet is scored with another's key.
    mark = hashlib.sha256(repr([entries, replies]).encode()).hexdigest()[:5]
    shown = ["reply A", "reply B"] if kind is Kind.PAIRS else ["reply"]
    rows = [["item", "conversation", *shown, *(f"{a} ({_HINTS[kind]})" for a in ASPECTS[kind])]]
    items = {}
    for number, (n, systems) in enumerate(entries, 1):
        item = f"s{mark}_{number}"
        items[item] = systems
        texts = [_as_text(replies[system][n]) for system in systems]
        rows.append([item, _conversation(cases[n]), *texts, *[""] * len(ASPECTS[kind])])
    return rows, Key(kind, list(replies), items)


def _as_text(reply: str) -> str:
    """In quotation marks, no spreadsheet takes it for a formula, a number or a date."""
    return f"“{reply}”"


def _conversation(case: Example) -> str:
    def names(people: Sequence[str]) -> str:
        return " and ".join(f"Person {int(person) + 1}" for person in people) or "all"

    lines = [f"{names([t.speaker])} to {names(t.addressees)}: {t.text}" for t in case.context]
    return "\n".join([*lines, f"{names([case.speaker])} replies to {names([case.addressee])}."])
