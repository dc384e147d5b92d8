"""What to search for, given a message and the conversation that it is part of."""

import re
from dataclasses import dataclass

from core.prompts.request import Request
from core.prompts.selection import ancestors
from core.text.markup import LINK
from core.text.words import keywords

_PLEASANTRY = re.compile(
    r"\b(?:(?:hi|hey|hello|hiya|yo|howdy|(?:good )?(?:morning|evening))"
    r"(?: (?:all|there|guys|folks|everyone|everybody|people|team))?"
    r"|(?:sorry,? )?(?:a )?(?:quick|dumb|silly|stupid|noob|newbie) (?:question|q)"
    r"|(?:does |do )?(?:any ?(?:one|body)|you(?: guys)?) know|any (?:ideas?|tips|help)"
    r"|(?:many )?thanks?(?: you)?(?: in advance| a lot| so much)?|thx|cheers|please|pls|plz|btw"
    r"|lol)"
    r"\b[ ,.!:]*",
    re.IGNORECASE,
)
_THANKS = re.compile(
    r"\b(?:thanks?|thx|ty|cheers|worked|perfect|great|awesome|got it)\b", re.IGNORECASE
)
_ASKS = re.compile(
    r"\?|？|\b(?:how|why|where|when|which|who|whats?|is there|can (?:i|you|we)|do i|does"
    r"|should i)\b",
    re.IGNORECASE,
)
_GOES_ON = re.compile(
    r"\W*(?:ok(?:ay)?\W+)?(?:and|but|or|also|same|(?:what|how) about|what if|on|in|for|with)\b",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(r"\b(?:it|that|this|them|they|those|these|there|one)\b", re.IGNORECASE)
_OWN_CLAUSE = re.compile(r"\b(?:how|what|where|why|when|which|can i)\b", re.IGNORECASE)
_GRACES = frozenset(
    keywords("nice cool good helped helpful works fixed solved mate buddy really lot")
)
_LONGEST = 400
_LOOK_BACK = 10


@dataclass(frozen=True)
class Query:
    text: str
    required: frozenset[str] = frozenset()
    """For a follow-up, its own keywords. Without one, the last answer would be found again."""


def queries_for(request: Request) -> list[Query]:
    """In the order to try them. A follow-up is searched together with what its author asked."""
    asked = plain_question(request.question)
    subject = frozenset(keywords(asked))
    lines = [request.context[index] for index in ancestors(request, request.focus)]
    earlier = [turn.text for turn in lines if turn.speaker == request.addressee]
    if not earlier and lines and lines[0].speaker != request.speaker:
        earlier = [lines[0].text]  # "@chime ^", in reply to somebody else's question.
    if not earlier:  # Without the listener there may be no links.
        recent = reversed(request.context[max(request.focus - _LOOK_BACK, 0) : request.focus])
        to_me = (turn for turn in recent if request.speaker in turn.addressees)
        earlier = [turn.text for turn in to_me if turn.speaker == request.addressee]
    openers = [text for text in map(plain_question, earlier) if not _is_elliptical(text)]
    alone = [Query(asked)] if subject else []
    if not openers or is_small_talk(request.question):
        return alone
    together = Query(f"{openers[0]} {asked}".strip(), subject)
    if _is_elliptical(asked):
        return [together]
    return [*alone, together] if len(subject) <= 4 else alone


def plain_question(text: str) -> str:
    """Without greetings and links, and cut to its two ends."""
    text = " ".join(_PLEASANTRY.sub("", LINK.sub("", text[:8000]).replace("```", " ")).split())
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]} {text[-_LONGEST // 2 :]}"


def asks(text: str) -> bool:
    return bool(_ASKS.search(text))


def gives_thanks(text: str) -> bool:
    return bool(_THANKS.search(text))


def is_small_talk(text: str) -> bool:
    """Greetings and thanks, which no source answers and which need no "I don't know"."""
    subject = set(keywords(_THANKS.sub("", plain_question(text)))) - _GRACES
    return not subject and not asks(text) and bool(_PLEASANTRY.search(text) or gives_thanks(text))


def _is_elliptical(text: str) -> bool:
    size, goes_on = len(keywords(text)), _GOES_ON.match(text)
    if size > 3 or (size > 1 and goes_on and _OWN_CLAUSE.search(text, goes_on.end())):
        return False
    return bool(not size or goes_on or (size == 1 and _POINTS_BACK.search(text)))
