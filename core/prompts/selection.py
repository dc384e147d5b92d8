"""Choosing the turns that bear on a question, out of everything said in the room."""

import re
from collections.abc import Iterable

from core.prompts.request import Request
from core.text.words import keywords

_CHAIN = 6
_MEMORY = 5
_ELSEWHERE = 3
_FIRST_PERSON = re.compile(r"\b(?:i|im|my|mine|myself)\b", re.IGNORECASE)
_SECOND_PERSON = re.compile(r"\b(?:you|your|yours|u)\b", re.IGNORECASE)
_COMPARES = re.compile(r"\b(?:same|too|also|as well|than|his|hers?|theirs?)\b", re.IGNORECASE)
_THANKS = re.compile(r"\W*(?:ok\W+)?(?:thanks?|thx|ty|cheers)(?: you| a lot)?\W*", re.IGNORECASE)
_POINTS_BACK = re.compile(r"\b(?:that|this|it|they|those|these|them|he|she)\b", re.IGNORECASE)
_WHOLE_ROOM = re.compile(
    r"\b(?:summar\w+|recap|tl;?dr|catch me up|i miss(?:ed)?|everyone|everybody|we|us|above)\b"
    r"|\bwho\b(?!.*\b(?:it|that|this|them|my)\b)",
    re.IGNORECASE,
)


def relevant_turns(request: Request) -> list[int]:
    """The earlier turns that the reply may need, most needed first."""
    context, asker, question = request.context, request.addressee, request.question
    earlier = [index for index in reversed(range(request.focus)) if context[index].text]
    subject = set(keywords(question))
    named = _named_in(request)

    def by_subject(indices: Iterable[int]) -> list[int]:
        return sorted(indices, key=lambda i: -len(subject.intersection(keywords(context[i].text))))

    chain = ancestors(request, request.focus)[:_CHAIN]
    own = [index for index in earlier if context[index].speaker == asker]
    memory = by_subject(own)[:_MEMORY]
    # A model would answer the thanks in place of the question.
    spent = {index for index in own if _THANKS.fullmatch(context[index].text)}
    told = by_subject(i for i in earlier if asker in context[i].addressees)[:_MEMORY]
    theirs = by_subject(i for i in earlier if context[i].speaker in named)[:_MEMORY]
    if _WHOLE_ROOM.search(question):
        room = by_subject(earlier)
    elif not chain and _POINTS_BACK.search(question):
        room = earlier[:_ELSEWHERE]
    else:
        related = (i for i in earlier if subject.intersection(keywords(context[i].text)))
        room = [] if named or _FIRST_PERSON.search(question) else by_subject(related)[:_ELSEWHERE]

    ranked = [
        *chain[:1],
        *theirs[:2],
        *memory[:2],
        *chain,
        *told[:2],
        *theirs,
        *memory,
        *told,
        *room,
    ]
    return [
        index
        for index in dict.fromkeys(ranked)
        if context[index].text and index not in spent and not _would_mislead(request, index, named)
    ]


def ancestors(request: Request, index: int) -> list[int]:
    parent = request.parents.get(index)
    return [] if parent is None else [parent, *ancestors(request, parent)]


def _named_in(request: Request) -> set[str]:
    """The other members whom the question names. Somebody called Will is not named by "will"."""
    asked = set(keywords(request.question))
    named = {person for person, name in request.names.items() if asked & set(keywords(name)[:1])}
    named.update(request.context[request.focus].addressees)
    return named - {request.speaker, request.addressee}


def _would_mislead(request: Request, index: int, named: set[str]) -> bool:
    """Asked about one person, a model takes anybody's "my ..." for theirs."""
    turn, question = request.context[index], request.question
    about_asker = bool(_FIRST_PERSON.search(question))
    if _COMPARES.search(question) or _WHOLE_ROOM.search(question) or not (about_asker or named):
        return False
    if turn.speaker == request.speaker and not _POINTS_BACK.search(question):
        # Its "you have ..." to somebody else would do the same.
        return bool(turn.addressees) and not {request.addressee, *named} & set(turn.addressees)
    subjects = named | {request.speaker} | ({request.addressee} if about_asker else set())
    about_self = _FIRST_PERSON.search(turn.text) and not _SECOND_PERSON.search(turn.text)
    return turn.speaker not in subjects and bool(about_self)
