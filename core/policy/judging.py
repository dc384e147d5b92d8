"""Whether one message, taken as it arrives, calls for a reply."""

from core.conversation.addressing import without_address
from core.conversation.context import Context
from core.conversation.events import Message, Person, Visibility
from core.listening.reading import Reading
from core.policy.decisions import Outcome, Reason
from core.policy.phrases import asks_for_quiet, is_command, is_wordless
from core.policy.rules import Mode, Rules
from core.policy.thresholds import thresholds_at

_OPEN_TALK = {Mode.HELP: Reason.UNANSWERED, Mode.SOCIAL: Reason.SOCIAL}


def explicit_reason(message: Message, me: Person) -> Reason | None:
    if message.visibility is Visibility.DM:
        return Reason.DIRECT
    return Reason.MENTION if me in message.addressees else None


def is_meant_for(me: Person, reading: Reading, rules: Rules) -> bool:
    chance = reading.addressees.get(me, 0.0)
    if reading.hailed == me:
        # The listener can only choose among those who have spoken, and the bot may not have.
        chance += reading.for_room
    return me not in reading.spoken_of and chance >= thresholds_at(rules.chattiness).for_me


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
    if not reading.in_english:
        return Outcome.OTHER_LANGUAGE
    return _judge_unnamed(message, reading, context, me, rules)


def is_hush(
    message: Message, reading: Reading | None, verdict: Reason | Outcome, me: Person, rules: Rules
) -> bool:
    """In `mentions` mode and in DMs there is nothing to hush, so "be quiet" is just a message."""
    if not rules.mode.listens or verdict in (Reason.DIRECT, Outcome.FROM_A_BOT):
        return False
    if verdict is Reason.MENTION:
        return asks_for_quiet(without_address(message))
    return bool(reading and is_meant_for(me, reading, rules) and asks_for_quiet(reading.wording))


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
    if me in reading.spoken_of:
        return Outcome.ABOUT_THE_BOT
    if is_wordless(message.content.full_text):
        return Outcome.WANTS_NO_REPLY
    if is_meant_for(me, reading, rules):
        wanted = reading.wants_reply >= least.follow_up_wants_reply
        return Reason.FOLLOW_UP if wanted else Outcome.WANTS_NO_REPLY
    if reading.addressee not in (None, me):
        return Outcome.FOR_SOMEBODY_ELSE
    reason = _OPEN_TALK.get(rules.mode)
    if reason is None or reading.for_room < least.for_room:
        return Outcome.NOT_FOR_THE_BOT
    if _has_company(message, reading, context):
        return Outcome.FOR_SOMEBODY_ELSE
    return reason if reading.wants_reply >= least.question_wants_reply else Outcome.WANTS_NO_REPLY


def _has_company(message: Message, reading: Reading, context: Context) -> bool:
    """Whether it is part of an exchange between people, in a thread or in the open channel."""
    in_thread = [m.author for m in context.messages] if message.space.thread else []
    return any(p != message.author and not p.is_bot for p in (*reading.company, *in_thread))
