"""Quoting a passage, and saying where it is from."""

import re
from textwrap import dedent
from urllib.parse import quote

from core.evidence import Document
from core.guard.inert import inert
from core.passages import Passage
from core.text.excerpts import plain_name, shortened
from core.text.markup import outside_code

THERE_IS_MORE = "(There is more in the source.)"
_CODE_BLOCK = re.compile(r"((?:^[ \t]*)?```.*?```)", re.DOTALL | re.MULTILINE)


def quotation(passage: Passage, with_heading: bool = True) -> str:
    """Under its heading, so that a "Yes" is read as the answer to that, and not to the asker.

    Code stays outside the quote marks, where both platforms show it as code.
    """
    parts = _CODE_BLOCK.split(re.sub(r"(?m)^([ \t]*)~~~(?=\w*$)", r"\1```", passage.text))
    blocks = [
        dedent(part) if index % 2 else "\n".join(f"> {line}" for line in _lines(part))
        for index, part in enumerate(parts)
    ]
    heading = inert(passage.title, 150) if with_heading else ""
    # No platform lets the bot ping through a quotation, but it should not look as if it tried.
    text = "\n".join(
        filter(None, (heading and f"**{heading}**", *blocks, THERE_IS_MORE * passage.has_more))
    )
    return outside_code(text, lambda prose: re.sub(r"@(?=everyone|here|channel)", "", prose))


def _lines(prose: str) -> list[str]:
    return [re.sub(r"^ *> ?", "", line) for line in prose.splitlines() if line.strip(" >")]


def label_of(passage: Passage) -> str:
    """Where it is from, for a model."""
    origin = passage.origin
    place = origin.name if isinstance(origin, Document) else f"saved answer by {origin.author.name}"
    if passage.is_hearsay and not isinstance(origin, Document):
        place = f"pinned words of the member {origin.author.name}, which no staff have checked"
    return " › ".join(filter(None, (place, passage.parent, passage.heading)))[:300]


def reference(passage: Passage, link: str | None = None, with_name: bool = True) -> str:
    """`link` leads to the message, if the passage is one. Its author is named, never mentioned."""
    origin = passage.origin
    if isinstance(origin, Document):
        name = origin.name if with_name or not passage.heading else ""
        label = " › ".join(filter(None, (name, shortened(passage.heading, 100))))
        anchor = f"#{quote(passage.anchor, safe='=')}" if passage.anchor else ""
        return _linked(label, origin.url and origin.url + anchor)
    day = f"{origin.time.day} {origin.time:%B %Y}"
    author = plain_name(origin.author.name)
    return f"{author}, {_linked(day, link)}" if origin.id else f"saved by {author}, {day}"


def _linked(label: str, url: str | None) -> str:
    if url:
        return f"[{re.sub(r'[][|*]', ' ', label)}]({url})"
    name, mark, heading = label.partition(" › ")
    return (
        f"`{name}`{mark}{heading}" if "." in name and " " not in name.rpartition(".")[2] else label
    )
