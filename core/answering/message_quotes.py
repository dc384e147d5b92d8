"""Putting remembered lines into a reply: each with its speaker, its date and a link."""

import re
import tomllib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path

from core.conversation.events import Message, Space
from core.guard.commands import wrecks_a_machine
from core.guard.inert import inert
from core.recaps.catch_up import LONGEST_POINT, CatchUp
from core.search.message_records import StoredMessage
from core.search.message_results import LONGEST_LINE
from core.text.excerpts import plain_name
from core.text.safety import is_offensive
from core.text.words import subject_words


@cache
def _phrases() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("phrases.toml").read_text(encoding="utf-8"))


def phrase(key: str, language: str = "en", **values: object) -> str:
    return _phrases()[key].get(language, _phrases()[key]["en"]).format(**values)


@dataclass(frozen=True)
class MessageQuoter:
    """For one reply."""

    now: datetime
    """In the server's zone."""
    language: str
    link_to: Callable[[Space, str], str | None]
    place_of: Callable[[Space], str] = lambda space: ""
    """The name of a channel other than the one that the reply is for."""

    def phrase(self, key: str, **values: object) -> str:
        return phrase(key, self.language, **values)

    def moment(self, time: datetime) -> str:
        time = time.astimezone(self.now.tzinfo)
        if self.language != "en":
            return f"{time:%Y-%m-%d %H:%M}"
        return f"{time.day} {time:%B}{f' {time.year}' * (time.year != self.now.year)} {time:%H:%M}"

    def citation(self, message: Message) -> str:
        """Its author is named, never mentioned."""
        link, when = self.link_to(message.space, message.id), self.moment(message.time)
        parts = (plain_name(message.author.name), self.place_of(message.space))
        return ", ".join(filter(None, (*parts, f"[{when}]({link})" if link else when)))

    def quote(self, message: Message, longest: int = LONGEST_LINE, about: str = "") -> str:
        text = _part_about(message.content.full_text, about, longest)
        is_unsafe = is_offensive(text) or wrecks_a_machine(text, lambda link: False)
        shown = self.phrase("not_repeated") if is_unsafe else f"“{inert(text, longest)}”"
        return f"- {self.citation(message)}: {shown}"

    def quotes(self, lines: Sequence[StoredMessage], about: str = "") -> str:
        """In the order in which they were said, so that a correction follows what it corrects."""
        said = sorted((line.message for line in lines), key=lambda message: message.time)
        return "\n".join((self.phrase("was_said"), *(self.quote(m, about=about) for m in said)))

    def catch_up(self, found: CatchUp, since: datetime, is_personal: bool = True) -> str:
        def listed(heading: str, lines: Sequence[StoredMessage]) -> str:
            quotes = (self.quote(line.message, LONGEST_POINT) for line in lines)
            return "\n".join((heading, *quotes)) if lines else ""

        parts = [listed(f"**{self.phrase('for_you')}**", found.for_them)]
        if talks := [listed("", talk).lstrip() for talk in found.talks]:
            heading = self.phrase("since", time=f"{self.moment(since)} {self.now.tzname()}")
            parts.append(f"**{heading}**\n" + "\n\n".join(talks))
        parts.append(listed(f"**{self.phrase('still_open')}**", found.open))
        if not found.lines:
            return self.phrase("nothing_new")
        parts.append(self.phrase("nothing_for_you") if is_personal and not found.for_them else "")
        return "\n\n".join(filter(None, parts))


def _part_about(text: str, about: str, longest: int) -> str:
    """Of a long message, from the sentence that shares most with the question."""
    if len(text) <= longest or not (wanted := subject_words(about)):
        return text[: 4 * longest]
    starts = [0, *(stop.end() for stop in re.finditer(r"[.!?]\s+|\n+", text[:8000]))][:100]
    start = max(starts, key=lambda n: len(wanted & subject_words(text[n : n + longest])))
    return "…" * bool(start) + text[start : start + 4 * longest]
