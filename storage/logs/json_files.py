"""JSON files taken a list item at a time, so that each item's line is known for errors."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from storage.decoding import decode
from storage.logs.errors import BadRowError, LogError, line_error
from storage.logs.sources import GB, Source

LARGEST_JSON = 4 * GB

Row = Mapping[str, Any]

# Numbers stay as written: a float would round an id such as 1700000000.000100.
DECODER = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False
)
_TRUE = ("true", "1", "yes", "wahr", "vrai", "verdadero")
_FALSE = ("false", "0", "no", "falsch", "faux", "falso")
_BLANK = re.compile(r"\s*")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")


class JsonFile:
    def __init__(self, source: Source) -> None:
        if source.size > LARGEST_JSON:
            raise LogError(f"{source} is over {LARGEST_JSON // GB} GB; export it in parts.")
        with source.open() as file:
            self._text = decode(file.read())
        self._source = source
        self._at = self._counted = 0
        self._line = 1
        self.fields: dict[str, Any] = {}
        """The rest of the object that holds the list. It is whole once the items have been read."""

    def items(self, key: str | None = None) -> Iterator[tuple[int, Row]]:
        """The objects of the file's list, or of the one that its object has under `key`."""
        if key is None:
            yield from self._list()
        else:
            for _ in self._parts("{", "}"):
                name = str(self._value())
                self._expect(":")
                if name == key:
                    yield from self._list()
                else:
                    self.fields[name] = self._value()
        if self._next():
            raise self._broken("more follows its end")

    def values(self) -> Iterator[tuple[int, Any]]:
        """Whole values, one after another, as in JSON Lines."""
        while self._next():
            yield self._line_now(), self._value()

    def _list(self) -> Iterator[tuple[int, Row]]:
        for _ in self._parts("[", "]"):
            line, value = self._line_now(), self._value()
            if not isinstance(value, dict):
                raise line_error(self._source, line, "this is not an object; export it again")
            yield line, value

    def _parts(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        while self._next() != closing:
            yield
            if self._next() != closing:
                self._expect(",")
        self._at += 1

    def _next(self) -> str:
        self._at = _BLANK.match(self._text, self._at).end()  # type: ignore[union-attr]
        return self._text[self._at : self._at + 1]

    def _expect(self, mark: str) -> None:
        if (found := self._next()) != mark:
            raise self._broken(f"expecting '{mark}'" if found else "it ends too soon")
        self._at += 1

    def _value(self) -> Any:
        self._next()
        try:
            value, self._at = DECODER.raw_decode(self._text, self._at)
        except json.JSONDecodeError as error:
            self._at = error.pos
            raise self._broken(error.msg.lower().removesuffix(" at")) from None
        except RecursionError:
            raise self._broken("it is nested too deeply") from None
        return value

    def _line_now(self) -> int:
        self._line += self._text.count("\n", self._counted, self._at)
        self._counted = self._at
        return self._line

    def _broken(self, why: str) -> LogError:
        problem = f"the JSON is broken ({why}); export or download it again"
        return line_error(self._source, self._line_now(), problem)


def string(row: Row, key: str) -> str:
    """Empty if it is missing."""
    value = row.get(key)
    if value is None:
        return ""
    if not isinstance(value, str):
        raise BadRowError(f'"{key}" is not text; write it as a string')
    return well_formed(value)


def well_formed(text: str) -> str:
    return text if text.isascii() else _LONE_SURROGATE.sub("\ufffd", text)


def flag(row: Row, key: str) -> bool:
    value = str(row.get(key) or False).strip().lower().removesuffix(".0")
    if value not in (*_TRUE, *_FALSE):
        raise BadRowError(f'"{key}" is {value[:40]!r}; write true or false')
    return value in _TRUE


def part(row: Row, key: str) -> Row:
    value = row.get(key) or {}
    if not isinstance(value, dict):
        raise BadRowError(f'"{key}" is not an object; export it again')
    return value


def parts(row: Row, key: str) -> list[Row]:
    values = row.get(key) or []
    if not isinstance(values, list) or not all(isinstance(value, dict) for value in values):
        raise BadRowError(f'"{key}" is not a list of objects; export it again')
    return values
