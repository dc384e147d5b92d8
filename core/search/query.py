"""What to search for, given a message and the conversation that it is part of."""

import re
from dataclasses import dataclass

from core.listening.purposes import Purpose, is_likely
from core.prompts.pastes import reduced
from core.prompts.request import Request
from core.prompts.selection import ancestors
from core.text.language import language_of
from core.text.markup import LINK, own_words
from core.text.words import keywords, words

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
_CLAUSE = re.compile(
    r"\b(?:how (?:do|can|to|would|should|much|many)|what(?:'?s| is| are| does| do)"
    r"|why (?:do|does|is)|where (?:is|are|do|can)|is (?:there|it possible)|can (?:i|you|we)"
    r"|(?<=[.!?] )\w(?=[^.!?]*\?))"
    r"(?:[^.!?]|\.(?=\w))*\??",
    re.IGNORECASE,
)
"""From a question's opening words to the end of its sentence. The judges know only English."""
_MOST_CLAUSES = 2
MOST_POINTERS, MOST_WEIGHED = 2, 5
"""How many sections an unsure reply points to, and how many a large model reads."""
_LONGEST = 400
_LOOK_BACK, _MAY_ASK, _ATTACHED_CHARACTERS = 10, 0.3, 200


@dataclass(frozen=True)
class Query:
    text: str
    required: frozenset[str] = frozenset()
    """For a follow-up, its own keywords. Without one, the last answer would be found again."""
    clauses: tuple[str, ...] = ()
    """The parts of a chatty message that ask something. Each is tried beside the whole."""
    language: str = "en"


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
    alone = [query_for(request.question)] if subject else []
    if (
        request.materials
    ):  # The error is in the file or the screenshot, and the words only point at it.
        told = reduced(request.materials[0].text, _ATTACHED_CHARACTERS, len, request.question)
        return [Query(plain_question(told)), *alone]
    if not openers or is_pleasantry(request):
        return alone
    together = Query(f"{plain_question(context[openers[0]].text)} {asked}".strip(), subject)
    if _leans_on_another(request, request.focus):
        return [together, *alone] if _CLAUSE.search(asked) else [together]
    return [*alone, together] if len(subject) <= 4 else alone


def query_for(text: str) -> Query:
    asked = plain_question(text)
    clauses = (found[0].strip() for found in _CLAUSE.finditer(asked))
    apart = [c for c in clauses if 2 <= len(keywords(c)) < len(keywords(asked))]
    return Query(
        asked, clauses=tuple(apart[:_MOST_CLAUSES]), language=language_of(own_words(asked)) or "en"
    )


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


def is_remark(request: Request) -> bool:
    """It asks nothing, so "I don't know" would be no reply to it."""
    if not (purposes := request.purposes(request.question)) or "?" in request.question:
        return False
    return (
        max(purposes[Purpose.ASKS], purposes[Purpose.WANTS_REPLY]) < _MAY_ASK
        and len(words(request.question)) > 2
    )


def _leans_on_another(request: Request, index: int) -> bool:
    text = request.context[index].text
    size = len(keywords(plain_question(text)))
    return not size or (size <= 3 and is_likely(Purpose.FOLLOWS_ON, request.purposes(text)))
