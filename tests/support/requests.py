"""A request, written as lines of chat."""

import re

from core.conversation.turns import Turn
from core.prompts.request import Request


def request(*lines, **fields):
    """A line is "ann: text" or "ann>bo: text". The last is the question, and is put to chime."""
    turns = []
    for line in lines:
        speaker, to, text = re.fullmatch(r"(\w+)(?:>(\w+))?: (.*)", line, re.DOTALL).groups()
        turns.append(Turn(speaker, (to,) if to else (), text))
    turns[-1] = Turn(turns[-1].speaker, ("chime",), turns[-1].text)
    people = ["chime", "bo", *(p for turn in turns for p in (turn.speaker, *turn.addressees))]
    names = {person: person for person in people} | fields.pop("names", {})
    return Request(turns, "chime", turns[-1].speaker, len(turns) - 1, names, **fields)
