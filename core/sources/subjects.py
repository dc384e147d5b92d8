"""Grouping questions by subject, which tells a maintainer what to document."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from core.search.query import plain_question
from core.text.words import keywords, words

_VAGUE = frozenset(
    keywords(
        "use make work try want help find way possible change set go think look like something "
        "thing problem issue error question new good best right see still really even anything"
    )
)


class Subject(NamedTuple):
    name: str
    places: Sequence[int]
    """Which of the questions are about it."""


def subjects_of(questions: Sequence[str], most: int = 8) -> list[Subject]:
    """Largest first. Each has two questions or more, and is named by the words that they share."""
    spellings: dict[str, Counter[str]] = {}
    left: dict[int, set[str]] = {}
    for place, question in enumerate(questions):
        left[place] = set()
        for word in (
            w for w in words(plain_question(question)) if len(w) > 2 and not w.isdecimal()
        ):
            for stem in set(keywords(word)) - _VAGUE:
                left[place].add(stem)
                spellings.setdefault(stem, Counter())[word] += 1
    spread = Counter(stem for own in left.values() for stem in own)
    # The product's own name is in most questions, and is the subject of none.
    everywhere = {stem for stem, n in spread.items() if n > max(len(questions) / 2, 4)}
    found: list[Subject] = []
    while len(found) < most:
        counts = Counter(stem for own in left.values() for stem in sorted(own - everywhere))
        if not counts or (top := counts.most_common(1)[0])[1] < 2:
            break
        group = {place: left.pop(place) for place in list(left) if top[0] in left[place]}
        shared = Counter(stem for own in group.values() for stem in sorted(own - everywhere))
        stems = [stem for stem, n in shared.most_common(3) if n > len(group) / 2]
        name = " ".join(spellings[stem].most_common(1)[0][0] for stem in stems)
        found.append(Subject(name, list(group)))
    return found
