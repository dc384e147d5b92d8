"""When to speak: each regular of a log stands in for the bot, and is compared with the rules."""

import random
import time
from collections.abc import Callable, Sequence, Set
from functools import cached_property
from typing import NamedTuple

from core.conversation.context import Context
from core.conversation.events import Message, Person
from core.policy.decisions import Reason
from core.policy.judging import judge
from core.policy.rules import Rules
from core.policy.simple_rules import TURN_RULES
from core.research.evaluation.heard import HeardLog, milliseconds_each
from core.research.evaluation.scores import Row, Table, overlap, percent

Judge = Callable[[Sequence[Message], Person], bool]

OURS = "Chimein, follow"
_LIKELY_RESPONDER = 0.3
_DIAL = (0.0, 0.25, 0.5, 0.75, 1.0)


class Case(NamedTuple):
    """One message by somebody else, seen by one stand-in."""

    log: int
    row: int
    me: Person


class Trial:
    def __init__(self, logs: Sequence[HeardLog]) -> None:
        self._logs = logs
        self.cases: list[Case] = []
        self.unnamed: set[Case] = set()
        self.for_me: set[Case] = set()
        self.replied: set[Case] = set()
        for number, heard in enumerate(logs):
            addressees, replies = heard.log.linked_addressees(), heard.log.linked_replies()
            for me in heard.regulars:
                for row, message in enumerate(heard.log.messages):
                    if message.id in heard.log.links and message.author != me:
                        self.cases.append(case := Case(number, row, me))
                        if not message.addressees:
                            self.unnamed.add(case)
                        if addressees[message.id] == me:
                            self.for_me.add(case)
                        if any(reply.author == me for reply in replies[message.id]):
                            self.replied.add(case)

    @cached_property
    def answers(self) -> dict[str, tuple[set[Case], float]]:
        """For each system, the cases that it answers, and its milliseconds a message."""
        found = {}
        stand_ins = dict.fromkeys((case.log, case.me) for case in self.cases)
        for name, rule in TURN_RULES.items():
            started = time.perf_counter()
            said = {(log, me): rule(self._logs[log].log.messages, me) for log, me in stand_ins}
            each = 1000 * (time.perf_counter() - started) / max(sum(map(len, said.values())), 1)
            found[name] = ({c for c in self.cases if said[c.log, c.me][c.row]}, each)
        started = time.perf_counter()
        ours = self.followed(Rules())
        each = 1000 * (time.perf_counter() - started) / max(len(self.cases), 1)
        return found | {OURS: (ours, each + milliseconds_each(self._logs))}

    def followed(self, rules: Rules) -> set[Case]:
        """The cases in which the policy finds a reason to reply, before bursts and budgets."""
        context = Context(self._logs[0].log.messages[0].space, 1)

        def has_reason(case: Case) -> bool:
            heard = self._logs[case.log]
            message, reading = heard.log.messages[case.row], heard.readings[case.row]
            return isinstance(judge(message, reading, context, case.me, rules), Reason)

        return set(filter(has_reason, self.cases))

    def attached(self) -> set[Case]:
        """The cases that a reply is attached to, once bursts are merged and people come first."""
        found = set()
        for number, heard in enumerate(self._logs):
            rows = {message.id: row for row, message in enumerate(heard.log.messages)}
            for me in heard.regulars:
                found |= {Case(number, rows[i.message.id], me) for i in heard.plans(me, Rules())}
        return found

    def foreseen(self) -> set[Case]:
        """The cases in which the listener expects the stand-in to reply."""
        chances = (
            (c, self._logs[c.log].readings[c.row].responders.get(c.me, 0)) for c in self.cases
        )
        return {case for case, chance in chances if chance >= _LIKELY_RESPONDER}

    def ask(self, model: Judge, case: Case) -> bool:
        return model(self._logs[case.log].log.messages[: case.row + 1], case.me)


def comparison(trial: Trial, among: Set[Case], right: Set[Case]) -> list[Row]:
    return [
        {"system": name, **overlap(answered & among, right & among), "ms": round(each, 3)}
        for name, (answered, each) in trial.answers.items()
    ]


def turn_tables(trial: Trial) -> list[Table]:
    rows = comparison(trial, set(trial.cases), trial.replied)
    for name, cases in {
        f"{OURS}, one reply a burst": trial.attached(),
        "the listener's next speaker": trial.foreseen(),
    }.items():
        rows.append({"system": name, **overlap(cases, trial.replied), "ms": rows[-1]["ms"]})
    dial = []
    for chattiness in _DIAL:
        answered = trial.followed(Rules(chattiness=chattiness))
        unnamed, due = answered & trial.unnamed, trial.unnamed & trial.for_me & trial.replied
        dial.append(
            {
                "chattiness": chattiness,
                "answered": len(unnamed),
                "were_for_it": percent(len(unnamed & trial.for_me), len(unnamed)),
                "caught": percent(len(unnamed & due), len(due)),
                "turn_f1": overlap(answered, trial.replied)["f1"],
            }
        )
    return [
        Table("turns", f"Does the stand-in reply? ({len(trial.cases):,} cases)", rows),
        Table("follow", "`follow` on messages that name nobody", dial),
    ]


def judged_sample(
    trial: Trial, among: Set[Case], right: Set[Case], model: Judge, size: int
) -> Table:
    """Right cases are rare, so half the sample is drawn from them and weighted back."""
    dice = random.Random(0)
    strata = [
        [c for c in trial.cases if c in among and (c in right) == side] for side in (True, False)
    ]
    samples = [dice.sample(stratum, min(max(size // 2, 1), len(stratum))) for stratum in strata]
    cases = [case for sample in samples for case in sample]
    started = time.perf_counter()
    judged = {case for case in cases if trial.ask(model, case)}
    each = 1000 * (time.perf_counter() - started) / max(len(cases), 1)
    rows = []
    for name, (answered, cost) in {
        "model judge": (judged, each),
        OURS: trial.answers[OURS],
    }.items():
        hits, errors = (
            len(stratum) * len(answered.intersection(sample)) / max(len(sample), 1)
            for stratum, sample in zip(strata, samples, strict=True)
        )
        rows.append(
            {
                "system": name,
                "precision": percent(hits, hits + errors),
                "recall": percent(hits, len(strata[0])),
                "f1": percent(2 * hits, hits + errors + len(strata[0])),
                "ms": round(cost, 3),
            }
        )
    return Table("judge", f"Beside a model judge, on a sample of {len(cases)} cases (seed 0)", rows)
