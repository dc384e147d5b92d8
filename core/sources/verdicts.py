"""What the room makes of an answer that the bot gave."""

import hashlib
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum

from core.conversation.events import Message
from core.passages import Passage
from core.search.message_records import terms_of
from core.search.query import plain_question
from core.text.words import subject_words

_SAME_QUESTION = 0.6
_DISAPPROVING_EMOJI = re.compile("[👎❌✖]|(?:-1|thumbsdown|x|heavy_multiplication_x)(?::|$)")


class Verdict(StrEnum):
    NONE = ""
    HELPFUL = "helpful"
    WRONG = "wrong"
    """A member says so."""
    BARRED = "barred"
    """Staff say that it is wrong, so it is not given to that question again."""


@dataclass(frozen=True)
class Given:
    """It holds digests and ids, and no text."""

    sections: Sequence[str]
    terms: Sequence[int]
    verdict: Verdict = Verdict.NONE
    asker_id: str = ""
    messages: Sequence[Sequence[str]] = ()
    """The channel and the id of each message that it cites."""

    @classmethod
    def of(cls, cited: Sequence[Passage | Message], question: str, asker_id: str) -> "Given":
        sections = [digest_of(piece) for piece in cited if isinstance(piece, Passage)]
        messages = [(each.space.channel, each.id) for each in cited if isinstance(each, Message)]
        return cls(sections, terms_in(question), asker_id=asker_id, messages=messages)


def digest_of(passage: Passage) -> str:
    """It changes when the section is rewritten, which lifts a bar."""
    text = f"{passage.heading}\n{passage.section or passage.text}"
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]


def terms_in(question: str) -> list[int]:
    return terms_of(subject_words(plain_question(question))).tolist()


def is_same_question(one: Collection[int], other: Collection[int]) -> bool:
    shared = len(set(one) & set(other))
    return shared > 0 and 2 * shared >= _SAME_QUESTION * (len(one) + len(other))


def disapproves(emoji: str) -> bool:
    return bool(_DISAPPROVING_EMOJI.match(emoji.lower()))
