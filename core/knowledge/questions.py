"""What to search for, given a message and the conversation that it is part of."""

import re
from dataclasses import dataclass

from core.listening.purposes import Purpose, is_likely
from core.prompts.request import Request
from core.prompts.selection import ancestors
from core.text.markup import LINK
from core.text.words import keywords

# Words that would only blur a search. Whether a line is a pleasantry is for the listener to say.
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
_LONGEST = 400
_LOOK_BACK = 10


@dataclass(frozen=True)
class Query:
    text: str
    required: frozenset[str] = frozenset()
    """For a follow-up, its own keywords. Without one, the last answer would be found again."""


def queries_for(request: Request) -> list[Query]:
    """In the order to try them. A follow-up is searched together with what its author asked."""
    context, asked = request.context, plain_question(request.question)
    subject = frozenset(keywords(asked))
    chain = ancestors(request, request.focus)
    earlier = [index for index in chain if context[index].speaker == request.addressee]
    if not earlier and chain and context[chain[0]].speaker != request.speaker:
        earlier = chain[:1]  # "@chime ^", in reply to somebody else's question.
    if not earlier:  # Without the listener there may be no links.
        recent = reversed(range(max(request.focus - _LOOK_BACK, 0), request.focus))
        to_me = (index for index in recent if request.speaker in context[index].addressees)
        earlier = [index for index in to_me if context[index].speaker == request.addressee]
    openers = [index for index in earlier if not _leans_on_another(request, index)]
    alone = [Query(asked)] if subject else []
    if not openers or is_pleasantry(request):
        return alone
    together = Query(f"{plain_question(context[openers[0]].text)} {asked}".strip(), subject)
    if _leans_on_another(request, request.focus):
        return [together]
    return [*alone, together] if len(subject) <= 4 else alone


def plain_question(text: str) -> str:
    """Without greetings and links, and cut to its two ends."""
    text = " ".join(_PLEASANTRY.sub("", LINK.sub("", text[:8000]).replace("```", " ")).split())
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST // 2]} {text[-_LONGEST // 2 :]}"


def is_pleasantry(request: Request) -> bool:
    """A greeting or thanks, which no source answers and which needs no "I don't know"."""
    purposes = request.purposes(request.question)
    kinds = (Purpose.GREETS, Purpose.THANKS, Purpose.CONFIRMS)
    goes_on = is_likely(Purpose.ASKS, purposes) or is_likely(Purpose.DISPUTES, purposes)
    return any(is_likely(kind, purposes) for kind in kinds) and not goes_on


def _leans_on_another(request: Request, index: int) -> bool:
    text = request.context[index].text
    size = len(keywords(plain_question(text)))
    return not size or (size <= 3 and is_likely(Purpose.FOLLOWS_ON, request.purposes(text)))
