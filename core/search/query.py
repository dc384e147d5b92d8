"""What to search for, given a message and the conversation that it is part of."""

import re
from dataclasses import dataclass

from core.listening.purposes import Purpose, PurposeReader, is_likely, unread
from core.prompts.pastes import reduced
from core.prompts.request import Request
from core.prompts.selection import ancestors
from core.text.markup import LINK
from core.text.words import keywords

_SENTENCE = re.compile(r"(?:[^.!?。？！]|\.(?=\w))+[?？]?")
_LONGEST, _MOST_PARTS, _ATTACHED_CHARACTERS = 400, 2, 200
_LOOK_BACK, _KEYWORDS_OF_A_FOLLOW_UP, _WORDS_OF_A_SENTENCE = 10, 3, 6


@dataclass(frozen=True)
class Query:
    text: str
    parts: tuple[str, ...] = ()
    """The sentences of a longer message that ask something. Each is tried beside the whole."""
    added: frozenset[str] = frozenset()
    """For a follow-up, its own keywords. Without them, the last answer would be found again."""


def query_in(request: Request) -> Query:
    """An earlier question is joined to it only if the new one cannot stand alone."""
    own = query_for(request.question, request.purposes)
    if request.materials:  # The error is in the file, and the words only point at it.
        told = reduced(request.materials[0].text, _ATTACHED_CHARACTERS, len, request.question)
        return Query(plain_question(told), (own.text,))
    if not (_follows_on(request, request.focus) and (earlier := earlier_query(request))):
        return own
    joined = f"{earlier.text} {own.text}".strip()
    # A whole sentence may have a new subject, though it opens with "and".
    parts = (own.text,) if len(own.text.split()) >= _WORDS_OF_A_SENTENCE else ()
    return Query(joined, parts, frozenset(keywords(own.text)))


def earlier_query(request: Request) -> Query | None:
    """That of the last question which could stand alone."""
    alone = (index for index in _earlier_questions(request) if not _follows_on(request, index))
    return next((query_for(request.context[index].text) for index in alone), None)


def query_for(text: str, purposes: PurposeReader = unread) -> Query:
    asked = plain_question(text)
    sentences = (sentence.strip() for sentence in _SENTENCE.findall(asked))
    parts = [
        sentence
        for sentence in sentences
        if 2 <= len(keywords(sentence)) < len(keywords(asked))
        and (sentence.endswith(("?", "？")) or is_likely(Purpose.ASKS, purposes(sentence)))
    ]
    return Query(asked, tuple(parts[:_MOST_PARTS]))


def plain_question(text: str) -> str:
    """Without links, on one line, and cut to its two ends."""
    text = " ".join(LINK.sub("", text[:8000]).replace("```", " ").split())
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]} {text[-_LONGEST // 2 :]}"


def _earlier_questions(request: Request) -> list[int]:
    """The turns that a follow-up may follow from, nearest first."""
    context, chain = request.context, ancestors(request, request.focus)
    if own := [index for index in chain if context[index].speaker == request.addressee]:
        return own
    if chain and context[chain[0]].speaker != request.speaker:
        return chain[:1]  # "@chime ^", in reply to somebody else's question.
    recent = reversed(range(max(request.focus - _LOOK_BACK, 0), request.focus))
    to_me = (index for index in recent if request.speaker in context[index].addressees)
    return [index for index in to_me if context[index].speaker == request.addressee]


def _follows_on(request: Request, index: int) -> bool:
    text = request.context[index].text
    size = len(keywords(plain_question(text)))
    is_short = size <= _KEYWORDS_OF_A_FOLLOW_UP
    return not size or (is_short and is_likely(Purpose.FOLLOWS_ON, request.purposes(text)))
