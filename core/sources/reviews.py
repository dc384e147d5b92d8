"""A reply that waits for staff, who may post it, change it or dismiss it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from enum import StrEnum

from core.conversation.events import Space

_A_QUOTATION = 40
"""In characters."""


class ReviewState(StrEnum):
    WAITING = "waiting"
    POSTING = "posting"
    """Whoever moves it here is the only one who may post."""
    POSTED = "posted"
    DISMISSED = "dismissed"


@dataclass(frozen=True)
class Choice:
    """One way to answer. The first is the draft, and the others are other results."""

    text: str
    """As it would be posted."""
    to_save: str
    """As the next asker would be given it. Empty if it answers nobody else."""
    sources: Sequence[str] = ()
    """Each named as in a reply."""
    sections: Sequence[str] = ()
    """Their digests."""
    messages: Sequence[str] = ()
    """The ids of those that it cites, in the question's channel."""


@dataclass(frozen=True)
class Review:
    number: int
    space: Space
    question_id: str
    state: ReviewState
    choices: Sequence[Choice] = ()


def edited(choices: Sequence[Choice], text: str) -> Choice:
    """What still quotes one of the choices rests on the same sources."""
    for choice in choices:
        runs = SequenceMatcher(None, choice.text, text, autojunk=False)
        if runs.find_longest_match().size >= min(_A_QUOTATION, len(choice.text)):
            return replace(choice, text=text, to_save=text * bool(choice.to_save))
    return Choice(text, text)
