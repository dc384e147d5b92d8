"""Putting earlier messages into a reply: each with its speaker, its date and a link."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from core.answering.source_quotes import reference
from core.conversation.events import Message, Space
from core.conversation.spoilers import without_spoilers
from core.evidence import Document, Post
from core.guard.commands import wrecks_a_machine
from core.guard.inert import inert
from core.passages import Passage
from core.recaps.catch_up import LONGEST_POINT, CatchUp
from core.recaps.pastes import without_pastes
from core.search.message_records import StoredMessage
from core.search.message_results import LONGEST_LINE
from core.text.excerpts import plain_name
from core.text.phrases import Phrase
from core.text.safety import is_offensive
from core.text.words import subject_words

_MOST_NAMED = 4


@dataclass(frozen=True)
class MessageQuoter:
    """For one reply."""

    now: datetime
    """In the server's zone."""
    language: str
    link_to: Callable[[Space, str], str | None]
    place_of: Callable[[Space], str] = lambda space: ""
    """The name of a channel other than the one that the reply is for."""

    def phrase(self, phrase: Phrase, **values: object) -> str:
        return phrase.in_language(self.language, **values)

    def moment(self, time: datetime) -> str:
        time = time.astimezone(self.now.tzinfo)
        if self.language != "en":
            return f"{time:%Y-%m-%d %H:%M}"
        return f"{time.day} {time:%B}{f' {time.year}' * (time.year != self.now.year)} {time:%H:%M}"

    def citation(self, message: Message, with_name: bool = True, with_place: bool = True) -> str:
        """Its author is named, never mentioned."""
        link, when = self.link_to(message.space, message.id), self.moment(message.time)
        name = plain_name(message.author.name) if with_name else ""
        place = self.place_of(message.space) if with_place else ""
        parts = (name, place, f"[{when}]({link})" if link else when)
        return ", ".join(filter(None, parts))

    def reference(self, passage: Passage) -> str:
        origin = passage.origin
        if isinstance(origin, Post) and origin.id:
            return reference(passage, self.link_to(origin.space, origin.id))
        return reference(passage)

    def source_line(self, first: Passage, *more: Passage) -> str:
        """`more` are other sections of the same document, which is named once."""
        headings = (
            reference(each, with_name=False) for each in more if isinstance(each.origin, Document)
        )
        return f"Source: {'; '.join((self.reference(first), *headings))}"

    def quote(self, message: Message, longest: int = LONGEST_LINE, about: str = "") -> str:
        text = _part_about(without_spoilers(message), about, longest)
        return f"- {self.citation(message)}: {self._in_marks(text, longest)}"

    def _in_marks(self, text: str, longest: int) -> str:
        is_unsafe = is_offensive(text) or wrecks_a_machine(text, lambda link: False)
        return self.phrase(Phrase.NOT_REPEATED) if is_unsafe else f"“{inert(text, longest)}”"

    def quotes(
        self, lines: Sequence[StoredMessage], about: str = "", longest: int = LONGEST_LINE
    ) -> str:
        """In the order in which they were said, so that a correction follows what it corrects."""
        said = sorted((line.message for line in lines), key=lambda message: message.time)
        return "\n".join(self.quote(message, longest, about) for message in said)

    def catch_up(
        self,
        found: CatchUp,
        since: datetime,
        until: datetime | None = None,
        is_personal: bool = True,
    ) -> str:
        def listed(heading: Phrase, lines: Sequence[StoredMessage], more: int = 0) -> str:
            quotes = (self._talk([line], ()) for line in lines)
            part = f" ({len(lines)}/{len(lines) + more})" * bool(more)
            return "\n".join((f"**{self.phrase(heading)}**{part}", *quotes)) if lines else ""

        parts = [listed(Phrase.FOR_YOU, found.for_them)]
        talks = [self._talk(talk, found.people.get(talk[0].message.id, ())) for talk in found.talks]
        if talks:
            start, zone = self.moment(since), self.now.tzname()
            heading = self.phrase(Phrase.SINCE, time=f"{start} {zone}")
            if until and until < self.now:
                heading = f"{start} – {self.moment(until)} {zone}"
            parts.append("\n".join((f"**{heading}**", *talks)))
        parts.append(listed(Phrase.STILL_OPEN, found.open, found.more_open))
        if not found.lines:
            return self.phrase(Phrase.NOTHING_TO_RECAP)
        parts.append(
            self.phrase(Phrase.NOTHING_FOR_YOU) if is_personal and not found.for_them else ""
        )
        return "\n\n".join(filter(None, parts))

    def _talk(self, lines: Sequence[StoredMessage], people: Sequence[str]) -> str:
        """Its first line has the link, and the others stand under that."""
        rows, quoted = list[str](), {line.message.author.name for line in lines}
        for message in (line.message for line in lines):
            said = self._in_marks(without_pastes(without_spoilers(message)), LONGEST_POINT)
            name = plain_name(message.author.name)
            rows.append(f"  - {name}: {said}" if rows else f"- {self.citation(message)}: {said}")
        if others := [plain_name(name) for name in people if name not in quoted]:
            names = ", ".join(others[:_MOST_NAMED]) + "…" * (len(others) > _MOST_NAMED)
            rows.append(f"  - {self.phrase(Phrase.ALSO_TOOK_PART, names=names)}")
        return "\n".join(rows)


def _part_about(text: str, about: str, longest: int) -> str:
    """Of a long message, from the sentence that shares most with the question."""
    if len(text) <= longest or not (wanted := subject_words(about)):
        return text[: 4 * longest]
    starts = [0, *(stop.end() for stop in re.finditer(r"[.!?]\s+|\n+", text[:8000]))][:100]
    start = max(starts, key=lambda n: len(wanted & subject_words(text[n : n + longest])))
    return "…" * bool(start) + text[start : start + 4 * longest]
