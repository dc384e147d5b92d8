"""In the listener's test scenes, what is answered with the default model to settle doubts.

python -m benchmarks.lines_for_the_bot [ONE_SCENE_IN]
"""

import sys
from collections import Counter

from core.answering.addressee_check import settling_step
from core.conversation.context import Context
from core.generators.instruct import InstructGenerator
from core.generators.options import InstructOptions
from core.listening.listener import Listener
from core.networks.device import CORES
from core.policy.decisions import Outcome
from core.policy.doubts import is_for_the_bot, is_in_doubt
from core.policy.policy import Policy
from core.policy.rules import Rules
from core.prompts.request import request_to
from core.research.corpus.labelled import scenes_of
from core.research.corpus.splits import Split
from core.research.evaluation.bot_scenes import cases_in


def is_answered(case, model):
    message, bot = case.row.message, case.scene.bot
    said = case.scene.messages[: case.scene.messages.index(message) + 1]
    policy, context = Policy(bot, lambda rules: True), Context(message.space, 100, said)
    decision = policy.observe(message, case.reading, context, Rules(), message.time)[-1]
    if decision.outcome is not Outcome.WAITING or not is_in_doubt(decision.scores):
        return decision.outcome is Outcome.WAITING
    (written,) = model.generate([request_to(settling_step(said, bot))])
    return is_for_the_bot(decision.scores, Rules(), written.chances[0])


def main(every="1"):
    model, counts = InstructGenerator(InstructOptions(threads=CORES)), Counter()
    for case in cases_in(scenes_of(Split.TEST)[:: int(every)], Listener.load()):
        kind = "for the bot" if case.wants_the_bot else "near misses"
        counts[kind, "lines"] += 1
        counts[kind, "answered by the listener alone"] += case.is_answered(Rules())
        counts[kind, "answered with the model"] += is_answered(case, model)
    for (kind, measure), count in sorted(counts.items()):
        print(f"{kind}, {measure}: {count}")


if __name__ == "__main__":
    main(*sys.argv[1:])
