"""One line, read by itself."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.conversation.events import Person
from core.listening.names import FOCUS_MARK, NAME_MARK, MaskedText
from core.listening.purposes import LIKELY, Purpose, Purposes

PURPOSES = tuple(Purpose)
_CALLS = PURPOSES.index(Purpose.CALLS)


class Line(NamedTuple):
    text: str
    """In plain words, without the name that it calls and with "someone" for any other."""
    named: Person | None
    """The one whom CALLS and TALKS_ABOUT are about."""
    called: Person | None
    referred: tuple[Person, ...]
    meaning: NDArray[np.float32]
    """A unit vector."""
    traits: NDArray[np.float32]
    """For the network: how it fits as a reply, how it fits as a parent, and then the line
    encoder's own chance of each purpose."""
    chances: NDArray[np.float32]
    """Of each purpose, with the character model's opinion."""

    @classmethod
    def of(
        cls,
        wording: MaskedText,
        meaning: NDArray[np.float32],
        traits: NDArray[np.float32],
        chances: NDArray[np.float32],
    ) -> "Line":
        named, text = wording.focus, wording.text.replace(NAME_MARK, "someone")
        if named and chances[_CALLS] >= LIKELY:
            text = " ".join(text.replace(FOCUS_MARK, "").lstrip(" ,;:>-、").split())
            return cls(text, named, named, wording.others, meaning, traits, chances)
        referred = (named, *wording.others) if named else wording.others
        text = text.replace(FOCUS_MARK, "someone")
        return cls(text, named, None, referred, meaning, traits, chances)

    @property
    def purposes(self) -> Purposes:
        found = dict(zip(PURPOSES, self.chances.tolist(), strict=True))
        if self.named is None:
            found[Purpose.CALLS] = found[Purpose.TALKS_ABOUT] = 0.0
        return found
