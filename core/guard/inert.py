"""Members' words inside a reply, where they must not act."""

import re
from itertools import groupby

from core.guard.links import links_in
from core.text.excerpts import shortened

_ACTIVE = re.compile(r"[*_~|<>\[\]\\]|@(?:everyone|here|channel)|^#")


def inert(text: str, longest: int = 400) -> str:
    """A member's words on one line. What could be a link, a ping or markup is set as code."""
    said = shortened(re.sub(r"```\w*|`", " ", text[: 4 * longest]), longest).split()
    runs = groupby(said, key=lambda word: bool(_ACTIVE.search(word) or any(links_in(word))))
    return " ".join(f"`{' '.join(run)}`" if is_active else " ".join(run) for is_active, run in runs)
