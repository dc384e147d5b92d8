"""Making a small model's output read like a typed message."""

import re

_SPACE_BEFORE_MARK = re.compile(r"(?<! ) ++([,;]|[.?!]++)(?= |$)")
_LONE_I = re.compile(r"(?<![^\s(\"])i(?=$|[\s,]|'[a-z])")
_OPENING_NOISE = re.compile(r"^[\s,.:;>)-]+")
_PAIRS = ("()", "[]", "{}")


def tidy(text: str) -> str:
    text = _SPACE_BEFORE_MARK.sub(r"\1", _OPENING_NOISE.sub("", text.replace("’", "'")))
    return _LONE_I.sub("I", " ".join(text.split())).rstrip(" ,;")


def is_balanced(text: str) -> bool:
    """Whether the brackets and quotation marks that the text opens are closed. Faces are fine."""
    text = re.sub(r"[:;=]-?[()]", "", text)
    closed = all(text.count(left) == text.count(right) for left, right in map(tuple, _PAIRS))
    return closed and not any(text.count(mark) % 2 for mark in '"`')
