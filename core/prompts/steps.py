"""A small, fixed task for a local model: to pick from a list, or to write a few words."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from core.conversation.events import Space


@dataclass(frozen=True, kw_only=True)
class Step:
    instructions: str
    examples: Sequence[tuple[str, str]] = ()
    """Each with its answer. These two hold no member's text, and are read only once."""
    room: Space | None = None
    recent: str = field(default="", repr=False)
    """The room's latest lines. What the model made of them is kept for the next step there."""
    text: str = field(default="", repr=False)
    """If there is none, the model only reads ahead."""
    start: str = ""
    """How the answer begins."""
    choices: Sequence[str] = ()
    """How it may go on. None may be the start of another."""
    most_tokens: int = 0
    """With no choices, the model writes up to this many."""

    def chat(self, said: str) -> list[dict[str, str]]:
        turns = [("system", self.instructions)]
        for asked, answer in self.examples:
            turns += [("user", asked), ("assistant", answer)]
        return [{"role": role, "content": text} for role, text in (*turns, ("user", said))]
