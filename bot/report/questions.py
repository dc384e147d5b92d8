"""The questions of a replay: which nobody answered, and what they are about."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta

from bot.pages.views import Seen, View
from core.conversation.addressing import without_address
from core.conversation.events import Person, Space
from core.listening.purposes import Purpose, is_likely
from core.policy.decisions import Outcome
from core.policy.phrases import is_command
from core.policy.thresholds import thresholds_at
from core.sources.subjects import subjects_of

_STILL_ABOUT_IT = timedelta(hours=1)
"""Later than this, a mention of the asker, or their "never mind", is about something else."""

_Talk = tuple[Space, str]


def is_question(seen: Seen) -> bool:
    """To anybody. It asks for information or for help."""
    reading = seen.reading
    return bool(
        reading and is_likely(Purpose.ASKS, reading.purposes) and not seen.message.author.is_bot
    )


def unanswered(recorded: Sequence[Seen]) -> list[int]:
    """The places of the questions to the room that nobody took up and that were not withdrawn."""
    asked: dict[_Talk, int] = {}
    voices: defaultdict[_Talk, set[Person]] = defaultdict(set)
    waiting: dict[tuple[Space, Person], tuple[_Talk, datetime]] = {}
    for place, seen in enumerate(recorded):
        message, reading, channel = seen.message, seen.reading, seen.message.space.parent
        if seen.given_for or not reading:
            continue
        talk, withdraws = (
            (channel, reading.conversation),
            is_likely(Purpose.WITHDRAWS, reading.purposes),
        )
        people = (*message.addressees, *[message.author] * withdraws)
        lately = [waiting.pop((channel, p)) for p in people if (channel, p) in waiting]
        talks = [key for key, time in lately if message.time - time <= _STILL_ABOUT_IT]
        # The listener ties a mention to that person's last line, however old it is.
        opened = recorded[asked[talk]].message.time if talk in asked else message.time
        if message.reply_to or not message.addressees or message.time - opened <= _STILL_ABOUT_IT:
            talks.append(talk)
        for key in (*talks, (channel, message.space.thread)):
            voices[key].add(message.author)
            if withdraws and key in asked and recorded[asked[key]].message.author == message.author:
                del asked[key]
        if not withdraws and _is_for_the_room(seen):
            asked.setdefault(talk, place)
            waiting[channel, message.author] = talk, message.time
    return [
        place
        for (channel, conversation), place in asked.items()
        if len(voices[channel, conversation] | voices[channel, recorded[place].message.id]) == 1
    ]


def without_source(recorded: Sequence[Seen], left_by_people: Sequence[int]) -> list[int]:
    """The places of the questions that neither a person nor the bot had an answer for."""
    outcomes = [seen.decision and seen.decision.outcome for seen in recorded]
    searched = (place for place, outcome in enumerate(outcomes) if outcome is Outcome.NO_SOURCE)
    return sorted({*searched, *(n for n in left_by_people if outcomes[n] is not Outcome.REPLIED)})


def subjects_among(recorded: Sequence[Seen], places: Sequence[int]) -> list[View]:
    found = subjects_of([without_address(recorded[place].message) for place in places])
    return [{"name": name, "questions": [places[n] for n in own]} for name, own in found]


def _is_for_the_room(seen: Seen) -> bool:
    message, reading, least = seen.message, seen.reading, thresholds_at(0.5)
    return bool(
        reading
        and reading.for_room >= least.for_room
        and reading.wants_reply >= least.question_wants_reply
        and reading.is_trusted
        and message.space.thread in ("", message.id)
        and not (message.author.is_bot or is_command(message.text))
    )
