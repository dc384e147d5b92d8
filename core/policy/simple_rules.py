"""The rules by which other bots decide to speak, and simple guesses at an addressee."""

import random
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from functools import partial

from core.conversation.events import Message, Person

AddresseeRule = Callable[[Sequence[Message]], list[Person | None]]
TurnRule = Callable[[Sequence[Message], Person], list[bool]]
"""For each message: would a bot in this person's place answer it?"""

_PARTNER_LASTS = timedelta(minutes=10)


def last_speaker(messages: Sequence[Message]) -> list[Person | None]:
    """The last person, other than its author, to speak before each message."""
    found: list[Person | None] = []
    last = before_last = None
    for message in messages:
        if message.author != last:
            last, before_last = message.author, last
        found.append(before_last)
    return found


def last_named_partner(messages: Sequence[Message]) -> list[Person | None]:
    """Whom the author last named, or was named by, within ten minutes."""
    partners: dict[Person, tuple[Person, datetime]] = {}
    found: list[Person | None] = []
    for message in messages:
        partner, since = partners.get(message.author, (None, message.time))
        found.append(partner if message.time - since <= _PARTNER_LASTS else None)
        for person in reversed(message.addressees):
            partners[message.author] = (person, message.time)
            partners[person] = (message.author, message.time)
    return found


def _mentions(messages: Sequence[Message], me: Person) -> list[bool]:
    return [me in message.addressees for message in messages]


def _dice(chance: float, messages: Sequence[Message], me: Person) -> list[bool]:
    dice = random.Random(me.id)
    return [dice.random() < chance or me in message.addressees for message in messages]


def _time_window(messages: Sequence[Message], me: Person) -> list[bool]:
    dice, mentioned, answers = random.Random(me.id), None, []
    for message in messages:
        chance = 0.0
        if me in message.addressees:
            chance, mentioned = 1.0, message.time
        elif mentioned and not message.addressees:
            waited = (message.time - mentioned).total_seconds()
            steps = ((60, 0.9), (120, 0.7), (300, 0.5))
            chance = next((chance for limit, chance in steps if waited <= limit), 0.0)
            chance += 0.3 * (chance > 0 and message.text.endswith(("?", "!")))
        answers.append(dice.random() < chance)
    return answers


def _guessing(rule: AddresseeRule, messages: Sequence[Message], me: Person) -> list[bool]:
    guesses = zip(messages, rule(messages), strict=True)
    return [me in (message.addressees or (guess,)) for message, guess in guesses]


def _fixed_turn(messages: Sequence[Message], me: Person) -> list[bool]:
    """The three-way paper's bot speaks each time two others have."""
    spoken: set[Person] = set()
    answers = []
    for message in messages:
        spoken.add(message.author)
        answers.append(len(spoken) == 2 and message.author != me)
        if len(spoken) == 2 or message.author == me:
            spoken.clear()
    return answers


ADDRESSEE_RULES: dict[str, AddresseeRule] = {
    "last speaker": last_speaker,
    "last named partner": last_named_partner,
}
TURN_RULES: dict[str, TurnRule] = {
    "mentions only": _mentions,
    "dice, 10%": partial(_dice, 0.1),
    "dice, 50%": partial(_dice, 0.5),
    "time window": _time_window,
    **{name: partial(_guessing, rule) for name, rule in ADDRESSEE_RULES.items()},
    "fixed turn": _fixed_turn,
}
