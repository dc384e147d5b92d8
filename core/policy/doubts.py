"""Lines that may or may not be for the bot. An able local model settles them."""

import re
from collections.abc import Mapping, Sequence
from datetime import timedelta

from core.conversation.events import Message, Person
from core.policy.rules import Rules
from core.policy.thresholds import thresholds_at
from core.text.markup import own_words
from core.text.phrases import RECEIPT_MARK

_AWAITS_AN_ANSWER, _SOON_AFTER = timedelta(minutes=5), 3
_QUOTING = re.compile(r"\s*(?:[-*>]|(?:\[\d+\] )?Source:)")
# These were chosen on the dev scenes.
_HOPELESS, _CERTAIN = 0.01, 0.9
_MODELS_SHARE, _ENOUGH = 0.5, 0.38


def answers_its_question(message: Message, earlier: Sequence[Message], me: Person) -> bool:
    """It is the first thing that somebody says after the bot asked them a question."""
    for before in reversed(earlier):
        if before.author == message.author or message.time - before.time > _AWAITS_AN_ANSWER:
            return False
        if message.author in before.addressees:
            is_elsewhere = message.addressees or message.reply_to not in (None, before.id)
            return before.author == me and not is_elsewhere and _ends_in_a_question(before.text)
    return False


def follows_a_receipt(message: Message, earlier: Sequence[Message], me: Person) -> bool:
    """The bot has only just told its author of a change to their reminders or notes."""
    theirs = (each for each in reversed(earlier) if message.author in each.addressees)
    last = next((each for each in theirs if each.author == me), None)
    is_recent = last is not None and message.time - last.time <= _AWAITS_AN_ANSWER
    return last is not None and is_recent and RECEIPT_MARK in last.text


def _ends_in_a_question(text: str) -> bool:
    """One of its own, and not a heading or a message that it quotes."""
    last = own_words(text).rstrip().rpartition("\n")[2]
    return last.endswith(("?", "？")) and not _QUOTING.match(last)


def may_be_for_it(
    message: Message, earlier: Sequence[Message], scores: Mapping[str, float], me: Person
) -> bool:
    """For a line that the listener would leave. Only one near the bot is worth a model's time."""
    is_near = me.name.casefold() in message.text.casefold() or any(
        m.author == me and message.time - m.time <= _AWAITS_AN_ANSWER
        for m in earlier[-_SOON_AFTER:]
    )
    return is_near and not message.addressees and _listeners_chance(scores) >= _HOPELESS


def is_in_doubt(scores: Mapping[str, float]) -> bool:
    return bool(scores) and _listeners_chance(scores) < _CERTAIN


def is_for_the_bot(scores: Mapping[str, float], rules: Rules, models_chance: float | None) -> bool:
    """With no opinion from a model, the listener's stands."""
    least = thresholds_at(rules.chattiness)
    if models_chance is None:
        is_wanted = (
            scores["bot_replies_next"] or scores["wants_reply"]
        ) >= least.follow_up_wants_reply
        return scores["for_bot"] >= least.for_me and is_wanted
    both = models_chance**_MODELS_SHARE * _listeners_chance(scores) ** (1 - _MODELS_SHARE)
    return bool(both >= _ENOUGH * least.for_me / thresholds_at(0.5).for_me)


def _listeners_chance(scores: Mapping[str, float]) -> float:
    """That it is for the bot, and wants a reply."""
    return scores.get("for_bot", 0.0) * scores.get("wants_reply", 0.0)
