"""Dividing a long reply into messages that each fit a platform's limit."""

import re

_FENCE = re.compile(r"```(?:(?P<language>[\w+#.-]{1,20})(?=\n))?")
_CLOSE = "\n```"
SMALLEST_LIMIT = 64


def split_message(text: str, limit: int) -> list[str]:
    """Cut at a paragraph, line, sentence or word, in that order of choice.

    A code block that spans a cut is closed before it and reopened, with its language, after it.
    """
    if limit < SMALLEST_LIMIT:
        raise ValueError(f"a limit under {SMALLEST_LIMIT} leaves no room for code fences")
    parts = []
    rest = text.strip()
    while len(rest) > limit:
        cut = _best_cut(rest, limit - len(_CLOSE))
        fence = _open_fence(rest[:cut])
        if fence and fence.start() and not rest[fence.end() : cut].strip():
            cut, fence = fence.start(), None  # The block would be empty: start it in the next.
        head, rest = rest[:cut].rstrip(), rest[cut:]
        if not fence:
            rest = rest.lstrip()
        elif rest.lstrip().startswith("```"):
            head, rest = head + _CLOSE, rest.lstrip()[3:].lstrip()
        else:
            head, rest = head + _CLOSE, f"{fence[0]}\n{rest}"
        parts.append(head)
    return [part for part in (*parts, rest) if part]


def _best_cut(text: str, room: int) -> int:
    for boundary in ("\n\n", "\n", ". ", " "):
        found = text.rfind(boundary, room // 2, room)
        if found > 0:
            return found + len(boundary)
    inside = next((m for m in _FENCE.finditer(text, 0, room + 24) if m.end() > room), None)
    return min(inside.start(), room) if inside else room


def _open_fence(text: str) -> re.Match[str] | None:
    fences = list(_FENCE.finditer(text))
    return fences[-1] if len(fences) % 2 else None
