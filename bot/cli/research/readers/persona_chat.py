"""PERSONA-CHAT's dialogues, from ParlAI's text files or Hugging Face's JSON."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from storage.decoding import decode
from storage.logs.errors import LogError, line_error
from storage.logs.json_files import JsonFile
from storage.logs.lines import Line, read_lines
from storage.logs.sources import Source, source_of

_NUMBERED = re.compile(r"(\d{1,6}) +(.*)", re.DOTALL)
_PERSONA = re.compile(r"(?:your|partner's) persona:")
_SILENCE = re.compile(r"__ ?silence ?__", re.IGNORECASE)
_PERSON = re.compile(r"person ?([12]) ?: *(\S.*)", re.IGNORECASE)
_CURE = "give PERSONA-CHAT as ParlAI's text or Hugging Face's JSON"


def read_dialogues(path: Path) -> list[list[str]]:
    """Each dialogue's utterances in order, without personas or rival candidates."""
    source = source_of(path)
    with source.open() as file:
        start = decode(file.read(4096)).lstrip()
    if start.startswith("PAR1"):
        raise LogError(f"{path} is Parquet; save it as JSON with `Dataset.to_json`.")
    is_json = start.startswith(("{", "["))
    found = _hugging_face(source) if is_json else _parlai(path, read_lines(source))
    dialogues = [[line for line in lines if not _SILENCE.fullmatch(line)] for lines in found]
    if not any(dialogues):
        raise LogError(f"{path} holds no dialogue; {_CURE}.")
    return dialogues


def _parlai(path: Path, lines: Iterable[Line]) -> Iterator[list[str]]:
    dialogue: list[str] = []
    last = 0
    for number, line in lines:
        match = _NUMBERED.fullmatch(line)
        is_persona = match is not None and _PERSONA.match(match[2])
        if not match or not (is_persona or "\t" in match[2]):
            problem = "it is neither `N your persona: ...` nor `N utterance<TAB>reply`"
            raise line_error(path, number, f"{problem}; {_CURE}")
        if int(match[1]) <= last:
            yield dialogue
            dialogue = []
        last = int(match[1])
        if not is_persona:
            dialogue += [text.strip() for text in match[2].split("\t")[:2]]
    yield dialogue


def _hugging_face(source: Source) -> Iterator[list[str]]:
    """A row holds a history, and candidates that end with the true reply. A dialogue's rows come
    together, each history longer than the last, so its last row holds all of it.
    """
    dialogue: list[str] = []
    for number, value in JsonFile(source).values():
        try:
            for row in _rows(value):
                lines = [line.strip() for line in [*row["history"], row["candidates"][-1]]]
                if lines[: len(dialogue)] != dialogue:
                    yield dialogue
                dialogue = lines
        except (KeyError, IndexError, TypeError, AttributeError, RecursionError) as error:
            problem = f"a row lacks its `history` or `candidates`; {_CURE}"
            raise line_error(source, number, problem) from error
    yield dialogue


def _rows(value: Any) -> Iterable[Any]:
    if isinstance(value, list):
        return chain.from_iterable(map(_rows, value))
    if "history" in value:
        return [value]
    return _rows(value["utterances"] if "utterances" in value else list(value.values()))


def read_exchanges(path: Path) -> list[tuple[str, str]]:
    """Each `Person 1:` line with the `Person 2:` line after it, as in the three-way paper."""
    said = [match for _, line in read_lines(path) if (match := _PERSON.match(line))]
    found = [(one[2], two[2]) for one, two in pairwise(said) if (one[1], two[1]) == ("1", "2")]
    if not found:
        raise LogError(f"{path} holds no dialogue; write 'Person 1: ...', then 'Person 2: ...'.")
    return found
