"""One training example, and the files that hold them."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from core.conversation.turns import Turn
from core.errors import CorpusError
from core.files import replacing
from core.research.corpus.splits import Split


@dataclass(frozen=True, slots=True)
class Example:
    """What `speaker` said to `addressee` after `context`. People are numbered, not named."""

    day: str
    """Or the dialogue, where there are no days. Examples that share it share a split."""
    context: tuple[Turn, ...]
    speaker: str
    addressee: str
    reply: str
    cut: bool
    """The reply went on past the word limit, so its end is not the end of a sentence."""
    paper_rule: bool
    """Both parties spoke in the last five lines, as the ICRED paper requires."""
    people: tuple[int, ...] = ()
    """For each number, a digest that is the same wherever that person appears."""

    def digest_of(self, person: str) -> int:
        """0 for somebody who cannot be recognised."""
        return self.people[int(person)] if self.people else 0


def person_digest(identity: str) -> int:
    return int.from_bytes(hashlib.sha256(identity.encode()).digest()[:5]) + 1


def write_examples(folder: Path, split: Split, examples: Iterable[Example]) -> None:
    with replacing(folder / f"{split}.jsonl") as path, path.open("w", encoding="utf-8") as file:
        for example in examples:
            print(json.dumps(asdict(example), ensure_ascii=False), file=file)


def read_examples(folder: Path, split: Split) -> list[Example]:
    path = folder / f"{split}.jsonl"
    cure = "make the corpus with `chimein corpus build`"
    examples: list[Example] = []
    try:
        with path.open("rb") as file:
            for line in file:
                row = json.loads(line)
                row["context"] = tuple(
                    Turn(turn["speaker"], tuple(turn["addressees"]), turn["text"])
                    for turn in row["context"]
                )
                row["people"] = tuple(row.get("people", ()))
                examples.append(Example(**row))
    except OSError as error:
        raise CorpusError(f"Cannot read {path}: {error.strerror}; {cure}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise CorpusError(f"{path}, line {len(examples) + 1}: not an example; {cure}.") from error
    if not examples:
        raise CorpusError(f"{path} holds no examples; {cure}, from logs of more days.")
    return examples
