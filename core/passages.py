"""The unit that is searched, quoted and cited."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from core.evidence import Document, Post
from core.text.sentences import sentences

_WORDS = 110
"""About what the encoder reads at a glance, and what a chat message can quote."""
_FENCE = re.compile(r"(^[ \t]*(?:```|~~~).*?\n[ \t]*(?:```|~~~)[ \t]*$)", re.DOTALL | re.MULTILINE)
_CLOSING_FENCE = re.compile(r"^[ \t]*(?:```|~~~)[ \t]*$", re.MULTILINE)
_DENSE = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_NUMBERING = re.compile(r"^(?:chapter )?(?:\d+\.)+\d* ", re.IGNORECASE)
_LONGEST_PIECE = 1500

TAB = re.compile(r"^[ \t]*⟦tab: ([^⟧\n]*)⟧[ \t]*$", re.MULTILINE)
END_OF_TABS = "⟦end of tabs⟧"


def tab_mark(label: str) -> str:
    """In a section's text, the line that opens a tab."""
    return f"⟦tab: {' '.join(label.replace('⟧', '').replace('*', '').split())}⟧"


def with_tabs_as_labels(text: str) -> str:
    return TAB.sub(r"**\1**", text).replace(END_OF_TABS, "") if "⟦" in text else text


@dataclass(frozen=True, slots=True)
class Section:
    """What stands under one heading of a document, as Markdown."""

    heading: str
    text: str
    anchor: str = ""
    parent: str = ""
    """The heading above. "Linux" means little without "Installing"."""
    above: str = ""
    """The headings above that."""
    is_a_term: bool = False
    """It is one entry of a glossary."""


@dataclass(frozen=True, slots=True)
class Passage:
    heading: str
    """For an answer from chat, the question that it answered."""
    text: str
    origin: Document | Post
    anchor: str = ""
    parent: str = ""
    is_opening: bool = True
    """It is the first passage under its heading."""
    section: str = field(default="", repr=False)
    """All the text under its heading, which an answer is cut from."""
    has_more: bool = False
    """It is an answer that leaves out some of its section."""
    above: str = ""
    is_a_term: bool = False
    is_hearsay: bool = False
    """A member wrote and pinned it, and no staff have vouched for it."""

    @property
    def section_key(self) -> tuple[object, ...]:
        return self.origin, self.heading, self.section or self.text

    @property
    def name(self) -> str:
        """For programs: the document's path, or the message's id."""
        origin = self.origin
        return origin.name if isinstance(origin, Document) else origin.id or "saved answer"

    @property
    def title(self) -> str:
        heading = _NUMBERING.sub("", self.heading)
        return f"{self.parent}: {heading}" if self.parent and heading.count(" ") < 3 else heading

    @property
    def path(self) -> str:
        """Its heading, after the two above it."""
        headings = (self.above.rpartition(" › ")[2], self.parent, self.heading)
        return " › ".join(_NUMBERING.sub("", heading) for heading in headings if heading)


def passages_of(sections: Sequence[Section], origin: Document | Post) -> list[Passage]:
    return [
        Passage(
            section.heading,
            text,
            origin,
            section.anchor,
            section.parent,
            not number,
            section.text,
            above=section.above,
            is_a_term=section.is_a_term,
        )
        for section in sections
        for number, text in enumerate(_chunks(with_tabs_as_labels(section.text)))
    ]


def _words_in(text: str) -> int:
    """Two Chinese or Japanese characters count as a word."""
    return len(text.split()) + (0 if text.isascii() else len(_DENSE.findall(text)) // 2)


def _chunks(text: str) -> Iterator[str]:
    """Paragraphs are packed together, and code stays with the sentence that leads to it."""
    chunk = ""
    for block in _blocks(text):
        size = _words_in(chunk) + _words_in(block)
        belongs = chunk.endswith(":") or block.lstrip().startswith(("```", "~~~"))
        fits = size <= _WORDS * (2 if belongs or _words_in(chunk) < 15 else 1)
        if chunk and not (fits and len(chunk) < _LONGEST_PIECE):
            yield chunk
            chunk = ""
        chunk = f"{chunk}\n\n{block}" if chunk else block
    if chunk:
        yield chunk


def _blocks(text: str) -> Iterator[str]:
    # Past the last closing fence, each opening one would search to the end in vain.
    closed = max((fence.end() for fence in _CLOSING_FENCE.finditer(text)), default=0)
    *parts, last = _FENCE.split(text[:closed])
    for index, part in enumerate([*parts, last + text[closed:]]):
        if index % 2:
            yield from _short_code(part.strip("\n"))
            continue
        for paragraph in re.split(r"\n\s*\n", part):
            yield from filter(None, map(str.strip, _packed(sentences(paragraph.strip()))))


def _short_code(code: str) -> Iterator[str]:
    opening, *lines, closing = code.splitlines(keepends=True)
    return (f"{opening}{piece.rstrip()}\n{closing}" for piece in _packed(lines))


def _packed(pieces: Sequence[str]) -> Iterator[str]:
    run = ""
    for whole in pieces:
        for start in range(0, len(whole), _LONGEST_PIECE):
            piece = whole[start : start + _LONGEST_PIECE]
            if run and (_words_in(run + piece) > _WORDS or len(run + piece) > _LONGEST_PIECE):
                yield run
                run = ""
            run += piece
    if run:
        yield run
