"""Text as the small networks read it: lower case, with names and links masked."""

import re
import unicodedata
from collections.abc import Container

from core.text.markup import LINK

NAME_MASK = "<name>"
LINK_MASK = "<link>"

WORD = re.compile(r"[\w\[\]{}^|\\`-]+")
"""A run of the characters that an IRC nickname may hold."""

_EDGES = "[]{}^|\\`-_"
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]+\.[\w.-]+")
_HANDLE = re.compile(r"(?<![\w>])@[\w/-]+")
_LONGEST = 2000


def mask(text: str, names: Container[str] = ()) -> str:
    """Fold the text to one lower-case line, and hide links, @handles and the given names."""

    def hide(word: re.Match[str]) -> str:
        return NAME_MASK if word[0] in names or word[0].strip(_EDGES) in names else word[0]

    text = unicodedata.normalize(
        "NFKC", text[:_LONGEST].encode(errors="replace").decode()
    ).casefold()
    # Names go in place of a stand-in that is no word, or a member called "link" would match it.
    text = _ADDRESS.sub("\0", LINK.sub("\0", text.replace("\0", "").replace("\1", "")))
    text = WORD.sub(hide, _HANDLE.sub("\1", text))
    return " ".join(text.replace("\0", LINK_MASK).replace("\1", NAME_MASK).split())
