"""Cutting a long text down to a budget, so that what matters in it survives.

In a log, what matters is what is unusual: one error among a thousand lines that differ only in
their numbers. In a document it is what shares words with the question. Each line is scored for
both.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence

from core.text.sentences import sentences
from core.text.words import subject_words, words

Count = Callable[[str], int]

_MOST_CHARACTERS_A_TOKEN = 12
_LONGEST_LINE = 400
_VARIES = re.compile(r"\b(?=\w{0,40}\d)\w+")
_GAP = "[…]"
_GAP_TOKENS = 4
_NEIGHBOUR_SHARE = 0.6
_MISSES_BEFORE_STOPPING = 20


def fits(text: str, tokens: int, count: Count) -> bool:
    return len(text) <= _MOST_CHARACTERS_A_TOKEN * tokens and count(text) <= tokens


def reduced(text: str, tokens: int, count: Count, question: str = "") -> str:
    """The lines that are kept stay in order, with a mark where some are left out.

    Without a `question` the text is taken to hold its own, at one end or the other.
    """
    if fits(text, tokens, count):
        return text
    if len(lines := _lines(text)) < 3:
        return clipped(text, tokens, count)
    prose = [n for n, line in enumerate(lines) if line.strip(" `")] or [0]
    ends = {prose[0], prose[-1]}
    scores = _scores(lines, question or " ".join(lines[n] for n in ends))
    for end in ends:
        scores[end] = math.inf if not question else scores[end] + 1
    kept, room, misses = set[int](), tokens - _GAP_TOKENS, 0
    for place in sorted(range(len(lines)), key=lambda n: -scores[n]):
        cost = count(lines[place]) + 1 + _GAP_TOKENS * kept.isdisjoint((place - 1, place + 1))
        if cost <= room:
            kept.add(place)
            room -= cost
        elif (misses := misses + 1) > _MISSES_BEFORE_STOPPING:
            break
    shown = [
        line if n in kept else _GAP for n, line in enumerate(lines) if not n or {n, n - 1} & kept
    ]
    return clipped("\n".join(shown) if kept else text, tokens, count)


def clipped(text: str, tokens: int, count: Count) -> str:
    """Cut from the middle."""
    kept = min(len(text), _MOST_CHARACTERS_A_TOKEN * max(tokens, 0))
    while True:
        half = kept // 2
        short = text if kept == len(text) else f"{text[:half]} … {text[-half:]}" if half else ""
        if not short or (size := count(short)) <= tokens:
            return short
        kept = min(kept * tokens // size, kept - 2)


def _lines(text: str) -> list[str]:
    """A paragraph counts as its sentences, and an endless one as pieces of it."""
    lines = (line for line in text.splitlines() if line.strip())
    pieces = (
        p for line in lines for p in (sentences(line) if len(line) > _LONGEST_LINE else [line])
    )
    return [p[n : n + _LONGEST_LINE] for p in pieces for n in range(0, len(p), _LONGEST_LINE)]


def _scores(lines: Sequence[str], question: str) -> list[float]:
    shapes = [_VARIES.sub("0", line) for line in lines]
    distinct = {shape: set(words(shape)) for shape in dict.fromkeys(shapes)}
    times = Counter(shapes)
    spread = Counter[str]()
    for shape, found in distinct.items():
        spread.update(dict.fromkeys(found, times[shape]))
    asked = subject_words(question)
    shared = [asked & subject_words(line) for line in lines]
    asked_spread = Counter(word for found in shared for word in found)

    def rarity(lines_with_it: int) -> float:
        return math.log(len(lines) / lines_with_it) / math.log(len(lines))

    oddness = {
        shape: sum(sorted(rarity(spread[word]) for word in found)[-3:]) / 3
        for shape, found in distinct.items()
    }
    own, seen = [], Counter[str]()
    for shape, found in zip(shapes, shared, strict=True):
        seen[shape] += 1  # A repeated line is worth less each time.
        own.append(oddness[shape] / seen[shape] + sum(rarity(asked_spread[word]) for word in found))
    around = zip([0.0, *own], own, [*own[1:], 0.0], strict=False)
    return [max(score, _NEIGHBOUR_SHARE * max(before, after)) for before, score, after in around]
