"""Finding where sentences end, in prose that may hold code."""

import re
from collections.abc import Iterator
from itertools import pairwise

from core.text.markup import BLANK, CODE

_END = re.compile(r"(?:(?<![.!?…])[.!?…]++[\"'”’)*_]*(?=\s|$)|[。！？]+[」』）]*)|(?=\n)")
_NOT_AN_END = re.compile(
    r"(?:\b(?:e\.g|i\.e|vs|mrs?|ms|dr|st|approx|z\.b)|(?:^|\n)\s*\d+)\.$", re.IGNORECASE
)


def sentences(text: str) -> list[str]:
    """The pieces join to give the text back. Each but the first opens with its white space."""
    bounds = [0, *_ends(text), len(text)]
    pieces = [text[start:end] for start, end in pairwise(bounds)]
    return [piece for piece in pieces if piece]


def ends_sentence(text: str) -> bool:
    """Whether the text could stop here: after a full stop or a code block, and with none open."""
    text = text.rstrip()
    prose = re.sub(r"[:;=]-?\(", "", _without_code(text))
    if "`" in prose or prose.count("(") > prose.count(")") or not text:
        return False
    return text.endswith("```") or len(text) in _ends(text)


def whole_sentences(text: str) -> str:
    """The text up to the last place where it could stop."""
    kept = sentences(text)
    while kept and not ends_sentence("".join(kept)):
        kept.pop()
    return "".join(kept)


def _without_code(text: str) -> str:
    return CODE.sub(lambda match: BLANK * len(match[0]), text)


def _ends(text: str) -> Iterator[int]:
    prose, last = _without_code(text), 0
    for match in _END.finditer(prose):
        end = match.end()
        is_real = not match[0] or not _NOT_AN_END.search(prose[max(end - 12, 0) : end])
        if is_real and prose[last:end].strip():
            last = end
            yield end
