"""A dozen cases that tell whether a local model can be trusted to read the room."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from core.answering.request_kinds import Asked, RequestKind
from core.answering.room_reading import RoomQuestion, picked_for, sentence_for
from core.answering.sorting import sorting_step, with_opinion
from core.conversation.events import Content, Message, Person, Space
from core.generators.base import Consult

_REQUESTS = {
    "give me a shout at 4 about the parcel": RequestKind.SET_REMINDER,
    "remind me what a prime number is": RequestKind.GENERAL,
    "did you enjoy the concert last night?": RequestKind.AS_A_PERSON,
    "order us two pizzas": RequestKind.CANNOT,
    "which train is noor taking": RequestKind.TALK,
}
_CHAT = (
    ("ines", "picnic on sunday at the river, 1pm?"),
    ("karl", "yes! i'll bring the blankets"),
    ("noor", "i can't eat gluten, so i'll bake something myself"),
    ("ines", "my bike has a flat, so i'm taking the bus"),
    ("karl", "my sister is visiting from Oslo"),
    ("ines", "the river path is closed. let's do the rose garden, and 2 not 1"),
    ("noor", "the parking there costs 4 euros"),
)
_QUESTIONS = {
    "where is the picnic?": "rose garden",
    "who is bringing blankets": "karl",
    "is there anything that somebody can't eat?": "gluten",
    "how is ines getting there": "bus",
    "how much is parking": "4",
    "what is the name of karl's dog?": None,
    "who is bringing the drinks?": None,
}
"""With None, the chat does not say, and the model must not answer."""
_ENOUGH_RIGHT = 9


class Trial(NamedTuple):
    right: int
    wrong: int
    """It wrote something false. In the other cases it was unsure, or took the request amiss."""
    cases: int

    @property
    def is_passed(self) -> bool:
        return self.right >= _ENOUGH_RIGHT and not self.wrong


async def trial_of(consult: Consult) -> Trial:
    right = wrong = 0
    for text, kind in _REQUESTS.items():
        sorted_as = with_opinion(Asked(text), (await consult(sorting_step(text))).chances)
        right += sorted_as.chance(kind) == sorted_as.chance(sorted_as.kind)
    room, start = Space("trial", "", "main"), datetime(2026, 5, 6, 12, tzinfo=UTC)
    lines = [
        Message(room, str(n), start + timedelta(minutes=n), Person(name, name), Content(text))
        for n, (name, text) in enumerate(_CHAT)
    ]
    for text, fact in _QUESTIONS.items():
        question = RoomQuestion(text, Person("sam", "sam"), "en", lines[-1].time, room, lines, {})
        picked, said = await picked_for(question, consult), ""
        if picked.is_sure:
            said = await sentence_for(question, list(picked.lines)[:1], consult)
        is_right = fact in said.casefold() if fact else not said
        right, wrong = right + is_right, wrong + bool(said and not is_right)
    return Trial(right, wrong, len(_REQUESTS) + len(_QUESTIONS))
