"""What a search finds, and putting sections and messages into one order.

Each index describes what it finds by some signals, such as the share of the keywords held. Their
weighted sum is a result's merit, which orders the results of one index. A logistic model turns that
into the chance that a result is what the asker wants, which is the same scale for both indexes.
`chimein train ranking` fits the weights.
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
"""For "section" and for "message", the weight of each signal in the merit. For "section_chance"
and "message_chance", those of the logistic model.
For "recap", those that choose a recap's lines."""

_SOME_KEYWORDS, _SOME_MEANING, _CLEAR_SHARE = 0.25, 0.33, 0.7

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
    weights = weights or shipped_weights()
    results: list[AnyResult] = []
    for kind, some in (("section", sections), ("message", messages)):
        compared = _compared(some, of_request, weights[kind])
        results += (_weighed(each, weights[f"{kind}_chance"]) for each in compared)
    best: dict[object, AnyResult] = {}
    for result in sorted(results, key=lambda result: -result.chance):
        found = result.found  # A section may be found for the whole query, and for a part.
        best.setdefault(found.section_key if isinstance(found, Passage) else id(found), result)
    return list(best.values())


def _compared(
    results: Sequence[AnyResult], of_request: Signals, weights: Signals
) -> list[AnyResult]:
    """With its merit, and the log of its share among those that were found for the same words."""
    compared = []
    for asked in dict.fromkeys(result.asked for result in results):
        rivals = [result for result in results if result.asked == asked]
        merits = [_weighted_sum(result.signals, weights) for result in rivals]
        best = max(merits)
        total = best + math.log(sum(math.exp(merit - best) for merit in merits))
        for result, merit in zip(rivals, merits, strict=True):
            beside = {"merit": merit, "share": merit - total}
            compared.append(replace(result, signals={**result.signals, **beside, **of_request}))
    return compared


def _weighed(result: AnyResult, weights: Signals) -> AnyResult:
    signals = result.signals
    log_odds = _weighted_sum({"bias": 1.0, **signals}, weights)
    # A section answers the very question that heads it, unless another has that heading too.
    least = signals.get("is_its_question", 0.0) * (math.exp(signals["share"]) > _CLEAR_SHARE)
    return replace(result, chance=max(1 / (1 + math.exp(-max(log_odds, -30))), least**2))


def _weighted_sum(signals: Signals, weights: Signals) -> float:
    return sum(weight * signals.get(name, 0.0) for name, weight in weights.items())


@cache
def shipped_weights() -> Weights:
    weights: Weights = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    return weights
