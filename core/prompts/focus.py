"""Which lines a small model is spared.

Shown a room in which two people each say "my card is ...", a small model mixes them up. Where this
cannot tell, as in a language other than English, it spares nothing.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from core.conversation.turns import Turn
from core.prompts.request import Request
from core.prompts.selection import named_in

_FIRST_PERSON = re.compile(r"\b(?:i|im|my|mine|myself)\b", re.IGNORECASE)
_SECOND_PERSON = re.compile(r"\b(?:you|your|yours|u)\b", re.IGNORECASE)
_NEAR_IN_MEANING = 0.2


def without_receipts(request: Request) -> Request:
    """It would copy their form."""
    return _keeping(
        request, lambda n, turn: turn.speaker != request.speaker or "✅" not in turn.text
    )


def with_only_their_exchange(request: Request) -> Request:
    """For a request that is not about the group. Among the others' plans it would join in."""
    pair = {request.speaker, request.addressee}

    def is_theirs(index: int, turn: Turn) -> bool:
        is_their_subject = index == request.parents.get(request.focus) and (
            turn.speaker == request.addressee or request.is_a_reply
        )
        return is_their_subject or pair <= {turn.speaker, *turn.addressees}

    return _keeping(request, is_theirs)


def _keeping(request: Request, is_kept: Callable[[int, Turn], bool]) -> Request:
    turns = enumerate(request.context)
    context = [turn if is_kept(n, turn) else replace(turn, text="") for n, turn in turns]
    return replace(request, context=context)


def distracting_turns(request: Request) -> set[int]:
    """When the question is about one person."""
    context, asker, named = request.context, request.addressee, named_in(request)
    parent = request.parents.get(request.focus)
    own = [
        index
        for index, turn in enumerate(context[: request.focus])
        if asker in (turn.speaker, *turn.addressees)
    ]
    # "What did I miss?" is in the first person too, but is near to none of the asker's lines.
    is_about_asker = bool(_FIRST_PERSON.search(request.question)) and any(
        request.closeness.get(index, 1) >= _NEAR_IN_MEANING for index in own
    )
    follows_up = parent in own and context[parent or 0].speaker == request.speaker
    if not (named or is_about_asker or follows_up):
        return set()

    def is_needed(index: int) -> bool:
        turn = context[index]
        if turn.speaker == asker or turn.speaker in named:
            return True
        if turn.speaker == request.speaker:
            return bool({asker, *named}.intersection(turn.addressees))
        is_about_self = _FIRST_PERSON.search(turn.text) and not _SECOND_PERSON.search(turn.text)
        return (index in own or index == parent) and not is_about_self

    return {index for index in range(len(context)) if not is_needed(index)}
