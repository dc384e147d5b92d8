"""How a request is answered. `plan_for` is the one place that decides, and it does no I/O.

The ablest judge present decides. A large model gets every request, with all that was found. Without
one, the bot asserts only what is very likely right, and otherwise shows what was closest.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.answering.request_kinds import ACTIONS, CHANGES, Asked, RequestKind
from core.answering.sureness import (
    MOST_SHOWN,
    closest_among,
    has_an_answer,
    is_near,
    is_sure_of,
    is_worth_showing,
)
from core.generators.base import Abilities
from core.listening.purposes import Purpose, Purposes, is_likely
from core.policy.decisions import Outcome, Reason
from core.policy.rules import Mode
from core.search.results import AnyResult, messages_in, sections_in
from core.sources.learning import verdict_in
from core.text.phrases import Phrase

NO_MODEL = Abilities(leaves_host=False, writes=False)

_NEAR_A_HOWTO, _NEAR_ANY_REQUEST = 0.03, 0.1
"""A section with this chance is shown, where a small model would improvise beside it."""
# These are chances that a request is of a kind.
_PLAINLY, _SURE_TO_ACT, _LIKELY, _MAY_WELL_BE, _MAY_BE = 0.9, 0.7, 0.5, 0.25, 0.1
_SURELY_AN_ERRAND = 0.8
_ROOM_FOR_TOOLS = 2500
"""In tokens."""
_FOR_WANT_OF_AN_ANSWER = (Phrase.NOTHING_FOUND, Phrase.DONT_KNOW, Phrase.CANNOT_DO)
_BEYOND_A_BOT = (RequestKind.AS_A_PERSON, RequestKind.CANNOT)


@dataclass(frozen=True)
class Write:
    """The generator writes. A large one reads the evidence, and may call tools."""


@dataclass(frozen=True)
class Read:
    """An able model reads the recent lines and the messages found, and picks the answer."""

    otherwise: "Plan | None" = None
    """If it finds nothing. With None, the lines that it finds closest are shown."""


@dataclass(frozen=True)
class Quote:
    """These are given as the answer."""

    results: Sequence[AnyResult]


@dataclass(frozen=True)
class Show:
    """The closest of these are shown as results, and the member judges."""

    results: Sequence[AnyResult]
    outcome: Outcome = Outcome.REPLIED


@dataclass(frozen=True)
class Recap:
    only_what_is_theirs: bool = False


@dataclass(frozen=True)
class Act:
    """Code does what is asked with the member's reminders or notes, and writes a receipt."""

    asked: Asked
    then: "Plan | None" = None
    """For a question in the same message."""


@dataclass(frozen=True)
class ShowNotes:
    """The asker's own notes on the subject."""


@dataclass(frozen=True)
class MarkWrong:
    """The member says that the last answer was wrong."""


@dataclass(frozen=True)
class Say:
    phrase: Phrase
    outcome: Outcome = Outcome.REPLIED


@dataclass(frozen=True)
class Silence:
    outcome: Outcome


Plan = Write | Read | Quote | Show | Recap | Act | ShowNotes | MarkWrong | Say | Silence


@dataclass(frozen=True, kw_only=True)
class Situation:
    abilities: Abilities
    mode: Mode
    reason: Reason
    asked: Asked
    purposes: Purposes
    results: Sequence[AnyResult] = ()
    listed: Sequence[AnyResult] = ()
    """For a question with no subject, such as "what did Dana say yesterday?", what was said."""
    action: Asked | None = None
    """If the message holds an action and a question, this is the one and `asked` the other."""
    is_own_request: bool = True
    """If not, another member called the bot to it, and nothing may be done in its author's name."""
    may_recall: bool = True
    is_about_talk: bool = False
    """It sounds like a question about what was said, or it names a member."""
    on_the_subject: Sequence[AnyResult] = ()
    """If it asks for a recap of some subject, and not of a period, what was said of that."""
    names_a_closed_channel: bool = False
    has_a_note_on_it: bool = False
    """One of the asker's own notes holds what it asks about."""
    has_documents: bool = False
    has_materials: bool = False
    """A file or a page that came with it has been read."""
    brings_its_subject: bool = False
    """It comes with a paste, a file or a link, or points at somebody's post."""
    needs_the_image: bool = False
    last_cited: Sequence[AnyResult] | None = None
    """What the answer that it follows cited. None if it follows no answer."""
    last_showed_results: bool = False
    presses_a_refusal: bool = False
    """The bot has just said that it cannot do something, and this asks after it."""

    @property
    def is_personal(self) -> bool:
        """A standing request is answered for the channel, and not for whoever set it."""
        return self.reason is not Reason.SCHEDULED


def plan_for(situation: Situation) -> Plan:
    abilities, asked = situation.abilities, situation.asked
    if situation.reason.is_unprompted:
        return _unprompted(situation)
    if has_own_tools(abilities):
        return Write()
    if situation.is_own_request:
        if situation.action:
            return Act(situation.action, plan_for(replace(situation, action=None)))
        if is_sure_to_act(asked, abilities):
            return Act(asked)
        if situation.last_cited is not None and _disputes(situation.purposes):
            return MarkWrong()
    if abilities.is_large_model:
        return Write()
    if situation.presses_a_refusal and asked.kind is not RequestKind.REMARK:
        return Say(Phrase.NOT_DONE)
    is_a_lookup = asked.chance(RequestKind.TALK, RequestKind.LIST_NOTES) >= _LIKELY
    if situation.has_a_note_on_it and situation.is_own_request and is_a_lookup:
        return ShowNotes()
    plan = _about_the_bot(situation) or _from_what_was_found(situation)
    return _with_the_room_read(situation, plan)


def has_own_tools(abilities: Abilities) -> bool:
    """Their definitions must leave room for the question and some evidence."""
    fits = (abilities.prompt_tokens or _ROOM_FOR_TOOLS) >= _ROOM_FOR_TOOLS
    return abilities.is_large_model and abilities.calls_tools and fits


def is_plainly_general(asked: Asked) -> bool:
    return asked.chance(RequestKind.GENERAL) >= _PLAINLY


def may_be_beyond_a_bot(asked: Asked) -> bool:
    """Any sentence of the model's might then pass for its own doing."""
    return asked.chance(*_BEYOND_A_BOT) >= _MAY_BE


def sounds_like_a_change(situation: Situation) -> bool:
    chance = (situation.action or situation.asked).chance(*CHANGES)
    return situation.is_own_request and chance >= _SURE_TO_ACT


def is_sure_to_act(asked: Asked, abilities: Abilities) -> bool:
    """Many a request holds a length of time, so a new reminder needs a second opinion."""
    is_seconded = asked.kind is not RequestKind.SET_REMINDER or abilities.reads_the_room
    is_likely_one = asked.kind in ACTIONS and asked.chance(asked.kind) >= _SURE_TO_ACT
    return asked.is_settled or (is_likely_one and is_seconded)


def _unprompted(situation: Situation) -> Plan:
    """Only a source may be given to somebody who did not ask the bot."""
    abilities, sections = situation.abilities, sections_in(situation.results)
    needs_a_source = situation.mode is Mode.HELP
    if abilities.is_large_model:
        # Each open question would cost a call, so one that nothing comes near is passed over.
        is_hopeless = not any(map(is_worth_showing, sections))
        return Silence(Outcome.NO_SOURCE) if needs_a_source and is_hopeless else Write()
    if has_an_answer(sections, is_unprompted=True):
        return Quote(sections[:1])
    if needs_a_source:
        return Silence(Outcome.NO_SOURCE)
    if abilities.reads_the_room and not _has_something_to_add(situation):
        return Silence(Outcome.NOTHING_TO_ADD)
    return Write() if abilities.writes else Silence(Outcome.NO_GENERATOR)


def _has_something_to_add(situation: Situation) -> bool:
    """General knowledge is all that it has. The group's affairs and its manual are not that."""
    is_general = situation.asked.chance(RequestKind.GENERAL) >= _LIKELY
    return is_general and not any(map(is_near, sections_in(situation.results)))


def _with_the_room_read(situation: Situation, plan: Plan) -> Plan:
    """An able model reads the room for whatever may be about it. `plan` is what else would do."""
    asked = situation.asked
    has_its_subject = situation.brings_its_subject or situation.has_materials
    is_settled = isinstance(plan, Recap) or (
        isinstance(plan, Quote) and bool(situation.listed or sections_in(plan.results))
    )
    is_open = not isinstance(plan, Say) or plan.phrase in _FOR_WANT_OF_AN_ANSWER
    if not situation.abilities.reads_the_room or has_its_subject or is_settled or not is_open:
        return plan
    if asked.kind in (RequestKind.RECAP, RequestKind.SOURCE, RequestKind.SHORTER):
        return plan
    if situation.is_about_talk and asked.kind is not RequestKind.CANNOT:
        return Read()
    of_talk = asked.chance(RequestKind.TALK, RequestKind.RECAP)
    is_found = any(map(is_near, messages_in(situation.results)))
    is_in_doubt = is_found or of_talk >= _MAY_BE or asked.kind is RequestKind.CANNOT
    is_an_errand = asked.chance(RequestKind.CANNOT) >= _SURELY_AN_ERRAND
    if situation.mode is Mode.HELP or not is_in_doubt or is_an_errand:
        return plan
    if isinstance(plan, Show) and sections_in(plan.results[:2]) and of_talk < _MAY_WELL_BE:
        return plan
    if plan == Say(Phrase.CANNOT_DO) and of_talk >= _MAY_BE:
        return Read(Say(Phrase.NOTHING_FOUND))
    # Its own words would be an invention if the question is about the group after all.
    return Read() if isinstance(plan, Write) and of_talk >= _MAY_WELL_BE else Read(plan)


def _about_the_bot(situation: Situation) -> Plan | None:
    """A request about the bot or its last answer, which a small model would answer falsely."""
    asked, cited = situation.asked, situation.last_cited
    is_beyond_a_bot = asked.kind in _BEYOND_A_BOT and asked.chance(*_BEYOND_A_BOT) >= _LIKELY
    if asked.chance(asked.kind) < _LIKELY and not is_beyond_a_bot:
        return None
    follows_on = cited is not None and is_likely(Purpose.FOLLOWS_ON, situation.purposes)
    least = _NEAR_A_HOWTO if follows_on and cited else _LIKELY
    may_be_answered = any(result.chance >= least for result in situation.results[:1])
    may_be_answered &= asked.chance(RequestKind.ABOUT_BOT) < _PLAINLY
    # "When are you open?" is put to the bot as the voice of whoever wrote the documents.
    may_be_answered |= any(map(is_near, sections_in(situation.results[:1])))
    match asked.kind:
        case RequestKind.ABOUT_BOT if not may_be_answered:
            return Say(Phrase.ABILITIES)
        case RequestKind.AS_A_PERSON:
            return Say(Phrase.NOT_A_PERSON)
        case RequestKind.CANNOT if not may_be_answered:
            return Say(Phrase.CANNOT_DO)
        case RequestKind.SOURCE | RequestKind.SHORTER if situation.last_showed_results:
            # One message alone may be a plan that has since changed.
            close = list(filter(is_worth_showing, situation.results))
            best = close[:1] if sections_in(close[:1]) else close
            return Show(best) if best else Say(Phrase.NOTHING_NEW)
        case RequestKind.SOURCE if cited is not None:
            return Quote(cited) if cited else Say(Phrase.HAD_NO_SOURCE)
        case RequestKind.SHORTER if cited:
            return Quote(cited[:1]) if sections_in(cited[:1]) else Show(cited[-MOST_SHOWN:])
    return None


def _from_what_was_found(situation: Situation) -> Plan:
    asked, is_help = situation.asked, situation.mode is Mode.HELP
    may_write = situation.abilities.writes and not is_help
    if may_write and situation.has_materials:
        return Write()
    if asked.chance(RequestKind.REMARK) >= _PLAINLY and not _wants_help(situation.purposes):
        return Write() if may_write else _to_a_remark(situation)
    is_about_talk = situation.is_about_talk and situation.may_recall
    if is_about_talk and not situation.brings_its_subject and (plan := _whole_stretch(situation)):
        return plan
    # In `help` mode, what a member once answered is no source for somebody with the same problem.
    results = sections_in(situation.results) if is_help and not is_about_talk else situation.results
    if has_an_answer(results):
        return Quote(_answers_among(results))
    if asked.chance(*ACTIONS) >= _LIKELY and situation.is_own_request and not is_about_talk:
        return Say(Phrase.UNSURE_OF_ACTION)
    close = closest_among(results, asked)
    unanswered = Outcome.NO_SOURCE if is_help else Outcome.REPLIED
    if is_about_talk and not situation.brings_its_subject:
        return Show(close, unanswered) if close else Say(Phrase.NOTHING_FOUND, unanswered)
    near = _NEAR_A_HOWTO if asked.kind is RequestKind.HOWTO else _NEAR_ANY_REQUEST
    if any(result.chance >= near for result in sections_in(close)):
        return Show(close, unanswered)
    is_for_the_manual = situation.has_documents and asked.kind is RequestKind.HOWTO
    if may_write and not (is_for_the_manual and sections_in(close)):
        # Members seldom use the manual's words, and a small model would invent its commands.
        usable = (each for each in results if each in close or sections_in([each]))
        faint = [each for each in usable if each.chance >= _NEAR_A_HOWTO]
        return Show(faint, unanswered) if is_for_the_manual and sections_in(faint) else Write()
    if situation.needs_the_image:
        return Say(Phrase.CANNOT_SEE, unanswered)
    if asked.kind is RequestKind.REMARK or not asked.text:
        return _to_a_remark(situation)
    if close and (is_near(close[0]) or not is_plainly_general(asked)):
        return Show(close, unanswered)
    return Say(Phrase.DONT_KNOW, unanswered)


def _whole_stretch(situation: Situation) -> Plan | None:
    """For a question about the room that no single message answers."""
    kind = situation.asked.kind
    if situation.names_a_closed_channel:
        return Say(Phrase.ONLY_HERE)
    is_in_doubt = situation.asked.chance(kind) < _PLAINLY
    if is_in_doubt and any(map(is_sure_of, sections_in(situation.results[:1]))):
        return None
    if kind is RequestKind.FOR_ME:
        return Recap(only_what_is_theirs=True)
    if kind is RequestKind.RECAP and not situation.listed:
        return Quote(situation.on_the_subject) if situation.on_the_subject else Recap()
    return Quote(situation.listed) if situation.listed else None


def _answers_among(results: Sequence[AnyResult]) -> list[AnyResult]:
    """The best, and a sure answer to another question of the same message."""
    others = [each for each in results if is_sure_of(each) and each.asked != results[0].asked]
    return [results[0], *others[:1]]


def _to_a_remark(situation: Situation) -> Plan:
    if not (situation.reason.is_explicit or is_likely(Purpose.GREETS, situation.purposes)):
        return Silence(Outcome.WANTS_NO_REPLY)
    return Say(Phrase.WELCOME if verdict_in(situation.purposes) else Phrase.HERE_TO_HELP)


def _wants_help(purposes: Purposes) -> bool:
    return is_likely(Purpose.ASKS, purposes) or is_likely(Purpose.FOLLOWS_ON, purposes)


def _disputes(purposes: Purposes) -> bool:
    return is_likely(Purpose.DISPUTES, purposes) and not is_likely(Purpose.FOLLOWS_ON, purposes)
