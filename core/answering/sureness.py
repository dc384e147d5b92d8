"""How sure the bot is of what a search found: enough to assert it, to show it, or neither."""

from collections.abc import Sequence

from core.answering.request_kinds import Asked, RequestKind
from core.search.results import AnyResult, messages_in, sections_in

MOST_SHOWN = 3

# These are chances that a result is the right one, and were chosen on the dev questions.
_SURE, _SURE_UNPROMPTED, _SURE_OF_A_MESSAGE, _BEYOND_RIVALS = 0.5, 0.55, 0.85, 0.9
"""The first two are for a section. A first result's chance understates how often it is right."""
_NEAR, _WORTH_A_PLACE, _WORTH_SHOWING = 0.2, 0.15, 0.015
# These are shares of the best result's chance.
_SHARE_OF_THE_BEST, _A_RIVAL = 0.1, 0.75
_MOSTLY = 0.8
"""A chance that a request is of a kind."""


def is_sure_of(result: AnyResult, is_unprompted: bool = False) -> bool:
    if messages_in([result]):
        return result.chance >= _SURE_OF_A_MESSAGE
    if any(each.found.is_hearsay for each in sections_in([result])):
        return False
    return result.chance >= (_SURE_UNPROMPTED if is_unprompted else _SURE)


def has_an_answer(results: Sequence[AnyResult], is_unprompted: bool = False) -> bool:
    """The first is very likely right, and no other runs it close for the same words."""
    if not (results and is_sure_of(best := results[0], is_unprompted)):
        return False
    rivals = (each.chance for each in results[1:] if each.asked == best.asked)
    return best.chance >= _BEYOND_RIVALS or max(rivals, default=0.0) <= _A_RIVAL * best.chance


def closest_among(results: Sequence[AnyResult], asked: Asked) -> list[AnyResult]:
    """Where it is plain whether the manual or the room is meant, the other gets one place."""
    close = list(filter(is_worth_showing, results))
    close = [each for each in close if each.chance >= _SHARE_OF_THE_BEST * close[0].chance]
    lesser: Sequence[AnyResult] = ()
    least = _WORTH_A_PLACE
    if asked.chance(RequestKind.HOWTO) >= _MOSTLY and sections_in(close):
        lesser = messages_in(close)
    elif asked.chance(RequestKind.TALK) >= _MOSTLY and messages_in(close):
        lesser, least = sections_in(close), 2 * _WORTH_A_PLACE
    kept = [each for each in lesser[:1] if each.chance >= least]
    return [each for each in close if each not in lesser or each in kept]


def is_near(result: AnyResult) -> bool:
    return result.chance >= _NEAR


def is_worth_showing(result: AnyResult) -> bool:
    """Even the best of a poor lot has some chance, so it must also bear on the question."""
    return result.chance >= _WORTH_SHOWING and result.has_a_bearing
