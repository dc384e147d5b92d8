"""What a report says, from the recording of a replay."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from bot.pages.views import View, view_of
from bot.report.digest import sample_digest
from bot.report.questions import questions_of
from bot.report.recording import Recording
from bot.report.simulation import Simulation
from bot.runtime.pipeline import Pipeline
from core.conversation.events import Message, Person, Space
from core.policy.decisions import Outcome, Reason
from core.policy.simple_rules import TURN_RULES

CHATTINESS = (0.0, 0.25, 0.5, 0.75, 1.0)
_PEERS = ("mentions only", "time window", "dice, 10%", "dice, 50%")
_SOURCED = {Outcome.REPLIED: True, Outcome.NO_SOURCE: False}


async def findings(
    recording: Recording, pipeline: Pipeline, stand_in: bool, advance: Callable[[], None]
) -> View:
    recorded = recording.seen
    me, settings = pipeline.outlet.me, pipeline.services.settings
    sourced = {
        (seen.message.space, seen.message.id): _SOURCED[decision.outcome]
        for seen in recorded
        if (decision := seen.decision) and decision.reason is Reason.UNANSWERED
        if decision.outcome in _SOURCED
    }
    others = []
    for chattiness in CHATTINESS:
        counts = await Simulation(pipeline, chattiness, sourced).replies_to(
            recording.events, stand_in
        )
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
        **await questions_of(recorded, pipeline),
        "hasDocuments": bool(settings.docs),
        "digest": await sample_digest(recorded, pipeline),
        "otherSettings": others,
        "peers": _peers([seen.message for seen in recorded if not seen.given_for], me),
    }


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
