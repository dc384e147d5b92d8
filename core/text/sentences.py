"""Finding where sentences end, in prose that may hold code."""

import re
from collections.abc import Iterator
from itertools import pairwise

from core.text.markup import CODE, blank_out

_END = re.compile(r"(?:(?<![.!?…])[.!?…]++[\"'”’)*_]*(?=\s|$)|[。！？]+[」』）]*)|(?=\n)")
_WORD, _SAD_FACE = re.compile(r"\S"), re.compile(r"[:;=]-?\(")
_NOT_AN_END = re.compile(
    r"(?:\b(?:e\.g|i\.e|vs|mrs?|ms|dr|st|approx|z\.b)|(?:^|\n)\s*\d+)\.$", re.IGNORECASE
)


def sentences(text: str) -> list[str]:
    """The pieces join to give the text back. Each but the first opens with its white space."""
    bounds = [0, *_ends(blank_out(text, CODE)), len(text)]
    pieces = [text[start:end] for start, end in pairwise(bounds)]
    return [piece for piece in pieces if piece]


def ends_sentence(text: str) -> bool:
    """Whether the text could stop here: after a full stop or a code block, and with none open."""
    text = text.rstrip()
    return bool(text) and _last_stop(text) == len(text)


def whole_sentences(text: str) -> str:
    """The text up to the last place where it could stop."""
    return text[: _last_stop(text)]


def _last_stop(text: str) -> int:
    prose, start, open_brackets, last = blank_out(text, CODE), 0, 0, 0
    full_stops = {end.end() for end in _END.finditer(prose) if end[0] and _is_real(end)}
    for end in (*_ends(prose), len(text)):
        piece = _SAD_FACE.sub("", prose[start:end])
        if "`" in piece:
            break
        open_brackets += piece.count("(") - piece.count(")")
        stop = start + len(text[start:end].rstrip())
        if (
            open_brackets <= 0
            and stop > start
            and (stop in full_stops or text.endswith("```", 0, stop))
        ):
            last = end
        start = end
    return last


def _ends(prose: str) -> Iterator[int]:
    """After each sentence, and before each line break that ends one."""
    next_word = _WORD.search(prose)
    for match in _END.finditer(prose):
        if next_word and next_word.start() < (end := match.end()) and _is_real(match):
            next_word = _WORD.search(prose, end)
            yield end


def _is_real(end: re.Match[str]) -> bool:
    return not end[0] or not _NOT_AN_END.search(end.string[max(end.end() - 12, 0) : end.end()])
