"""What a report says, from the recording of a replay."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from bot.pages.views import Seen, View, view_of
from bot.report.simulation import Simulation
from bot.runtime.pipeline import Pipeline
from core.conversation.events import Message, Person, Space
from core.policy.decisions import Outcome, Reason
from core.policy.phrases import is_command
from core.policy.simple_rules import TURN_RULES
from core.policy.thresholds import thresholds_at

CHATTINESS = (0.0, 0.25, 0.5, 0.75, 1.0)
_PEERS = ("mentions only", "time window", "dice, 10%", "dice, 50%")
_SOURCED = {Outcome.REPLIED: True, Outcome.NO_SOURCE: False}


async def findings(
    recorded: Sequence[Seen], pipeline: Pipeline, stand_in: bool, advance: Callable[[], None]
) -> View:
    me, settings = pipeline.outlet.me, pipeline.services.settings
    sourced = {
        (seen.message.space, seen.message.id): _SOURCED[decision.outcome]
        for seen in recorded
        if (decision := seen.decision) and decision.reason is Reason.UNANSWERED
        if decision.outcome in _SOURCED
    }
    others = []
    for chattiness in CHATTINESS:
        counts = await Simulation(pipeline, chattiness, sourced).replies_to(recorded, stand_in)
        others.append({"chattiness": chattiness, "replies": dict(counts)})
        advance()
    channels = {
        space: n for n, space in enumerate(dict.fromkeys(s.message.space.parent for s in recorded))
    }
    return {
        "bot": me.name,
        "mode": settings.mode,
        "chattiness": settings.chattiness,
        "generator": settings.generator,
        "standIn": stand_in,
        "channels": [space.channel for space in channels],
        "messages": [
            view_of(s, me) | {"channel": channels[s.message.space.parent]} for s in recorded
        ],
        "unanswered": unanswered(recorded),
        "otherSettings": others,
        "peers": _peers([seen.message for seen in recorded if not seen.given_for], me),
    }


def unanswered(recorded: Sequence[Seen]) -> list[int]:
    """The places of the questions to the room in whose conversation no other person spoke."""
    least = thresholds_at(0.5)
    asked: dict[tuple[Space, str], int] = {}
    voices: defaultdict[tuple[Space, str], set[Person]] = defaultdict(set)
    waiting: dict[tuple[Space, Person], tuple[Space, str]] = {}
    for place, seen in enumerate(recorded):
        message, reading, channel = seen.message, seen.reading, seen.message.space.parent
        if seen.given_for or not reading:
            continue
        talk = (channel, reading.conversation)
        named = (waiting.pop((channel, person), talk) for person in message.addressees)
        for key in (talk, (channel, message.space.thread), *named):
            voices[key].add(message.author)
        is_question = (
            reading.for_room >= least.for_room
            and reading.wants_reply >= least.question_wants_reply
            and reading.is_trusted
            and not (message.author.is_bot or is_command(message.text))
        )
        if is_question and message.space.thread in ("", message.id):
            asked.setdefault(talk, place)
            waiting[channel, message.author] = talk
    return [
        place
        for (channel, conversation), place in asked.items()
        if len(voices[channel, conversation] | voices[channel, recorded[place].message.id]) == 1
    ]


def _peers(messages: Sequence[Message], me: Person) -> dict[str, int]:
    spaces: defaultdict[Space, list[Message]] = defaultdict(list)
    for message in messages:
        spaces[message.space].append(message)
    # A rule's dice start afresh for each call, so the time window alone is asked space by space.
    return {
        name: sum(
            would and not message.author.is_bot
            for some in (spaces.values() if name == "time window" else [messages])
            for message, would in zip(some, TURN_RULES[name](some, me), strict=True)
        )
        for name in _PEERS
    }
