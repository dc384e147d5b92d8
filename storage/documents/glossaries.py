"""Giving each term of a glossary a section of its own."""

import re
from dataclasses import replace

from core.passages import Section
from core.text.markup import CODE, blank_out, without_markup

_LEAST_TERMS, _LEAST_ROWS = 10, 30
_LEAST_SIZE, _A_DEFINITION = 1500, 40
"""In characters."""
_TERMS = [
    re.compile(pattern, re.MULTILINE)
    for pattern in (
        r"^([^\n]{1,100})\n+:[ \t]+",
        r"^(?:[-*+] )?\*\*([^\n*]{1,80}?)[:：.]?\*\*(?:[ \t]*(?:[:：–—]|- ))?\s*",
        r"^(?:[-*+] )?([^\W\d][^\n:：.,|]{0,50}?)(?:[:][ \t]+|：| [-–—] )(?=\S)",
    )
]
_TWO_COLUMNS = re.compile(
    r"^\|[^|\n]*\|[^|\n]*\|\n\|[-: ]+\|[-: ]+\|\n((?:\|.*\n?)+)", re.MULTILINE
)


def by_term(section: Section) -> list[Section]:
    """A section that is no glossary stays whole."""
    if len(text := section.text) < _LEAST_SIZE:
        return [section]
    lead, entries = _defined(text) or _tabled(text) or (text, [])
    above = " › ".join(filter(None, (section.above, section.parent)))
    terms = [
        Section(without_markup(term), words, section.anchor, section.heading, above, True)
        for term, words in entries
    ]
    return [each for each in (replace(section, text=lead.strip()), *terms) if each.text]


def _defined(text: str) -> tuple[str, list[tuple[str, str]]] | None:
    prose = blank_out(text, CODE)
    for pattern in _TERMS:
        marks = list(pattern.finditer(prose))
        terms = [text[slice(*mark.span(1))] for mark in marks]
        # Labels such as "Note", and those of steps, come again and again.
        distinct = {re.sub(r"^step \d+.*", "", term.lower()) for term in terms}
        if len(marks) >= _LEAST_TERMS and len(distinct) > 0.9 * len(marks):
            ends = [*(mark.start() for mark in marks[1:]), len(text)]
            bodies = [_undented(text[m.end() : end]) for m, end in zip(marks, ends, strict=True)]
            for place in reversed(range(len(bodies) - 1)):  # Two terms may share a definition.
                bodies[place] = bodies[place] or bodies[place + 1]
            return text[: marks[0].start()], list(zip(terms, bodies, strict=True))
    return None


def _tabled(text: str) -> tuple[str, list[tuple[str, str]]] | None:
    table = _TWO_COLUMNS.search(text)
    if not table or len(rows := table[1].splitlines()) < _LEAST_ROWS:
        return None
    if len(table[1]) < _A_DEFINITION * len(rows):  # It holds values, which are read side by side.
        return None
    header = text[table.start() : table.start(1)]
    entries = [(re.split(r"(?<!\\)\|", row)[1], header + row) for row in rows]
    return text[: table.start()] + text[table.end() :], entries


def _undented(definition: str) -> str:
    return re.sub(r"(?m)^ {4}", "", definition).strip()
