"""Members' words inside a reply, where they must not act."""

import re
from itertools import groupby
from operator import itemgetter

from core.guard.links import links_in
from core.text.excerpts import shortened

_ACTIVE = re.compile(r"[*_~|<>\[\]\\]|@(?:everyone|here|channel)|^#")
_CODE = re.compile("`([^`]+)`")
_MARK = re.compile(r"[.,;:!?)]+(?: |$)")


def inert(text: str, longest: int = 400) -> str:
    """A member's words on one line. What could be a link, a ping or markup is set as code."""
    line = shortened(re.sub(r"```\w*", " ", text[: 4 * longest]), longest)
    said = [
        (word, bool(place % 2 or _ACTIVE.search(word) or any(links_in(word))))
        for place, part in enumerate(_CODE.split(line))
        for word in part.replace("`", " ").split()
    ]
    runs = ((is_code, " ".join(w for w, _ in run)) for is_code, run in groupby(said, itemgetter(1)))
    parts = (
        f" `{run}`" if is_code else " " * (not _MARK.match(run)) + run for is_code, run in runs
    )
    return "".join(parts).lstrip()
