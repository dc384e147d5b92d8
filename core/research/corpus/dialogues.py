"""Examples as the three-way paper makes them (section 3.1): two utterances in, the third out."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

from core.conversation.turns import Turn
from core.research.corpus.examples import Example
from core.research.corpus.splits import Split, split_of_dialogue
from core.text.masking import mask


def dialogue_corpus(dialogues: Iterable[Sequence[str]]) -> dict[Split, list[Example]]:
    """Split by dialogue. PERSONA-CHAT's files hold many twice, once for each side's persona, and
    the second copy may lack a line at either end, so copies are known by a shared run of lines.
    """
    corpus: dict[Split, list[Example]] = {split: [] for split in Split}
    seen: set[tuple[str, ...]] = set()
    for dialogue in dialogues:
        lines = [text for line in dialogue if (text := mask(line))]
        runs = {tuple(lines[start : start + 6]) for start in range(max(len(lines) - 5, 1))}
        if runs.isdisjoint(seen):
            seen |= runs
            name = hashlib.sha256("\n".join(lines).encode()).hexdigest()[:12]
            corpus[split_of_dialogue(name)] += _triples(name, lines)
    return corpus


def exchange(first: str, second: str) -> tuple[Turn, Turn]:
    """Person 0 speaks, and person 1 answers."""
    return Turn("0", ("1",), first), Turn("1", ("0",), second)


def _triples(name: str, lines: Sequence[str]) -> Iterator[Example]:
    for first, second, third in zip(lines, lines[1:], lines[2:], strict=False):
        yield Example(name, exchange(first, second), "0", "1", third, cut=False, paper_rule=True)
