"""Turning headings and the text under them into sections."""

from collections.abc import Iterable, Iterator

from core.passages import Section

Heading = tuple[int, str, str]
"""Its level, text and anchor."""


def nested(parts: Iterable[tuple[Heading, str]]) -> Iterator[Section]:
    """Sections that have text, each knowing the headings above it."""
    above: list[Heading] = []
    for (level, title, anchor), text in parts:
        above = [heading for heading in above if heading[0] < level]
        if text.strip():
            *higher, parent = [heading[1] for heading in above] or [""]
            yield Section(title, text.strip("\n"), anchor, parent, " › ".join(filter(None, higher)))
        above.append((level, title, anchor))
