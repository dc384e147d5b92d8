"""A note's details as JSON. They are sealed with its words."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from core.conversation.events import Person
from core.reminders.moments import Moment
from core.reminders.notes import Details
from core.reminders.repeats import Repeat

Json = dict[str, Any]


def packed(details: Details) -> Json:
    whom = details.whom
    return asdict(details) | {
        "repeat": _packed_repeat(details.repeat),
        "whom": whom and [whom.id, whom.name, whom.is_bot, whom.relay],
        "choices": [[due.isoformat(), _packed_repeat(repeat)] for due, repeat in details.choices],
    }


def unpacked(stored: Json | None) -> Details:
    """A note of an earlier release has none."""
    if not stored:
        return Details()
    choices = (Moment(datetime.fromisoformat(due), _repeat(own)) for due, own in stored["choices"])
    whom = stored["whom"] and Person(*stored["whom"])
    read: Json = {"repeat": _repeat(stored["repeat"]), "whom": whom, "choices": tuple(choices)}
    return Details(**stored | read)


def _packed_repeat(repeat: Repeat | None) -> Json | None:
    if repeat is None:
        return None
    until = repeat.until and repeat.until.isoformat()
    return asdict(repeat) | {"first": repeat.first.isoformat(), "until": until}


def _repeat(stored: Json | None) -> Repeat | None:
    if stored is None:
        return None
    read: Json = {
        key: stored[key] and datetime.fromisoformat(stored[key]) for key in ("first", "until")
    }
    read["weekdays"] = tuple(stored["weekdays"])
    return Repeat(**stored | read)
