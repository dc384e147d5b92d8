"""Showing remembered lines to a model, and holding its answer to them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from core.answering.message_quotes import MessageQuoter
from core.conversation.events import Message
from core.search.message_records import StoredMessage
from core.search.message_results import LONGEST_LINE
from core.text.excerpts import plain_name, shortened
from core.text.markup import outside_code
from core.text.sentences import sentences
from core.text.words import subject_words, words

HOW_TO_ANSWER = (
    "Answer from the earlier messages. Say who said each thing, and put its number in square "
    "brackets after it, like [3]. A later message outranks an earlier one that it corrects. If "
    "none answers, say so."
)
HOW_TO_CATCH_UP = (
    "Catch the asker up on these messages. First what is meant for them. Then each conversation "
    "that mattered: who, about what, and how it ended. Then questions that are still open. Leave "
    "out banter. Keep each claim with the person who made it, and put the number of its message in "
    "square brackets after it, like [3]. If they ask for only a part of this, give only that."
)
BACKGROUND = (
    "Use the earlier messages only if they bear on the question, and then say whose they are."
)

_MARKS = re.compile(r" ?(?:\[\d{1,4}(?:, ?\d{1,4}){0,8}\]){1,9}(?!\()")
_MARKS_AFTER_STOP = re.compile(r"([.!?。]) ?((?:\[[\d, ]{1,40}\]){1,9})(?!\()")
_MOST_LINKS_A_CLAIM = 2


class Cited(NamedTuple):
    text: str
    lines: Sequence[StoredMessage]


def numbered(lines: Sequence[StoredMessage], wording: MessageQuoter, first: int = 1) -> str:
    """One row for each. Brackets within a text are changed, so that it cannot pass for a row."""
    names = {line.message.author.id: line.message.author.name for line in lines}
    rows = []
    for number, (message, record) in enumerate(lines, first):
        whom = next((p.name for p in message.addressees), names.get(record.addressee, ""))
        who = plain_name(message.author.name) + (f" to {plain_name(whom)}" if whom else "")
        time = message.time.astimezone(wording.now.tzinfo)
        when = f"{time:%a %Y-%m-%d %H:%M} {wording.place_of(message.space)}".strip()
        text = re.sub(
            r"\[(\d+)\]", r"(\1)", shortened(message.content.full_text[:2000], LONGEST_LINE)
        )
        rows.append(f"[{number}] {when}, {who}: {text}")
    return "\n".join(rows)


def with_citations(
    text: str, lines: Sequence[StoredMessage], wording: MessageQuoter
) -> Cited | None:
    """Each mark becomes a speaker, a date and a link. None if a claim is given to the wrong person,
    or to a line that there is not.
    """
    text, cited = _MARKS_AFTER_STOP.sub(r" \2\1", text), dict[StoredMessage, None]()
    people = {line.message.author for line in lines}
    for claim in sentences(outside_code(text, str, lambda code: "")):
        numbers = [int(n) for marks in _MARKS.findall(claim) for n in re.findall(r"\d+", marks)]
        if not all(0 < number <= len(lines) for number in numbers):
            return None
        behind = [lines[number - 1] for number in numbers]
        named = [person.name for person in people if _names(claim, person.name)]
        if (
            behind
            and named
            and not any(_is_of(line.message, name) for line in behind for name in named)
        ):
            return None
        cited.update(dict.fromkeys(behind))
    if not cited:
        return with_likely_sources(text, lines, wording)

    def citation(marks: re.Match[str]) -> str:
        numbers = [int(n) for n in re.findall(r"\d+", marks[0]) if 0 < int(n) <= len(lines)]
        shown = (wording.citation(lines[n - 1].message) for n in numbers[:_MOST_LINKS_A_CLAIM])
        return f" ({'; '.join(shown)})" if numbers else marks[0]

    return Cited(outside_code(text, lambda prose: _MARKS.sub(citation, prose)), list(cited))


def with_likely_sources(text: str, lines: Sequence[StoredMessage], wording: MessageQuoter) -> Cited:
    """For an answer with no marks: the lines that its sentences mostly repeat."""
    theirs = [subject_words(f"{m.author.name} {m.content.full_text[:2000]}") for m, _ in lines]
    cited: dict[StoredMessage, None] = {}
    for said in map(subject_words, sentences(text)):
        shared, place = max(((len(said & own), n) for n, own in enumerate(theirs)), default=(0, 0))
        if shared >= max(len(said) / 2, min(2, len(said)), 1):
            cited[lines[place]] = None
    sources = "; ".join(wording.citation(line.message) for line in list(cited)[:5])
    return Cited(f"{text}\nSource: {sources}" if cited else text, list(cited))


def _names(text: str, name: str) -> bool:
    return len(name) > 1 and f" {' '.join(words(name))} " in f" {' '.join(words(text))} "


def _is_of(message: Message, name: str) -> bool:
    return message.author.name == name or _names(message.content.full_text[:2000], name)
