"""PERSONA-CHAT's dialogues, from ParlAI's text files or Hugging Face's JSON."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from storage.decoding import decode
from storage.logs.lines import Line, LogError, line_error, read_lines

_LARGEST_FILE = 2**30
_NUMBERED = re.compile(r"(\d{1,6}) +(.*)", re.DOTALL)
_PERSONA = re.compile(r"(?:your|partner's) persona:")
_SILENCE = re.compile(r"__ ?silence ?__", re.IGNORECASE)
_PERSON = re.compile(r"person ?([12]) ?: *(\S.*)", re.IGNORECASE)
_CURE = "give PERSONA-CHAT as ParlAI's text or Hugging Face's JSON"


def read_dialogues(path: Path) -> list[list[str]]:
    """Each dialogue's utterances in order, without personas or rival candidates."""
    try:
        with path.open("rb") as file:
            start = decode(file.read(4096)).lstrip()
            if start.startswith("PAR1"):
                raise LogError(f"{path} is Parquet; save it as JSON with `Dataset.to_json`.")
            if not start.startswith(("{", "[")):
                found = _parlai(path, read_lines(path))
            elif path.stat().st_size > _LARGEST_FILE:
                raise LogError(f"{path} is larger than 1 GB; {_CURE}.")
            else:
                found = _hugging_face(path, decode(path.read_bytes()))
    except OSError as error:
        raise LogError(f"Cannot read {path}: {error.strerror}; check the path.") from error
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


def _hugging_face(path: Path, text: str) -> Iterator[list[str]]:
    """A row holds a history, and candidates that end with the true reply. A dialogue's rows come
    together, each history longer than the last, so its last row holds all of it.
    """
    dialogue: list[str] = []
    for number, value in _values(path, text):
        try:
            for row in _rows(value):
                lines = [line.strip() for line in [*row["history"], row["candidates"][-1]]]
                if lines[: len(dialogue)] != dialogue:
                    yield dialogue
                dialogue = lines
        except (KeyError, IndexError, TypeError, AttributeError, RecursionError) as error:
            problem = f"a row lacks its `history` or `candidates`; {_CURE}"
            raise line_error(path, number, problem) from error
    yield dialogue


def _rows(value: Any) -> Iterable[Any]:
    if isinstance(value, list):
        return chain.from_iterable(map(_rows, value))
    if "history" in value:
        return [value]
    return _rows(value["utterances"] if "utterances" in value else list(value.values()))


def _values(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """The values of a JSON or JSON Lines file, each with the line that it starts on."""
    decoder, blank = json.JSONDecoder(), re.compile(r"\S")
    end, counted, number = 0, 0, 1
    while start := blank.search(text, end):
        number, counted = number + text.count("\n", counted, start.start()), start.start()
        try:
            value, end = decoder.raw_decode(text, start.start())
        except (ValueError, RecursionError) as error:
            where = getattr(error, "lineno", number)
            raise line_error(path, where, "the JSON is broken; download it again") from error
        yield number, value


def read_exchanges(path: Path) -> list[tuple[str, str]]:
    """Each `Person 1:` line with the `Person 2:` line after it, as in the three-way paper."""
    said = [match for _, line in read_lines(path) if (match := _PERSON.match(line))]
    found = [(one[2], two[2]) for one, two in pairwise(said) if (one[1], two[1]) == ("1", "2")]
    if not found:
        raise LogError(f"{path} holds no dialogue; write 'Person 1: ...', then 'Person 2: ...'.")
    return found
