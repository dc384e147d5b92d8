"""How well kinds of request are told apart, on written lines that training left out."""

from collections.abc import Sequence

from core.answering.request_kinds import RequestKind, RequestReader
from core.research.evaluation.scores import Row, Table, overlap


def kinds_table(reader: RequestReader, examples: Sequence[tuple[str, RequestKind]]) -> Table:
    guesses = {(text, reader.read(text).kind) for text, _ in examples}
    rows: list[Row] = [{"kind": "all", **overlap(guesses, set(examples))}]
    for kind in dict.fromkeys(kind for _, kind in examples):
        guessed, right = ({e for e in some if e[1] is kind} for some in (guesses, examples))
        rows.append({"kind": kind, **overlap(guessed, right)})
    return Table("kinds", f"{len(examples):,} held-out lines (model-written)", rows)
