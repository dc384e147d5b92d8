"""A reply that is ready to be checked and posted. Making one changes nothing."""

from collections.abc import Sequence
from dataclasses import dataclass

from core.conversation.events import Message
from core.evidence import Evidence, Kind
from core.passages import Passage
from core.policy.decisions import Outcome
from core.reminders.notes import Action


class StaleEvidenceError(Exception):
    """Something that a reply rests on was deleted, edited or hidden. It must be made afresh."""


@dataclass(frozen=True)
class Basis:
    """All that a reply was made from, whether or not it cites it."""

    evidence: Sequence[Evidence] = ()
    sections: Sequence[Passage] = ()
    """Those behind its evidence from sources, which are checked against their indexes."""

    def __add__(self, other: "Basis") -> "Basis":
        return Basis([*self.evidence, *other.evidence], [*self.sections, *other.sections])

    def without_notes(self) -> "Basis":
        """For once the reply itself has changed them."""
        return Basis([each for each in self.evidence if each.kind is not Kind.NOTE], self.sections)


@dataclass(frozen=True)
class Draft:
    text: str | None
    """None for silence. It may be empty if there are actions, whose receipts are then all of it."""
    basis: Basis = Basis()
    outcome: Outcome = Outcome.REPLIED
    cause: str | None = None
    cited: Sequence[Passage | Message] = ()
    results: Sequence[Passage | Message] = ()
    """What it shows only as the closest matches. Both are best first."""
    actions: Sequence[Action] = ()
    marks_wrong: bool = False
    """The answer that the request follows is to be marked wrong."""
