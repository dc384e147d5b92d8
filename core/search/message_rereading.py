"""Reading the best messages of a search again, with a slower and better encoder."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from core.search.close_reading import compared
from core.search.encoders import Encoders, are_foreign, is_foreign
from core.search.message_results import MessageResult

MOST_READ_AGAIN, FEW_READ_AGAIN = 100, 20
"""The second is for a request that is unlikely to be about what was said."""
_LONGEST, _LINES_THAT_VOTE, _FOREIGN_SHARE = 300, 10, 0.25
_LISTENERS_SHARE = 0.7


def read_again(
    text: str,
    results: Sequence[MessageResult],
    encoders: Encoders | None,
    most: int = MOST_READ_AGAIN,
) -> list[MessageResult]:
    """Without encoders, the listener's figures stand in. Later results follow, unchanged."""
    best, found = results[:most], []
    messages = [result.found.message for result in best]
    said = [f"{m.author.name}: {m.content.full_text[:_LONGEST]}" for m in messages]
    if not (encoders and best):
        return [*map(_as_the_listener_has_it, best), *results[most:]]
    voters = (message.text for message in messages[:_LINES_THAT_VOTE])
    foreign = is_foreign(text) or are_foreign(voters, _FOREIGN_SHARE)
    meanings, matches, _ = comparison = compared(text, said, encoders, foreign)
    places = {(message.space.parent, message.id): n for n, message in enumerate(messages)}
    parents = [
        places.get((m.space.parent, r.found.record.parent))
        for m, r in zip(messages, best, strict=True)
    ]
    talks = np.array([hash((r.found.message.space, r.found.record.conversation)) for r in best])
    for place, (result, parent) in enumerate(zip(best, parents, strict=True)):
        pair, talk = [place, place if parent is None else parent], talks == talks[place]
        signals = {
            "reread": float(meanings[place]),
            "parent_reread": 0.0 if parent is None else float(meanings[parent]),
            "talk_reread": float(meanings[talk].max()),
            "overlap": comparison.overlap(matches[place]),
            "pair_overlap": comparison.overlap(matches[pair].max(axis=0)),
            "talk_overlap": comparison.overlap(matches[talk].max(axis=0)),
        }
        found.append(replace(result, signals={**result.signals, **signals}))
    return [*found, *results[most:]]


def _as_the_listener_has_it(result: MessageResult) -> MessageResult:
    own = result.signals
    meaning = _LISTENERS_SHARE * own.get("meaning", 0.0)
    signals = {
        **dict.fromkeys(("reread", "talk_reread"), meaning),
        "overlap": _LISTENERS_SHARE * own.get("own_coverage", 0.0),
        **dict.fromkeys(
            ("pair_overlap", "talk_overlap"), _LISTENERS_SHARE * own.get("coverage", 0.0)
        ),
    }
    return replace(result, signals={**own, **signals})
