"""Whether one message, taken as it arrives, calls for a reply."""

from core.conversation.addressing import without_address
from core.conversation.context import Context
from core.conversation.events import Message, Person, Visibility
from core.listening.purposes import Purpose
from core.listening.reading import Reading
from core.policy.decisions import Outcome, Reason
from core.policy.phrases import is_command, is_wordless, plainly_asks_for_quiet
from core.policy.reactions import emoji_for
from core.policy.rules import Mode, Rules
from core.policy.thresholds import Thresholds, thresholds_at

_SURELY_CALLS, _AMID_TALK = 0.9, 0.15
_INVITATION_WEIGHT = 1.5
"""The listener is seldom sure of an invitation."""
_ANY_QUESTION = 0.3
"""A chatty bot also joins a question to the room that is neither for help nor for views."""
_QUIET_OR_REPLY = (Purpose.ASKS_FOR_QUIET, Purpose.WANTS_REPLY)
_LEAST_QUIET, _QUIET_LEAD = 0.35, 0.2
"""A line cannot want both, so quiet must be clearly the likelier."""


def explicit_reason(message: Message, me: Person) -> Reason | None:
    if message.visibility is Visibility.DM:
        return Reason.DIRECT
    return Reason.MENTION if me in message.addressees else None


def is_meant_for(me: Person, reading: Reading, rules: Rules) -> bool:
    return reading.addressees.get(me, 0.0) >= thresholds_at(rules.chattiness).for_me


def judge(
    message: Message, reading: Reading | None, context: Context, me: Person, rules: Rules
) -> Reason | Outcome:
    """A reason to reply, or the cause of silence."""
    if message.author == me:
        return Outcome.OWN_MESSAGE
    if message.author.is_bot:
        return Outcome.FROM_A_BOT
    if reason := explicit_reason(message, me):
        return reason
    if not rules.mode.listens:
        return Outcome.NOT_MENTIONED
    if message.addressees or is_command(message.text):
        return Outcome.FOR_SOMEBODY_ELSE
    if reading is None:
        return Outcome.LISTENER_FAILED
    if not reading.is_trusted and reading.hailed != me:
        return Outcome.OTHER_LANGUAGE
    verdict = _judge_unnamed(message, reading, context, me, rules)
    return (
        Reason.REACTION
        if isinstance(verdict, Outcome) and reaction_to(reading, me, rules)
        else verdict
    )


def is_hush(
    message: Message, reading: Reading | None, verdict: Reason | Outcome, me: Person, rules: Rules
) -> bool:
    """In `mentions` mode and in DMs there is nothing to hush, so "be quiet" is just a message."""
    if not rules.mode.listens or verdict in (Reason.DIRECT, Outcome.FROM_A_BOT):
        return False
    if reading is None or not reading.purposes:
        return verdict is Reason.MENTION and plainly_asks_for_quiet(without_address(message))
    is_for_me = verdict is Reason.MENTION or is_meant_for(me, reading, rules)
    quiet, reply = (reading.purposes.get(p, 0.0) for p in _QUIET_OR_REPLY)
    return is_for_me and quiet >= max(_LEAST_QUIET, reply + _QUIET_LEAD)


def reaction_to(reading: Reading, me: Person, rules: Rules) -> str:
    """The emoji for a line that gets no words, or an empty string."""
    least, is_for_me = thresholds_at(rules.chattiness), is_meant_for(me, reading, rules)
    may_react = rules.reactions and rules.mode is Mode.SOCIAL and me not in reading.spoken_of
    if not may_react:
        return ""
    # An emoji interrupts nobody, so a line between two people may get one, if it is plainer.
    is_open = is_for_me or reading.for_room >= least.open_to_all
    return emoji_for(reading, is_for_me, least.reaction + _AMID_TALK * (not is_open))


def mode_as_cause(outcome: Outcome, reading: Reading | None, rules: Rules) -> str | None:
    least = thresholds_at(rules.chattiness)
    is_question = reading is not None and (
        reading.for_room >= least.for_room and reading.wants_reply >= least.question_wants_reply
    )
    if outcome is Outcome.NOT_FOR_THE_BOT and is_question and rules.mode is Mode.FOLLOW:
        return "It is a question to the room, which I answer in help mode but not in follow mode."
    return None


def scores_of(reading: Reading | None, me: Person) -> dict[str, float]:
    if reading is None:
        return {}
    return {
        "for_bot": reading.addressees.get(me, 0.0),
        "for_room": reading.for_room,
        "wants_reply": reading.wants_reply,
        "bot_replies_next": reading.responders.get(me, 0.0),
    }


def _judge_unnamed(
    message: Message, reading: Reading, context: Context, me: Person, rules: Rules
) -> Reason | Outcome:
    least = thresholds_at(rules.chattiness)
    if me in reading.spoken_of or _may_be_its_object(message, reading, me):
        return Outcome.ABOUT_THE_BOT
    if is_wordless(message.content.full_text):
        return Outcome.WANTS_NO_REPLY
    if is_meant_for(me, reading, rules):
        wanted = reading.responders.get(me, reading.wants_reply) >= least.follow_up_wants_reply
        return Reason.FOLLOW_UP if wanted else Outcome.WANTS_NO_REPLY
    if rules.mode is Mode.SOCIAL and _is_worth_joining(message, reading, context, least):
        return Reason.SOCIAL
    if reading.addressee not in (None, me):
        return Outcome.FOR_SOMEBODY_ELSE
    if rules.mode not in (Mode.HELP, Mode.SOCIAL) or reading.for_room < least.for_room:
        return Outcome.NOT_FOR_THE_BOT
    if _has_company(message, reading, context):
        return Outcome.FOR_SOMEBODY_ELSE
    is_question = rules.mode is Mode.HELP and reading.wants_reply >= least.question_wants_reply
    return Reason.UNANSWERED if is_question else Outcome.WANTS_NO_REPLY


def _may_be_its_object(message: Message, reading: Reading, me: Person) -> bool:
    """A name that ends a question, with no comma before it, is often what it asks about."""
    before, name, after = message.text.casefold().rpartition(f" {me.name.casefold()}")
    is_last = bool(name) and before[-1:].isalnum() and after.strip() == "?"
    return is_last and 0 < reading.purposes.get(Purpose.CALLS, 0.0) < _SURELY_CALLS


def _is_worth_joining(
    message: Message, reading: Reading, context: Context, least: Thresholds
) -> bool:
    """It has something to add where anybody's view is invited, or help is asked of the room."""
    # Amid lively talk nearly every line seems to be for somebody, so its own words count too.
    invites = _INVITATION_WEIGHT * reading.purposes.get(Purpose.INVITES, 0.0)
    if reading.hailed or max(reading.for_room, invites) < least.open_to_all:
        return False
    if not reading.purposes:
        return reading.wants_reply >= least.question_wants_reply
    asks = max(reading.purposes[Purpose.ASKS], _ANY_QUESTION * reading.wants_reply)
    is_in_exchange = _has_company(message, reading, context)
    if is_in_exchange and message.space.thread:
        return False
    return max(invites, asks * reading.for_room / (1 + is_in_exchange)) >= least.worth_joining


def _has_company(message: Message, reading: Reading, context: Context) -> bool:
    """Whether it is part of an exchange between people, in a thread or in the open channel."""
    in_thread = [m.author for m in context.messages] if message.space.thread else []
    return any(p != message.author and not p.is_bot for p in (*reading.company, *in_thread))
