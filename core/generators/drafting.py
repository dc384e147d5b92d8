"""What `icred` and `icred-lm` share: the window that they read, and the choice among drafts."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from core.conversation.roster import name_key
from core.conversation.turns import Turn, window_with
from core.generators.base import Written
from core.networks.batches import WINDOW, first_words
from core.prompts.request import Request
from core.text.masking import mask
from core.text.safety import is_unsafe
from core.text.tidying import is_balanced, tidy
from core.text.vocabulary import Vocabulary

_BLAND_WEIGHT = 0.6
"""How much a draft loses for being likely with no context at all (Li et al., 2016)."""
_BAD_GUESS = re.compile(
    r"https?|www\.|\.(?:com|org|net|io)\b|@|#\w|\bapt\S* .*(?:purge|remove)|NAME|LINK"
)
"""Links, handles, channels, packages to remove and masks. These models can only make them up."""


@dataclass(frozen=True)
class Candidate:
    text: str
    length: int
    finished: bool
    surprise: float
    """-log p of the draft, given its context."""
    blank_surprise: float
    """The same, given no context."""


def turns_in_window(request: Request) -> list[int]:
    """The last turns, and always the one being answered."""
    # The addressee memory holds that person's last turn, so their later turns must go.
    usable = [
        index
        for index, turn in enumerate(request.context)
        if index == request.focus
        or (turn.text and (index < request.focus or turn.speaker != request.addressee))
    ]
    return window_with(usable, usable.index(request.focus), WINDOW)


def window_for(request: Request, vocabulary: Vocabulary) -> list[Turn]:
    """Those turns, masked and cut as in training."""
    names = _names(request, vocabulary)
    window = (request.context[index] for index in turns_in_window(request))
    return [replace(turn, text=first_words(mask(turn.text, names))) for turn in window]


def best_draft(candidates: Iterable[Candidate], request: Request) -> Written:
    """Whole sentences first, then new ones, then those that fit this context and no other."""
    said = {turn.text.casefold() for turn in request.context}
    ranked = []
    for draft in candidates:
        text = tidy(draft.text)
        if text and not is_unsafe(text) and not _BAD_GUESS.search(text):
            aptness = (_BLAND_WEIGHT * draft.blank_surprise - draft.surprise) / (draft.length + 1)
            whole = draft.finished and is_balanced(text)
            ranked.append((whole, text.casefold() not in said, aptness, text))
    whole, _, _, text = max(ranked, default=(True, True, 0.0, ""))
    return Written(text, whole, turns_read=turns_in_window(request))


def _names(request: Request, vocabulary: Vocabulary) -> set[str]:
    """The members' names, less those that are also common words and so have one piece."""
    words = list({word for name in request.names.values() for word in name_key(name).split()})
    spellings = vocabulary.encode(words)
    return {word for word, pieces in zip(words, spellings, strict=True) if len(pieces) > 1}
