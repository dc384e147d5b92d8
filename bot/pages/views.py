"""A message, and what the bot made of it, as the pages' script takes it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from bot.outlet import Button
from core.conversation.events import Message, Person
from core.listening.reading import Reading
from core.policy.decisions import Decision, Reason
from core.policy.explaining import LEFT_A_DRAFT, explained

ASSETS = Path(__file__).with_name("assets")

View = dict[str, Any]


@dataclass(slots=True)
class Seen:
    message: Message
    reading: Reading | None = None
    decision: Decision | None = None
    given_for: Reason | None = None
    """Of a reply by the bot, why it was given."""
    buttons: Sequence[Button] = ()


def view_of(seen: Seen, me: Person) -> View:
    """Empty fields are left out, since a report may hold 50,000 of these."""
    message, reading, decision = seen.message, seen.reading, seen.decision
    named = message.addressees or tuple(filter(None, [message.reply_to_author]))
    view: View = {
        "id": message.id,
        "time": milliseconds(message.time),
        "author": message.author.name,
        "isBot": message.author.is_bot,
        "isOwn": message.author == me,
        "text": message.content.full_text,
        "thread": message.space.thread,
        "replyTo": message.reply_to,
        "to": [person.name for person in named],
        "givenFor": seen.given_for,
        "buttons": [button.label for button in seen.buttons],
    }
    if reading:
        view["conversation"] = reading.conversation
        if not named:
            view["guess"] = [
                reading.addressee and reading.addressee.name,
                round(100 * reading.confidence),
            ]
    if decision:
        view |= {"outcome": decision.outcome, "why": explained(decision), "draft": decision.draft}
        view["isWithStaff"] = decision.cause == LEFT_A_DRAFT
    return {name: value for name, value in view.items() if value}


def milliseconds(time: datetime) -> int:
    return round(time.timestamp() * 1000)
