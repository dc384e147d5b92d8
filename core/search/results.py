"""What a search finds, and putting sections and messages into one order.

Each index describes what it finds by some signals, such as the share of the keywords held. A
logistic model turns those into the chance that a result is what the asker wants, which is the same
scale for both. `chimein train ranking` fits it.
"""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar, cast

from core.passages import Passage
from core.search.message_records import StoredMessage

Found = TypeVar("Found", covariant=True)
Signals = Mapping[str, float]
Weights = Mapping[str, Signals]
"""For "section" and for "message", the weight of each signal, and a "bias"."""

_SOME_KEYWORDS, _SOME_MEANING, _CLEAR_LEAD = 0.25, 0.33, 0.1

WEIGHTS_FILE = Path(__file__).parents[1] / "weights" / "ranking.json"


@dataclass(frozen=True, eq=False)
class Result(Generic[Found]):
    found: Found
    signals: Signals
    asked: str = ""
    """The words that it was found for."""
    chance: float = 0.0
    """That it is what the asker wants. `ranked` sets it."""

    @property
    def score(self) -> float:
        """It orders the results of one index."""
        return self.signals["score"]

    @property
    def has_a_bearing(self) -> bool:
        """Whether it shares some of the question's keywords, or some of its meaning."""
        meaning = self.signals.get("reread", self.signals.get("meaning", 1.0))
        return self.signals.get("coverage", 0.0) >= _SOME_KEYWORDS or meaning >= _SOME_MEANING


AnyResult = Result[Passage | StoredMessage]


def sections_in(results: Iterable[AnyResult]) -> list[Result[Passage]]:
    return [cast(Result[Passage], each) for each in results if isinstance(each.found, Passage)]


def messages_in(results: Iterable[AnyResult]) -> list[Result[StoredMessage]]:
    lines = (each for each in results if isinstance(each.found, StoredMessage))
    return [cast(Result[StoredMessage], each) for each in lines]


def ranked(
    sections: Sequence[Result[Passage]],
    messages: Sequence[Result[StoredMessage]],
    of_request: Signals,
    weights: Weights | None = None,
) -> list[AnyResult]:
    """Best first. `of_request` tells whether it sounds like one for the manual or for the room."""
    weights = weights or _shipped_weights()
    results: list[AnyResult] = []
    for kind, some in (("section", sections), ("message", messages)):
        results += (_weighed(each, weights[kind]) for each in _compared(some, of_request))
    best: dict[object, AnyResult] = {}
    for result in sorted(results, key=lambda result: -result.chance):
        found = result.found  # A section may be found for the whole query, and for a part.
        best.setdefault(found.section_key if isinstance(found, Passage) else id(found), result)
    return list(best.values())


def _compared(results: Sequence[AnyResult], of_request: Signals) -> list[AnyResult]:
    """With the signals that set each beside the others that were found for the same words."""
    compared = []
    for asked in dict.fromkeys(result.asked for result in results):
        rivals = sorted((r for r in results if r.asked == asked), key=lambda r: -r.score)
        for place, result in enumerate(rivals):
            best_other = rivals[1 if place == 0 else 0].score if len(rivals) > 1 else 0.0
            beside = {"lead": min(result.score - best_other, 0.3), "place": math.log1p(place)}
            compared.append(replace(result, signals={**result.signals, **beside, **of_request}))
    return compared


def _weighed(result: AnyResult, weights: Signals) -> AnyResult:
    signals = {"bias": 1.0, **result.signals}
    log_odds = sum(weight * signals.get(name, 0.0) for name, weight in weights.items())
    # A section answers the very question that heads it, unless another has that heading too.
    least = signals.get("is_its_question", 0.0) if signals["lead"] > _CLEAR_LEAD else 0.0
    return replace(result, chance=max(1 / (1 + math.exp(-max(log_odds, -30))), least**2))


@cache
def _shipped_weights() -> Weights:
    weights: Weights = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return weights
