"""How much each line of a stretch deserves a place in its recap."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from core.listening.line_encoder import LineEncoder
from core.listening.purposes import Purpose
from core.search.line_judges import LineJudge
from core.search.message_records import StoredMessage
from core.search.results import Signals, shipped_weights
from core.search.revisions import terms_held
from core.text.markup import LINK

WORTH_TELLING = LineJudge(Path(__file__).with_name("worth_telling.txt"))
"""Whether a line is worth telling to somebody who was away."""


def scores_of(signals: Sequence[Signals], weights: Signals | None = None) -> NDArray[np.float64]:
    """The log odds that each holds a point. `chimein train ranking` fits the weights."""
    weights = weights or shipped_weights()["recap"]
    return np.array([sum(w * own.get(name, 1.0) for name, w in weights.items()) for own in signals])


def signals_of(lines: Sequence[StoredMessage], encoder: LineEncoder | None) -> list[Signals]:
    authors = {line.message.id: line.message.author for line in lines}
    replies = Counter(r.parent for m, r in lines if authors.get(r.parent, m.author) != m.author)
    uses = Counter(term for line in lines for term in terms_held(line))
    talks: defaultdict[str, set[str]] = defaultdict(set)
    for message, record in lines:
        talks[record.conversation].add(message.author.id)
    seen: set[int] = set()
    found: list[Signals] = []
    for line, worth in zip(lines, WORTH_TELLING.scores(lines, encoder), strict=True):
        (message, record), terms = line, terms_held(line)
        # A line that brings up a subject has words that are new, and that others then use.
        brought_up = sum(uses[term] > 1 for term in terms - seen)
        seen |= terms
        chance = record.chance
        found.append(
            {
                "worth": worth,
                "terms": math.log1p(min(len(terms), 16)),
                "brings_up": math.log1p(brought_up),
                "replies": math.log1p(replies[message.id]),
                "people": math.log(len(talks[record.conversation])),
                "opens": record.parent not in authors,
                "asks": chance(Purpose.ASKS),
                "informs": chance(Purpose.INFORMS),
                "decides": chance(Purpose.DECIDES),
                "ends": max(map(chance, (Purpose.CONFIRMS, Purpose.WITHDRAWS, Purpose.GOOD_NEWS))),
                "is_idle": max(map(chance, (Purpose.GREETS, Purpose.JOKES, Purpose.THANKS))),
                "has_a_link": bool(LINK.search(message.text)),
            }
        )
    return found
