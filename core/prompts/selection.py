"""Ranking a conversation's turns by how much a reply needs them, for when not all of them fit.

It goes by who replied to whom, by who is named, and by nearness in meaning and wording. None of
that depends on the language.
"""

import math
from collections import Counter
from collections.abc import Iterable

from core.prompts.request import Request
from core.text.words import subject_words, words

_CHAIN, _MEMORY, _NEAREST, _LATEST = 6, 5, 3, 3
_COMPARED_CHARACTERS = 2000
_RECENCY_WEIGHT = 0.15


def relevant_turns(request: Request) -> list[int]:
    """Every turn that has text, but for the question. The most needed come first."""
    context, asker = request.context, request.addressee
    others = [n for n in reversed(range(len(context))) if n != request.focus and context[n].text]
    earlier = [index for index in others if index < request.focus]
    scores, named = _scores(request), named_in(request)

    def best(indices: Iterable[int]) -> list[int]:
        return sorted(indices, key=lambda index: -scores[index])

    chain = ancestors(request, request.focus)
    own = best(index for index in earlier if context[index].speaker == asker)[:_MEMORY]
    told = best(index for index in earlier if asker in context[index].addressees)[:_MEMORY]
    theirs = best(index for index in earlier if context[index].speaker in named)[:_MEMORY]
    nearest = best(earlier)[:_NEAREST]
    answers = [index for index in earlier if request.parents.get(index) in (*nearest, *chain)]
    # The far end of the chain is what the conversation began with, such as a thread's question.
    ranked = [
        *chain[:1], *theirs[:2], *own[:2], *chain[-1:], *chain[:_CHAIN], *told[:2], *nearest,
        *earlier[:_LATEST], *theirs, *own, *told, *best(answers), *best(others),
    ]  # fmt: skip
    return [index for index in dict.fromkeys(ranked) if context[index].text]


def ancestors(request: Request, index: int) -> list[int]:
    found = []
    while (parent := request.parents.get(index)) is not None:
        found.append(index := parent)
    return found


def _scores(request: Request) -> list[float]:
    """Nearness in meaning, plus the share of the question's rare words held, plus recency."""
    said = [subject_words(turn.text[:_COMPARED_CHARACTERS]) for turn in request.context]
    spread, asked = Counter(word for each in said for word in each), said[request.focus]
    rarity = {word: math.log(1 + len(said) / spread[word]) for word in asked if spread[word] > 1}
    return [
        request.closeness.get(index, 0.0)
        + sum(rarity[word] for word in each & rarity.keys()) / (sum(rarity.values()) or 1)
        + _RECENCY_WEIGHT * index / len(said)
        for index, each in enumerate(said)
    ]


def named_in(request: Request) -> set[str]:
    """The other members whom the question names."""
    asked = set(words(request.question[:_COMPARED_CHARACTERS]))
    named = {person for person, name in request.names.items() if asked & set(words(name)[:1])}
    named.update(request.context[request.focus].addressees)
    return named - {request.speaker, request.addressee}
