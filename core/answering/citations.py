"""Numbering evidence for a model, and turning the numbers in its answer into citations.

A message is cited where its number stood, by its speaker and date. A section gets a line at the
end. Nothing is cited that the model did not cite.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from core.answering.grounding import Grounds, unsupported_in
from core.answering.message_quotes import MessageQuoter
from core.conversation.events import Message, Person
from core.evidence import Document
from core.guard.guard import Guard
from core.guard.links import link_key, links_in
from core.passages import Passage
from core.text.excerpts import plain_name
from core.text.markup import CODE, LINK, blank_out, outside_code
from core.text.phrases import Phrase
from core.text.words import words

Citable = Passage | Message

_MARKS = re.compile(
    r" ?(?:\[\d{1,3}(?:, ?\d{1,3}){0,20}\] ?){0,20}\[\d{1,3}(?:, ?\d{1,3}){0,20}\](?!\()"
)
_MARKS_AFTER_STOP = re.compile(rf"([.!?。])({_MARKS.pattern})")
_BLOCK = re.compile(r"[ \t]*```.*?(?:```[^\n]*|\Z)|[^\n]+", re.DOTALL)
_LIKE_OUR_OWN_LINES = re.compile(r"^[ \t*_]*(?:Sources?:.*|[✅☑✔]\ufe0f? ?)")
"""Only code writes a source line or a receipt."""
_ENDS_IN_LINK = re.compile(r"://\S{1,2000}$")
_MOST_LINKS_A_CLAIM = 3
_ASSERTS_NOTHING = 0


class UnsupportedError(Exception):
    """The answer credits its sources with what they lack. The text is for the model, not a log."""


class Numbering:
    """All that one draft has been shown. A piece keeps its number from one call to the next."""

    def __init__(self) -> None:
        self.pieces: list[Citable] = []
        self._numbers: dict[object, int] = {}

    def of(self, piece: Citable) -> int:
        key = piece.section_key if isinstance(piece, Passage) else (piece.space.parent, piece.id)
        if key not in self._numbers:
            self.pieces.append(piece)
            self._numbers[key] = len(self.pieces)
        return self._numbers[key]

    def get(self, number: int) -> Citable | None:
        return self.pieces[number - 1] if 0 < number <= len(self.pieces) else None


@dataclass(frozen=True)
class Cited:
    text: str
    pieces: Sequence[Citable] = ()
    """What it cites, in order."""


@dataclass(frozen=True, kw_only=True)
class Citer:
    """For one reply."""

    numbering: Numbering
    quoter: MessageQuoter
    me: Person
    question: str
    only_sourced: bool = False
    """In `help` mode, all of the answer must rest on what it cites."""
    commands_from_chat: bool = True
    links_from_chat: bool = True

    def repeatable_links(self) -> dict[str, Citable]:
        """By `link_key`, each with where it is from. A request to the bot is no source of one."""
        found: dict[str, Citable] = {}
        for piece in sorted(self.numbering.pieces, key=_sections_then_oldest):
            if isinstance(piece, Passage) or self._may_give_links(piece):
                for link in links_in(_text_of(piece)):
                    found.setdefault(link_key(link), piece)
        return found

    def opened(self, guard: Guard) -> Guard:
        """The guard, with the links of the evidence allowed."""
        links = self.repeatable_links()
        of_sources = [key for key, piece in links.items() if isinstance(piece, Passage)]
        return replace(guard, links_in_evidence=links, links_in_sources=of_sources)

    def cited(self, text: str) -> Cited:
        """Raises `UnsupportedError`."""
        text = outside_code(text, lambda prose: _MARKS_AFTER_STOP.sub(r"\2\1", prose))
        numbers = list(dict.fromkeys(self._numbers_in(text)))
        if unknown := [n for n in numbers if n != _ASSERTS_NOTHING and not self.numbering.get(n)]:
            raise UnsupportedError(f"There is no item [{unknown[0]}].")
        if self.only_sourced and not numbers:
            raise UnsupportedError("It cites nothing.")
        text = without_our_marks(text)
        pieces = [piece for number in numbers if (piece := self.numbering.get(number))]
        grounds, blocks = self._grounds(pieces), _BLOCK.findall(text)
        faults = [unsupported_in(_MARKS.sub(" ", block), grounds) for block in blocks]
        for place, fault in enumerate(faults):
            if fault and ((self.only_sourced and pieces) or self._is_credited(blocks, place)):
                raise UnsupportedError(f"`{fault}` is not in what it cites.")
        if self.only_sourced and not pieces and CODE.search(text) and any(faults):
            raise UnsupportedError("It gives a command, and cites nothing.")
        sections = [piece for piece in pieces if isinstance(piece, Passage)]
        # Where part of the answer is the model's own, the numbers stay to show which part is not.
        return Cited(self._written_out(text, sections, keeps_numbers=any(faults)), pieces)

    def _written_out(self, text: str, sections: Sequence[Passage], keeps_numbers: bool) -> str:
        text = self._with_links_credited(text)
        parts, position, last = [], 0, None
        for marks in self._marks_in(text):
            pieces = [self.numbering.get(int(n)) for n in re.findall(r"\d+", marks[0])]
            own = (f" [{sections.index(p) + 1}]" for p in pieces if isinstance(p, Passage))
            parts += [text[position : marks.start()], *(own if keeps_numbers else ())]
            line, citations = text[: marks.start()].rpartition("\n")[2], dict[object, str]()
            messages = [p for p in pieces if isinstance(p, Message) and p.author != self.me]
            # Among several authors, a citation with no name would pass for the one before it.
            line = line if len({message.author for message in messages}) == 1 else ""
            for message in messages[:_MOST_LINKS_A_CLAIM]:
                key = (message.author, message.time.replace(second=0, microsecond=0))
                citations.setdefault(key, self._citation(message, line, last))
                last = message
            # In scripts with no spaces, the next words would become part of a link.
            runs_on = not text[marks.end() : marks.end() + 1].isascii() and _ENDS_IN_LINK.search(
                line
            )
            gap = " " if runs_on else ""
            parts.append(f" ({'; '.join(citations.values())})" if citations else gap)
            position = marks.end()
        by_file: dict[object, list[Passage]] = {}
        for number, section in enumerate(sections, 1):
            by_file.setdefault(number if keeps_numbers else section.origin, []).append(section)
        lines = [
            f"{f'[{key}] ' if keeps_numbers else ''}{self.quoter.source_line(*own)}"
            for key, own in by_file.items()
        ]
        body = "".join([*parts, text[position:]]).strip()
        return "\n".join((body, *dict.fromkeys(lines))) if body else ""

    def _citation(self, message: Message, line: str, last: Message | None) -> str:
        """Its author and channel are left out if its line or the citation before it names them."""
        is_same_place = last is not None and last.space.parent == message.space.parent
        is_same_author = last is not None and last.author == message.author
        place = self.quoter.place_of(message.space)
        return self.quoter.citation(
            message,
            with_name=not (is_same_author or _names(line, message.author.name)),
            with_place=not (is_same_place or (place and place in line)),
        )

    def _with_links_credited(self, text: str) -> str:
        """A member's link is said to be theirs, unless its line cites them anyway."""
        origins = self.repeatable_links()

        def credited(line: str) -> str:
            cited = (self.numbering.get(number) for number in self._numbers_in(line))
            named = {piece.author for piece in cited if isinstance(piece, Message)}
            posts = (origins.get(link_key(link)) for link in links_in(line))
            authors = dict.fromkeys(post.author for post in posts if isinstance(post, Message))
            names = [author.name for author in authors if author not in named]
            credits = (self.quoter.phrase(Phrase.POSTED_BY, name=plain_name(n)) for n in names)
            gap = "\n" if line.endswith("```") else " "
            return f"{line}{gap}({'; '.join(credits)})" if names else line

        return _BLOCK.sub(lambda block: credited(block[0]), text)

    def _is_credited(self, blocks: Sequence[str], place: int) -> bool:
        """A block of code goes with the line that leads to it, or with bare numbers after it."""
        near = [blocks[place]]
        if blocks[place].lstrip().startswith("```"):
            after = (b for b in blocks[place + 1 : place + 2] if not words(_MARKS.sub("", b)))
            near += [*blocks[max(place - 1, 0) : place], *after]
        return any(n != _ASSERTS_NOTHING for block in near for n in self._numbers_in(block))

    def _grounds(self, pieces: Sequence[Citable]) -> Grounds:
        messages = [piece for piece in pieces if isinstance(piece, Message)]
        times = (f"{m.time.astimezone(self.quoter.now.tzinfo):%Y %H:%M}" for m in messages)
        trusted = (p for p in pieces if isinstance(p, Passage) or self.commands_from_chat)
        return Grounds(
            "\n".join((*map(_text_of, pieces), *times, *(m.author.name for m in messages))),
            "\n".join(map(_text_of, trusted)),
            self.repeatable_links(),
            self.question,
            bool(messages),
        )

    def _marks_in(self, text: str) -> Iterator[re.Match[str]]:
        """`items[0]` and `items[99]` are no marks, even outside code."""
        for marks in _MARKS.finditer(blank_out(text, CODE)):
            before = text[marks.start() - 1 : marks.start()]
            is_index = marks[0].startswith("[") and before.isascii() and before.isalnum()
            if not is_index or self.numbering.get(int(re.findall(r"\d+", marks[0])[0])):
                yield marks

    def _numbers_in(self, text: str) -> list[int]:
        return [int(n) for marks in self._marks_in(text) for n in re.findall(r"\d+", marks[0])]

    def _may_give_links(self, message: Message) -> bool:
        return self.links_from_chat and self.me not in (message.author, *message.addressees)


def without_our_marks(text: str) -> str:
    """So that a model's words cannot pass for a citation or a receipt."""
    return _BLOCK.sub(lambda block: _LIKE_OUR_OWN_LINES.sub("", block[0]), text).strip()


def without_own_numbers(text: str) -> str:
    """So that a member's "[3]" cannot pass for an item of the evidence."""
    return outside_code(text, lambda prose: re.sub(r"(?<!\w)\[(\d+)\]", r"(\1)", prose))


def _text_of(piece: Citable) -> str:
    if isinstance(piece, Message):
        return piece.content.full_text
    url = piece.origin.url if isinstance(piece.origin, Document) else ""
    return "\n".join((piece.name, url, piece.title, piece.section or piece.text))


def _sections_then_oldest(piece: Citable) -> float:
    return piece.time.timestamp() if isinstance(piece, Message) else float("-inf")


def _names(text: str, name: str) -> bool:
    """The first part of a name counts, as Theo does for theo_b."""
    said, parts = words(LINK.sub("", text)), words(name)
    return bool(parts) and (
        f" {' '.join(parts)} " in f" {' '.join(said)} " or (len(parts[0]) > 3 and parts[0] in said)
    )
