"""Which channels a request names."""

import re
from collections.abc import Mapping

from core.conversation.events import Space
from core.text.words import words

_MARKED = re.compile(r"(?<![\w&/])#([^\W\d][\w-]*)")
_SHORTEST_START = 6


def channels_named_in(
    text: str, names: Mapping[Space, str], without_mark: bool = False
) -> tuple[list[Space], str]:
    """And the text less those names. `without_mark` also takes "the design channel"."""
    marked = {name.casefold() for name in _MARKED.findall(text)}
    if named := [channel for channel, name in names.items() if name.casefold() in marked]:
        return named, _MARKED.sub("", text)
    if not without_mark:
        return [], text
    said = words(text)
    named = [channel for channel, name in names.items() if any(_is_name(w, name) for w in said)]
    rest = (word for word in said if not any(_is_name(word, names[each]) for each in named))
    return named, " ".join(rest)


def _is_name(word: str, name: str) -> bool:
    name = name.casefold()
    return word == name or (len(word) >= _SHORTEST_START and name.startswith(word))
