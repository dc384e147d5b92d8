"""Quoting a passage, and saying where it is from."""

import re
from urllib.parse import quote

from core.evidence import Document
from core.passages import Passage
from core.text.excerpts import plain_name, shortened
from core.text.markup import outside_code


def quotation(passage: Passage) -> str:
    """Code stays outside the quote marks, where both platforms show it as code."""
    parts = re.split(
        r"(```.*?```)", re.sub(r"(?m)^[ \t]*~~~", "```", passage.text), flags=re.DOTALL
    )
    blocks = [
        part if index % 2 else "\n".join(f"> {line}" for line in part.splitlines() if line.strip())
        for index, part in enumerate(parts)
    ]
    # No platform lets the bot ping through a quotation, but it should not look as if it tried.
    text = "\n".join(filter(None, blocks))
    return outside_code(text, lambda prose: re.sub(r"@(?=everyone|here|channel)", "", prose))


def citation(passage: Passage, link: str | None = None) -> str:
    """`link` leads to the message, if the passage is one. Its author is named, never mentioned."""
    origin = passage.origin
    if isinstance(origin, Document):
        label = " › ".join(filter(None, (origin.name, shortened(passage.heading, 100))))
        anchor = f"#{quote(passage.anchor, safe='=')}" if passage.anchor else ""
        return f"Source: {_linked(label, origin.url and origin.url + anchor)}"
    day = f"{origin.time.day} {origin.time:%B %Y}"
    author = plain_name(origin.author.name)
    return (
        f"Source: {author}, {_linked(day, link)}"
        if origin.id
        else f"Source: saved by {author}, {day}"
    )


def _linked(label: str, url: str | None) -> str:
    if url:
        return f"[{re.sub(r'[][|*]', ' ', label)}]({url})"
    name, mark, heading = label.partition(" › ")
    return f"`{name}`{mark}{heading}" if "." in name else label
