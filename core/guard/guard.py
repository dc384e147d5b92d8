"""What may be posted. A reply is mended where cutting is enough, and refused where it is not."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from core.generators.base import Written
from core.guard.commands import wrecks_a_machine
from core.guard.links import REMOVED, AllowList, link_key, links_in, without_links
from core.guard.own_turn import own_turn
from core.prompts.instructions import RULES, RULES_FOR_LARGE_MODELS, askers_language, introduction
from core.prompts.request import Request
from core.text.phrases import Phrase
from core.text.reasoning import without_reasoning
from core.text.safety import is_offensive
from core.text.sentences import sentences, whole_sentences
from core.text.words import shares_run, words

LONGEST_REPLY = 7000

_LAST_REPLIES = 3
_LONGEST_LOOP, _LINES_OF_CODE_WORTH_KEEPING = 8, 4
_LONG_ENOUGH_TO_OWN_UP = 600
"""In characters. Whoever gets a long answer that was cut off is told so."""
_ITEM = re.compile(r"\s{0,12}(?:[-*•|]|\d{1,3}[.)]) \S")
_RULES_RUN, _PERSONA_RUN, _SHORTEST_ECHO = 7, 14, 5
"""In words. A persona may hold facts that the bot is meant to pass on, so more may match."""
_UNPRINTABLE = re.compile("[\\x00-\\x08\\x0b-\\x1f\\x7f\\ud800-\\udfff]")
_LEFT_OPEN = re.compile(r"(?:[:,]|(?<![:;=-])\(|\n\s*(?:\d+\.|[-*]))$")
_ENDS_IN_A_MARK = re.compile(r"(?<!\w):[\w+-]*:$")
"""An emoji's name, or a row of colons. Neither promises more."""


class Fault(StrEnum):
    """Each completes "The reply ..."."""

    EMPTY = "was empty"
    OTHERS_TURN = "was another person's turn"
    LEAK = "repeated its instructions"
    REPEAT = "repeated one of its last replies"
    CUT_OFF = "was cut off in its first sentence"
    OFFENSIVE = "held a slur or abuse"
    DESTRUCTIVE = "held a destructive command"
    STRAYED = "credited a source with what it does not say"
    LINK = "held a link that is not allowed"


@dataclass(frozen=True)
class Guard:
    allowed_links: AllowList
    longest: int = LONGEST_REPLY
    """In characters."""
    links_in_evidence: Collection[str] = ()
    """These are allowed too. Each is as `link_key` gives it."""
    links_in_sources: Collection[str] = ()
    """A command may also run a download from these, as a manual's installer does."""

    def check(self, written: Written, request: Request) -> str | Fault:
        whole = without_reasoning(_UNPRINTABLE.sub("", written.text))
        is_whole = written.finished and len(whole) <= self.longest
        text = own_turn(whole := whole[: self.longest].rstrip(), request)
        is_cut_off = not is_whole and whole.endswith(text)
        if fault := self._fault_in(text, whole, request):
            return fault
        if is_cut_off or (_LEFT_OPEN.search(text[-80:]) and not _ENDS_IN_A_MARK.search(text[-80:])):
            text = _finished_part(text)
        if not (text := _with_fence_closed(text)):
            return Fault.CUT_OFF
        if not (text := self._without_links(_without_loops(text))):
            return Fault.LINK
        if is_cut_off and len(text) > _LONG_ENOUGH_TO_OWN_UP:
            text += f"\n{Phrase.CUT_SHORT.in_language(askers_language(request))}"
        return _is_said_before(text, request) or text

    def check_start(self, text_so_far: str, request: Request) -> str:
        """What may be shown of a reply that is still being written. It may be nothing yet."""
        so_far = without_reasoning(_UNPRINTABLE.sub("", text_so_far))[: self.longest]
        # Only the next character tells a full stop from the dot in "setup.py".
        text = _finished_part(own_turn(so_far, request)[: len(so_far) - 1], least_lines=1)
        if not text or self._fault_in(text, so_far, request):
            return ""
        text = self._without_links(_without_loops(_with_fence_closed(text)))
        return "" if _is_said_before(text, request) else text

    def _fault_in(self, text: str, whole: str, request: Request) -> Fault | None:
        if not words(text) and not text.strip(" .-*_"):
            return Fault.OTHERS_TURN if words(whole) else Fault.EMPTY
        if is_offensive(text):
            return Fault.OFFENSIVE
        if wrecks_a_machine(text, self._trusts):
            return Fault.DESTRUCTIVE
        return Fault.LEAK if _leaks(text, request) else None

    def _trusts(self, link: str) -> bool:
        return self.allowed_links.lists(link) or link_key(link) in self.links_in_sources

    def _allows(self, link: str) -> bool:
        return self.allowed_links.allows(link) or link_key(link) in self.links_in_evidence

    def _without_links(self, text: str) -> str:
        """Nothing, if a link cannot be got out, or was all that there was."""
        kept = without_links(text, self._allows)
        if kept == text:
            return text if all(map(self._allows, links_in(text))) else ""
        is_clean = all(map(self._allows, links_in(kept)))
        return kept if is_clean and len(words(kept.replace(REMOVED, ""))) > 1 else ""


def _finished_part(text: str, least_lines: int = _LINES_OF_CODE_WORTH_KEEPING) -> str:
    """Whole sentences, and of an open code block that is long enough, its whole lines."""
    if text.count("```") % 2 and text.rpartition("```")[2].count("\n") > least_lines:
        return text.rpartition("\n")[0].rstrip()
    kept = whole_sentences(text)
    # The lines of a list or a table are whole without a full stop.
    lines = text.rpartition("\n")[0].rstrip()
    is_in_list = len(lines) > len(kept) and _ITEM.match(lines.rpartition("\n")[2])
    return lines if is_in_list and not lines.count("`") % 2 and not lines.endswith(":") else kept


def _with_fence_closed(text: str) -> str:
    return f"{text}\n```" if text.count("```") % 2 else text


def _leaks(text: str, request: Request) -> bool:
    return (
        shares_run(text, RULES, _RULES_RUN)
        or shares_run(text, RULES_FOR_LARGE_MODELS, _PERSONA_RUN)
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
    """Small models get stuck, and go round and round. A good answer may say one thing twice."""
    pieces = sentences(text)
    said = [tuple(words(piece)) for piece in pieces]
    last_seen: dict[tuple[str, ...], int] = {}
    for place, sentence in enumerate(said):
        if len(sentence) > 3 and (before := last_seen.get(sentence)) is not None:
            lap = place - before
            again = [piece.strip() for piece in pieces[place : place + min(lap, _LONGEST_LOOP)]]
            is_same = (
                lap <= _LONGEST_LOOP
                and again == [p.strip() for p in pieces[before:place]][: len(again)]
            )
            if is_same and (len(again) > 1 or lap == 1 or place + 1 == len(said)):
                return "".join(pieces[:place])
        last_seen[sentence] = place
    return text


def _is_said_before(text: str, request: Request) -> Fault | None:
    if request.briefing:  # The same question has the same answer, which may be a member's words.
        return None
    said = words(text)
    mine = [turn.text for turn in request.context if turn.speaker == request.speaker]
    # A bare "Yes." may be right twice running.
    if len(said) > 2 and any(said == words(earlier) for earlier in mine[-_LAST_REPLIES:]):
        return Fault.REPEAT
    theirs = (words(turn.text) for turn in request.context if turn.speaker != request.speaker)
    return Fault.OTHERS_TURN if len(said) >= _SHORTEST_ECHO and said in theirs else None
