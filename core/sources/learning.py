"""Noticing that a person has answered a question, and what the asker made of it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from core.conversation.addressing import without_address
from core.conversation.events import Message, Person
from core.listening.purposes import Purpose, PurposeReader, Purposes, is_likely
from core.listening.reading import Heard
from core.search.query import plain_question
from core.text.markup import own_words
from core.text.words import keywords

_SURE = 0.6
_LONGEST_CHAIN = 8
_MAY_INFORM = 0.2
"""Low, since its asker's thanks or its writer's standing already speak for the line."""
_APPROVING_EMOJI = re.compile("[✅☑✔🙏👍]|(?:\\w+_check(?:_mark)?|pray|\\+1|thumbsup)(?::|$)")


@dataclass(frozen=True)
class Exchange:
    question: Message
    answer: Message


def verdict_in(purposes: Purposes) -> bool | None:
    """Whether an asker's line speaks well of an answer, or ill. None if it does neither."""
    if is_likely(Purpose.DISPUTES, purposes):
        return False
    is_glad = is_likely(Purpose.CONFIRMS, purposes) or is_likely(Purpose.THANKS, purposes)
    return True if is_glad and not is_likely(Purpose.WANTS_REPLY, purposes) else None


def approves(emoji: str) -> bool:
    return bool(_APPROVING_EMOJI.match(emoji.lower()))


class Links:
    """The latest messages of one space, joined by native replies, the listener and the thread."""

    def __init__(
        self, messages: Sequence[Message], heard: Sequence[Heard], purposes: PurposeReader
    ) -> None:
        self._purposes = cache(purposes)
        self._messages = {message.id: message for message in messages}
        self._heard = {guess.id: guess for guess in heard}

    def exchange(self, answer: Message, asker: Person | None = None) -> Exchange | None:
        """The question that the message answers, if it is an answer, and to `asker` if given."""
        above = [m for m in self.ancestors(answer) if m.author != answer.author]
        if answer.author.is_bot or not above or above[0].author.is_bot:
            return None
        if asker not in (None, above[0].author) or not self._says_something(answer):
            return None
        # Their first question, not what they added when asked for details.
        theirs = (m for m in reversed(above) if m.author == above[0].author)
        return next((Exchange(m, answer) for m in theirs if self._is_question(m)), None)

    def judged_by(self, verdict: Message) -> Exchange | None:
        """The answer that an asker's "thanks" or "no luck" is about."""
        helper = next((m for m in self.ancestors(verdict) if m.author != verdict.author), None)
        helpers = verdict.addressees or ((helper.author,) if helper else ())
        earlier = [m for m in reversed(self._messages.values()) if m.id != verdict.id]
        if helper and verdict.reply_to:
            earlier.insert(0, helper)
        if not helpers and not verdict.space.thread:
            return None
        answers = (m for m in earlier if not helpers or m.author in helpers)
        return next(filter(None, (self.exchange(m, verdict.author) for m in answers)), None)

    def ancestors(self, message: Message) -> Iterator[Message]:
        for _ in range(_LONGEST_CHAIN):
            guess = self._heard.get(message.id)
            guessed = guess.reply_to if guess and guess.confidence >= _SURE else None
            opener = next(iter(self._messages), None) if message.space.thread else None
            parent = self._messages.get(message.reply_to or guessed or opener or "")
            if parent is None or parent.id == message.id:
                return
            yield (message := parent)

    def _is_question(self, message: Message) -> bool:
        title = message.title if message.id == message.space.thread else ""
        text = f"{title} {without_address(message)}"
        has_subject = len(keywords(plain_question(text))) >= 2
        return has_subject and is_likely(Purpose.ASKS, self._purposes(text))

    def _says_something(self, message: Message) -> bool:
        """Code or a quotation does by itself."""
        text = without_address(message)
        if own_words(text).strip() != text.strip():
            return not is_likely(Purpose.WANTS_REPLY, self._purposes(text))
        informs = self._purposes(text).get(Purpose.INFORMS, 0.0) >= _MAY_INFORM
        return informs and len(keywords(plain_question(text))) >= 2
