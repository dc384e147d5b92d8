"""Noticing that a person has answered a question, and what the asker made of it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from core.conversation.addressing import without_address
from core.conversation.events import Message
from core.knowledge.questions import asks, gives_thanks, plain_question
from core.listening.reading import Heard
from core.text.markup import own_words
from core.text.words import keywords

_SURE = 0.6
_LONGEST_CHAIN = 8
_WORKED = re.compile(
    r"\b(?:works|working now|fixed|solved|sorted|did (?:it|the trick)|that was it)\b", re.IGNORECASE
)
_FAILED = re.compile(
    r"(?:n['’]?t|\bnot|\bnever) (?:\w+ )?(?:work|help|fix|solve|change)|\bno (?:luck|dice|change)\b"
    r"|\bstill (?:\w+ )?(?:fail|broken|crash|get|see|not|the same|happen|does)|\bsame (?:error"
    r"|problem)",
    re.IGNORECASE,
)
_NO_ANSWER = re.compile(
    r"\b(?:no (?:idea|clue)|not sure|(?:don['’]?t|do not) know|dunno|idk|good question|same here"
    r"|let me (?:check|look|see|ask|find)|(?:i|we)(?:['’]?ll| will) (?:\w+ )?(?:check|look|ask"
    r"|get back|dm)"
    r"|looking into|one (?:sec|moment)|(?:please|can you|could you) (?:post|paste|share|send))\b",
    re.IGNORECASE,
)
_TROUBLE = re.compile(
    r"\b(?:help|error|fails?|failing|broken|crash\w*|cannot|stuck|problem|issue)\b|n['’]t\b",
    re.IGNORECASE,
)
_APPROVING_EMOJI = re.compile("[✅☑✔🙏👍]|(?:\\w+_check(?:_mark)?|pray|\\+1|thumbsup)(?::|$)")


@dataclass(frozen=True)
class Exchange:
    question: Message
    answer: Message


def confirms(text: str) -> bool:
    return (
        not denies(text) and "?" not in text and (gives_thanks(text) or bool(_WORKED.search(text)))
    )


def denies(text: str) -> bool:
    return bool(_FAILED.search(text))


def approves(emoji: str) -> bool:
    return bool(_APPROVING_EMOJI.match(emoji.lower()))


class Links:
    """The latest messages of one space, joined by native replies, the listener and the thread."""

    def __init__(self, messages: Sequence[Message], heard: Sequence[Heard]) -> None:
        self._messages = {message.id: message for message in messages}
        self._heard = {guess.id: guess for guess in heard}

    def exchange(self, answer: Message) -> Exchange | None:
        """The question that the message answers, if it is an answer."""
        if answer.author.is_bot or not _says_something(answer):
            return None
        above = [m for m in self.ancestors(answer) if m.author != answer.author]
        if not above or above[0].author.is_bot:
            return None
        # Their first question, not what they added when asked for details.
        asked = [m for m in above if m.author == above[0].author and _is_question(m)]
        return Exchange(asked[-1], answer) if asked else None

    def judged_by(self, verdict: Message) -> Exchange | None:
        """The answer that an asker's "thanks" or "no luck" is about."""
        helper = next((m for m in self.ancestors(verdict) if m.author != verdict.author), None)
        helpers = verdict.addressees or ((helper.author,) if helper else ())
        earlier = [m for m in reversed(self._messages.values()) if m.id != verdict.id]
        if helper and verdict.reply_to:
            earlier.insert(0, helper)
        found = (self.exchange(m) for m in earlier if not helpers or m.author in helpers)
        if not helpers and not verdict.space.thread:
            return None
        return next((e for e in found if e and e.question.author == verdict.author), None)

    def ancestors(self, message: Message) -> Iterator[Message]:
        for _ in range(_LONGEST_CHAIN):
            guess = self._heard.get(message.id)
            guessed = guess.reply_to if guess and guess.confidence >= _SURE else None
            opener = next(iter(self._messages), None) if message.space.thread else None
            parent = self._messages.get(message.reply_to or guessed or opener or "")
            if parent is None or parent.id == message.id:
                return
            yield (message := parent)


def _is_question(message: Message) -> bool:
    text = (
        f"{message.title if message.id == message.space.thread else ''} {without_address(message)}"
    )
    return len(keywords(plain_question(text))) >= 2 and (asks(text) or bool(_TROUBLE.search(text)))


def _says_something(message: Message) -> bool:
    text = without_address(message)
    prose = own_words(text).strip()
    is_filler = _NO_ANSWER.search(prose) or prose.endswith("?")
    return not is_filler and (len(keywords(plain_question(text))) >= 2 or prose != text.strip())
