"""Plain text, whose headings are told by how they look."""

import re
from collections.abc import Iterator

from core.knowledge.passages import Section
from storage.documents.markdown import Heading, nested

_UNDERLINED = re.compile(r"(?:[-=~*#]{3,}\n)?(.{1,120})\n[-=~*#]{3,}(?:\n|$)")
_MARKED = re.compile(r"(?:#{1,6} |(?:\d+\.)+\d+\.? |Chapter \d+\. |Q[:.] )(?=\S)")
_QUESTION_LINE = re.compile(r"(?:Q[:.] )?([^\n.]{5,120}\?)\n(?:A[:.] )?")
_ITEM = re.compile(r"\s*(?:[-*•+$]|\d+[.)]) ")
_WRAPPED_AT = 50


def sections(text: str) -> list[Section]:
    return list(nested(_parts(text.replace("\xa0", " "))))


def unwrapped(paragraph: str) -> str:
    """Join the lines that were broken only because they were full."""
    text = last = ""
    for line in map(str.strip, paragraph.splitlines()):
        goes_on = len(last) >= _WRAPPED_AT and not _ITEM.match(line) and not last.endswith(":")
        text, last = f"{text}{' ' if goes_on else chr(10)}{line}", line
    return text.strip()


def _parts(text: str) -> Iterator[tuple[Heading, str]]:
    title, body = "", list[str]()
    for block in filter(None, map(str.strip, re.split(r"\n\s*\n", text))):
        heading, rest = _heading(block, may_be_bare=bool(body) or not title)
        if heading:
            yield (1, title, ""), "\n\n".join(body)
            title, body = " ".join(heading.split()), []
        if rest:
            body.append(unwrapped(re.sub(r"^A[:.] ", "", rest)))
    yield (1, title, ""), "\n\n".join(body)


def _heading(block: str, may_be_bare: bool) -> tuple[str, str]:
    """The heading that opens a block, if one does, and the rest."""
    if match := _UNDERLINED.match(block):
        return match[1], block[match.end() :]
    if (mark := _MARKED.match(block)) and len(block) < 250 and not _QUESTION_LINE.match(block):
        first, _, rest = block.partition("\n") if mark[0][0] == "#" else (block, "", "")
        return first.lstrip("# ").removeprefix("Q: "), rest
    if match := _QUESTION_LINE.match(block):
        return match[1], block[match.end() :]
    is_title = re.fullmatch(r"[A-Z][\w ,'’&-]{2,60}|[A-Z][^\n.]{5,120}\?", block)
    return (block, "") if is_title and may_be_bare else ("", block)
