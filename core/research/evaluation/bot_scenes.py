"""Scenes of people with a bot: does `follow` answer what is meant for it, and nothing else?"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from core.conversation.context import Context
from core.listening.listener import Listener
from core.listening.purposes import Purpose
from core.listening.reading import Reading
from core.policy.decisions import Reason
from core.policy.judging import is_hush, judge
from core.policy.rules import Rules
from core.research.corpus.labelled import Scene, SceneRow
from core.research.evaluation.scores import Row, Table, percent

_SOON_AFTER = 2
"""In lines."""


class Case(NamedTuple):
    scene: Scene
    row: SceneRow
    reading: Reading
    is_named: bool

    @property
    def wants_the_bot(self) -> bool:
        return self.row.to == self.scene.bot and Purpose.WANTS_REPLY in self.row.purposes

    def is_answered(self, rules: Rules) -> bool:
        message, bot = self.row.message, self.scene.bot
        verdict = judge(message, self.reading, Context(message.space, 1), bot, rules)
        return isinstance(verdict, Reason) and not is_hush(
            message, self.reading, verdict, bot, rules
        )


def cases_in(scenes: Sequence[Scene], listener: Listener) -> Iterator[Case]:
    """The lines that want the bot, and the near misses: other lines that hold its name or come soon
    after its reply. A mention is always answered, so it is neither.
    """
    for scene in scenes:
        readings = listener.afresh().hear(scene.messages, me=[scene.bot])
        for number, (row, reading) in enumerate(zip(scene.rows, readings, strict=True)):
            message, before = row.message, scene.messages[max(number - _SOON_AFTER, 0) : number]
            case = Case(scene, row, reading, scene.bot.name.casefold() in message.text.casefold())
            is_near = case.is_named or any(m.author == scene.bot for m in before)
            if scene.bot not in (message.author, *message.addressees) and (
                case.wants_the_bot or is_near
            ):
                yield case


def scene_table(cases: Sequence[Case], rules: Rules = Rules()) -> Table:  # noqa: B008
    groups: defaultdict[str, list[Case]] = defaultdict(list)
    groups["all"] = list(cases)
    for case in sorted(cases, key=lambda case: case.is_named):
        groups["with its name" if case.is_named else "with no name"].append(case)
    for case in sorted(cases, key=lambda case: case.scene.language):
        groups[case.scene.language].append(case)
    rows: list[Row] = []
    for name, some in groups.items():
        wanted, near = (
            [c.is_answered(rules) for c in some if c.wants_the_bot is side]
            for side in (True, False)
        )
        rows.append(
            {
                "lines": name,
                "for_the_bot": len(wanted),
                "answered": percent(sum(wanted), len(wanted)),
                "near_misses": len(near),
                "wrongly_answered": percent(sum(near), len(near)),
            }
        )
    return Table("bot_scenes", "Scenes of people with a bot (model-written)", rows)
