"""Plain text, whose headings are told by how they look."""

import re
from collections.abc import Iterator
from textwrap import dedent

from core.passages import Section
from storage.documents.headings import Heading, nested

_UNDERLINED = re.compile(r"(?:[-=~*#]{3,}\n)?(.{1,120})\n[-=~*#]{3,}(?:\n|$)")
_MARKED = re.compile(
    r"(?:#{1,6} |Q[:.] )(?=\S)|(?:(?:\d+\.)+\d+\.?|Chapter \d+\.) (?=.*[^.]$)", re.DOTALL
)
_QUESTION_LINE = re.compile(r"(?:Q[:.] ([^\n]{3,200})|([^\n.]{5,120}\?))\n(?:A[:.] )?")
_ITEM = re.compile(r"\s*(?:[-*•+]|\d+[.)]) ")
_WRAPPED_AT = 50


def sections(text: str) -> list[Section]:
    return list(nested(_parts(text)))


def unwrapped(paragraph: str) -> str:
    """Join the lines that were broken only because they were full."""
    text = last = ""
    for line in map(str.strip, paragraph.splitlines()):
        goes_on = len(last) >= _WRAPPED_AT and not _ITEM.match(line) and not last.endswith(":")
        goes_on &= not line.startswith("| ")
        text, last = f"{text}{' ' if goes_on else chr(10)}{line}", line
    return text.strip()


def _parts(text: str) -> Iterator[tuple[Heading, str]]:
    parts: list[tuple[str, list[str]]] = [("", [])]
    margin = None
    for raw in (
        block for block in re.split(r"\n(?:[ \t]*\n)+", text.expandtabs()) if block.strip()
    ):
        title, body = parts[-1]
        indent = min(len(line) - len(line.lstrip()) for line in raw.split("\n") if line.strip())
        if body and margin is not None and indent > margin + 1 and not _ITEM.match(raw):
            body.append(f"```\n{dedent(raw).strip(chr(10))}\n```")
            continue
        heading, rest = _heading(raw.strip(), may_be_bare=bool(body) or not title)
        if heading:
            parts.append((" ".join(heading.split()), []))
        if rest:
            parts[-1][1].append(_prose(re.sub(r"^A[:.] ", "", rest), indent))
            margin = indent
    for title, body in parts:
        # With nothing under it, it was a line of text after all, unless it asks something.
        lone = "" if title.endswith("?") else title
        yield ((1, title, ""), "\n\n".join(body)) if body else ((1, "", ""), lone)


def _prose(block: str, indent: int) -> str:
    """Indented lines after a colon are code, and keep their shape."""
    lead, colon, rest = block.partition(":\n")
    if colon and rest.startswith(" " * (indent + 2)) and not _ITEM.match(rest):
        return f"{unwrapped(lead)}:\n```\n{dedent(rest)}\n```"
    return unwrapped(block)


def _heading(block: str, may_be_bare: bool) -> tuple[str, str]:
    """The heading that opens a block, if one does, and the rest."""
    if match := _UNDERLINED.match(block):
        return match[1], block[match.end() :]
    if (mark := _MARKED.match(block)) and len(block) < 250 and not _QUESTION_LINE.match(block):
        first, _, rest = block.partition("\n") if mark[0][0] == "#" else (block, "", "")
        return first.lstrip("# ").removeprefix("Q: "), rest
    if match := _QUESTION_LINE.match(block):
        return match[1] or match[2], block[match.end() :]
    is_title = re.fullmatch(
        r"(?:\d\d?(?:\.\d\d?)* )?[A-Z][\w ,'’&-]{2,60}|[A-Z][^\n.]{5,120}\?", block
    )
    return (block, "") if is_title and may_be_bare else ("", block)
