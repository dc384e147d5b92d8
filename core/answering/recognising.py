"""Telling a request about reminders by its form and its moment, beside what it sounds like."""

from core.answering.request_kinds import ACTIONS, Asked
from core.answering.request_kinds import RequestKind as Kind
from core.reminders.requests import NoteRequest
from core.reminders.time_phrases import Wording
from core.text.markup import own_words

# These were chosen on the dev requests.
_PLAINLY, _LIKELY, _MAY_BE, _JUST_POSSIBLE = 0.92, 0.5, 0.25, 0.04
_OTHER_WORDS_OF_A_CORRECTION = 4
_SIBLINGS = (
    (Kind.KEEP_NOTE, Kind.SHARE_NOTE),
    (Kind.DROP_NOTE, Kind.FORGET_ME),
    (Kind.CANCEL_REMINDER, Kind.CANCEL_ALL),
    (Kind.LIST_REMINDERS, Kind.LIST_NOTES),
)
"""Doubt between two of these is no doubt that something is to be done."""
_TAKING_BACK = (Kind.DROP_NOTE, Kind.CANCEL_REMINDER, Kind.UNDO)
"""Just after something was added, these come to the same."""


def recognised(
    asked: Asked, action: Asked | None, request: NoteRequest
) -> tuple[Asked, Asked | None]:
    """`action` is the part of the message that seems to ask for one, beside a question."""
    if action is None:
        return _recognised(asked, request), None
    action = _recognised(action, request)
    # What only sounds like an action is the question's background.
    return asked, action if action.is_settled else None


def _recognised(asked: Asked, request: NoteRequest) -> Asked:
    """It is settled if its form agrees with the classifier, or if the classifier is very sure."""
    wording = Wording(own_words(asked.text))
    is_calling_off = asked.chance(Kind.CANCEL_REMINDER, Kind.CANCEL_ALL) >= _LIKELY
    if not (is_calling_off and wording.other_words()) and request.give_time() is not None:
        return asked.settled_as(Kind.SET_REMINDER)
    has_time = bool(wording.readings())
    is_short = wording.kinds.count("x") <= _OTHER_WORDS_OF_A_CORRECTION
    if request.has_a_reminder_in_mind and wording.chains and is_short:
        is_only_a_time = not set(wording.kinds) & set("xV") and "?" not in asked.text
        if asked.chance(Kind.MOVE_REMINDER) >= _MAY_BE or (is_only_a_time and has_time):
            return asked.settled_as(Kind.MOVE_REMINDER)
    of_setting = asked.chance(Kind.SET_REMINDER)
    is_rivalled = asked.kind in ACTIONS and asked.kind is not Kind.SET_REMINDER
    if wording.is_a_bidding and not is_rivalled:
        least = _JUST_POSSIBLE if has_time and wording.is_timed_at_once else _LIKELY
        if of_setting >= least:
            return asked.settled_as(Kind.SET_REMINDER)
    if asked.kind is Kind.SET_REMINDER:
        least = _LIKELY if request.has_a_reminder_in_mind and wording.is_timed_at_once else _PLAINLY
        is_sure = of_setting >= least and has_time and not wording.is_a_question
        return asked.settled_as(asked.kind) if is_sure else asked
    names_a_day = has_time and not (wording.is_timed_at_once or _repeats(wording))
    if asked.kind is Kind.SCHEDULE and names_a_day:
        return asked.without(Kind.SCHEDULE)
    is_taking_back = asked.kind in _TAKING_BACK and asked.chance(*_TAKING_BACK) >= _PLAINLY
    if is_taking_back and request.has_just_changed:
        return asked.settled_as(asked.kind)
    alike = next((kinds for kinds in _SIBLINGS if asked.kind in kinds), (asked.kind,))
    is_sure = asked.kind in ACTIONS and asked.chance(*alike) >= _PLAINLY
    return asked.settled_as(asked.kind) if is_sure else asked


def _repeats(wording: Wording) -> bool:
    return any(piece.said.repeats for chain in wording.chains for piece in chain)
