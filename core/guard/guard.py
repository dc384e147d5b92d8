"""What may be posted. A reply is mended where cutting is enough, and refused where it is not."""

import re
from dataclasses import dataclass
from enum import StrEnum

from core.generators.base import Written
from core.guard.grounding import keeps_to
from core.guard.links import AllowList, links_in, with_file_names_as_code
from core.guard.own_turn import own_turn
from core.prompts.chat import RULES, introduction
from core.prompts.request import Request
from core.text.safety import is_destructive, is_offensive
from core.text.sentences import sentences, whole_sentences
from core.text.words import shares_run, words

_LAST_REPLIES = 3
_RULES_RUN, _PERSONA_RUN, _SHORTEST_ECHO = 7, 14, 5
"""In words. A persona may hold facts that the bot is meant to pass on, so more may match."""
_UNPRINTABLE = re.compile("[\\x00-\\x08\\x0b-\\x1f\\x7f\\ud800-\\udfff]")
_LEFT_OPEN = re.compile(r"(?:[:,]|(?<![:;=-])\(|\n\s*(?:\d+\.|[-*]))$")


class Fault(StrEnum):
    """Each completes "The reply ..."."""

    EMPTY = "was empty"
    OTHERS_TURN = "was another person's turn"
    LEAK = "repeated its instructions"
    REPEAT = "repeated one of its last replies"
    CUT_OFF = "was cut off in its first sentence"
    OFFENSIVE = "held a slur or abuse"
    DESTRUCTIVE = "held a destructive command"
    STRAYED = "strayed from its source"
    LINK = "held a link that is not allowed"


@dataclass(frozen=True)
class Guard:
    allowed_links: AllowList

    def check(self, written: Written, request: Request) -> str | Fault:
        whole = _UNPRINTABLE.sub("", written.text).strip()
        text = own_turn(whole, request)
        if not words(text) and not text.strip(" .-*_"):
            return Fault.OTHERS_TURN if words(whole) else Fault.EMPTY
        if is_offensive(text):
            return Fault.OFFENSIVE
        if is_destructive(text) and not request.sources:
            return Fault.DESTRUCTIVE
        if _leaks(text, request):
            return Fault.LEAK
        if (not written.finished and whole.endswith(text)) or _LEFT_OPEN.search(text):
            text = whole_sentences(text)
        elif text.count("```") % 2:
            text += "\n```"
        if not text:
            return Fault.CUT_OFF
        if request.sources:  # The source's own links pass. Its destructive commands are quoted.
            is_true = not is_destructive(text) and keeps_to(
                text, request.sources[0], request.question
            )
            return with_file_names_as_code(_without_loops(text)) if is_true else Fault.STRAYED
        if not (text := self._without_links(text)):
            return Fault.LINK
        text = _without_loops(text)
        return _is_said_before(text, request) or with_file_names_as_code(text)

    def _without_links(self, text: str) -> str:
        """All from the first sentence with one: what follows would speak of a link that is gone."""
        kept = ""
        for sentence in sentences(text):
            if not all(map(self.allowed_links.allows, links_in(kept + sentence))):
                kept = whole_sentences(kept)
                return kept if len(words(kept)) > 3 else ""
            kept += sentence
        return kept


def _leaks(text: str, request: Request) -> bool:
    return (
        shares_run(text, RULES, _RULES_RUN)
        or shares_run(text, request.persona, _PERSONA_RUN)
        or any(
            len(told := words(secret)) > 3 and shares_run(text, secret, len(told))
            for secret in (introduction(request), *_orders_in(request.persona))
        )
    )


def _orders_in(persona: str) -> list[str]:
    order = re.compile(
        r"\s*(?:you(?:\W+a?re| must| should)|your|never|always|do not|don't)\b", re.IGNORECASE
    )
    return [sentence for sentence in sentences(persona) if order.match(sentence)]


def _without_loops(text: str) -> str:
    """Small models get stuck, and say one sentence over and over."""
    kept: list[str] = []
    for sentence in sentences(text):
        if len(words(sentence)) > 3 and words(sentence) in map(words, kept):
            break
        kept.append(sentence)
    return "".join(kept)


def _is_said_before(text: str, request: Request) -> Fault | None:
    said = words(text)
    mine = [turn.text for turn in request.context if turn.speaker == request.speaker]
    # A bare "Yes." may be right twice running.
    if len(said) > 2 and any(said == words(earlier) for earlier in mine[-_LAST_REPLIES:]):
        return Fault.REPEAT
    theirs = (words(turn.text) for turn in request.context if turn.speaker != request.speaker)
    return Fault.OTHERS_TURN if len(said) >= _SHORTEST_ECHO and said in theirs else None
