"""Putting the best matches of a search before the checker, and ranking them again."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from core.search.message_query import PastQuestion
from core.search.message_results import LONGEST_LINE, Match, sureness_for
from core.text.language import language_of

Margins = Callable[[str, Sequence[str]], Sequence[float]]
"""`Checker.margins`"""

_MOST_CHECKED, _READ_ALONE, _NEAR, _FULL_EXCERPT = 8, 2, 4, 800
# These were chosen on the dev questions. A margin of `_EVEN` leaves a match as sure as it was.
_LEAST_MARGIN, _EVEN, _MOST_MARGIN, _WEIGHT = -14.0, -5.0, 8.0, 0.02


def is_worth_checking(
    question: PastQuestion, text: str, matches: Sequence[Match], least: float
) -> bool:
    """Whether any match could come to be quoted. The checker knows only English."""
    if not question.has_subject or language_of(text) not in (None, "en"):
        return False
    reachable = least - _support(_MOST_MARGIN)
    return any(sureness_for(question, match) >= reachable for match in matches[:_MOST_CHECKED])


def checked(text: str, matches: Sequence[Match], margins: Margins) -> list[Match]:
    """Best first. A match that is not read counts as one that does not answer."""
    found = defaultdict[int, float](lambda: _LEAST_MARGIN)
    excerpts = _excerpts(matches[:_MOST_CHECKED])
    # Its neighbours can also distract from a line, so the best are read alone as well.
    excerpts += [[match] for match in matches[:_READ_ALONE] if [match] not in excerpts]
    for excerpt in excerpts:
        read = margins(_sentence(text, "?"), [_as_read(match) for match in excerpt])
        for match, margin in zip(excerpt, read, strict=True):
            found[match.hit.position] = max(found[match.hit.position], margin)

    def supported(match: Match) -> Match:
        hit = match.hit
        support = _support(found[hit.position])
        return Match(match.line, hit._replace(score=hit.score + support, support=support))

    return sorted(map(supported, matches), key=lambda match: -match.hit.score)


def _support(margin: float) -> float:
    return _WEIGHT * (min(margin, _MOST_MARGIN) - _EVEN)


def _excerpts(matches: Sequence[Match]) -> list[list[Match]]:
    """Lines that were said close together are read together, since one may explain another."""
    excerpts: list[list[Match]] = []
    for match in sorted(matches, key=lambda match: match.hit.position):
        last = excerpts[-1] if excerpts else []
        is_near = last and match.hit.position - last[-1].hit.position <= _NEAR
        if is_near and sum(len(_as_read(each)) for each in last) < _FULL_EXCERPT:
            last.append(match)
        else:
            excerpts.append([match])
    return excerpts


def _as_read(match: Match) -> str:
    message = match.line.message
    said = _sentence(message.content.full_text, ".")
    return f'{_sentence(message.author.name, "")} said, "{said}"'


def _sentence(text: str, ending: str) -> str:
    """The checker learnt from edited prose, and misses much in text that does not look like it."""
    text = " ".join(text[:LONGEST_LINE].split())
    return text[:1].upper() + text[1:] + ending * text[-1:].isalnum()
