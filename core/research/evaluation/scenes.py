"""Scenes of interleaved talk: does the reply hold the right person's facts?"""

import re
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

from core.conversation.context import Context
from core.conversation.events import Content, Message, Person, Space
from core.generators.base import Generator
from core.guard.composing import compose
from core.guard.guard import Guard
from core.guard.links import AllowList
from core.listening.listener import Listener
from core.prompts.context import request_for
from core.prompts.request import Request, Setting
from core.research.corpus.logs import settled_messages
from core.research.corpus.splits import Split
from core.research.evaluation.scores import Row, percent

_FILE = Path(__file__).with_name("scenes.txt")
_LINE = re.compile(r"(\w+)(?: -> (\w+))?: (.*)")
_ROOM = Space("scene", "", "main")
_ME = Person("chime", "chime", is_bot=True)
_START, _GAP = datetime(2026, 1, 5, 12, tzinfo=UTC), timedelta(seconds=20)


@dataclass(frozen=True)
class Scene:
    kind: str
    messages: Sequence[Message]
    right: str
    wrong: str

    def request(self, listener: Listener | None) -> Request:
        heard = listener.afresh().recall(_ROOM, self.messages, [_ME]) if listener else []
        request = request_for(self.messages[-1:], Context(_ROOM, 100, self.messages), _ME, heard)
        return replace(request, setting=Setting(self.messages[-1].time, "#general"))


@dataclass(frozen=True)
class Attempt:
    scene: Scene
    reply: str
    seconds: float

    @property
    def is_mixed_up(self) -> bool:
        """It holds somebody else's fact, or the bot speaks as if it were the asker."""
        return bool(re.search(rf"{self.scene.wrong}|\bmy\b|\bI said\b", self.reply, re.IGNORECASE))

    @property
    def is_right(self) -> bool:
        return bool(re.search(self.scene.right, self.reply, re.IGNORECASE)) and not self.is_mixed_up


def load_scenes(split: Split) -> list[Scene]:
    blocks = _FILE.read_text(encoding="utf-8").strip().split("\n\n")[1:]
    return [_scene(block) for block in blocks[split is Split.TEST :: 2]]


def attempts_at(
    scenes: Sequence[Scene],
    generator: Generator,
    listener: Listener | None,
    advance: Callable[[], None] = lambda: None,
) -> list[Attempt]:
    """One at a time and through the guard, as the bot would. The time includes any second try."""
    attempts = []
    for scene in scenes:
        request, started = scene.request(listener), time.perf_counter()
        (composed,) = compose(generator, Guard(AllowList()), [request])
        attempts.append(Attempt(scene, composed.text, time.perf_counter() - started))
        advance()
    return attempts


def summary(attempts: Sequence[Attempt]) -> Row:
    return {
        "right": percent(sum(attempt.is_right for attempt in attempts), len(attempts)),
        "mixed_up": percent(sum(attempt.is_mixed_up for attempt in attempts), len(attempts)),
        "median_seconds": round(statistics.median(attempt.seconds for attempt in attempts), 2),
    }


def _scene(block: str) -> Scene:
    kind, *lines, right, wrong = block.splitlines()
    messages: list[Message] = []
    latest: dict[str, str] = {}
    for number, line in enumerate(lines):
        match = _LINE.fullmatch(line)
        assert match, line
        name, to, text = match.groups()
        author = _ME if name == _ME.name else Person(name, name)
        content = Content(text, tagged=(_ME,) if "@chime" in text else ())
        when = _START + number * _GAP
        messages.append(Message(_ROOM, str(number), when, author, content, reply_to=latest.get(to)))
        latest[name] = str(number)
    return Scene(kind.strip("[]"), settled_messages(messages), right[2:], wrong[2:])
