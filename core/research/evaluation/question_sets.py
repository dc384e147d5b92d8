"""CLAPNQ's and MT-RAG's questions, which people wrote, with all their passages as one manual."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from core.evidence import Document
from core.passages import Passage, Section, passages_of
from core.research.evaluation.sources import Question


def clapnq(folder: Path, every: int) -> tuple[list[Passage], list[Question]]:
    """Each unanswerable question has a passage that is a near miss."""
    sections, questions = {}, []
    for name, kind in (("answerable", "answered"), ("unanswerable", "same_topic")):
        for row in _rows(folder / f"clapnq-{name}.jsonl", every):
            given = row["passages"][0]
            sections[given["text"]] = Section(given["title"], given["text"])
            questions.append(Question(kind, row["input"], [given["title"]] * (kind == "answered")))
    return passages_of(list(sections.values()), Document("clapnq")), questions


def mtrag(folder: Path, every: int) -> tuple[list[Passage], list[Question]]:
    """The last question of each conversation, with the one before it. Passages have no headings."""
    passages, questions = {}, []
    for row in _rows(folder / "mtrag-un.jsonl", every):
        for given in row["contexts"]:
            section = Section(given.get("title") or "", given["text"].strip())
            passages[given["document_id"]] = passages_of([section], Document(given["document_id"]))
        kind = {"ANSWERABLE": "answered", "UNANSWERABLE": "same_topic"}.get(row["answerability"][0])
        if kind:
            *earlier, last = (turn["text"] for turn in row["input"] if turn["speaker"] == "user")
            names = [given["document_id"] for given in row["contexts"]]
            questions.append(Question(kind, last, documents=names, before="".join(earlier[-1:])))
    return [passage for own in passages.values() for passage in own], questions


def _rows(path: Path, every: int) -> Iterator[dict[str, Any]]:
    return map(json.loads, path.read_text(encoding="utf-8").splitlines()[::every])
