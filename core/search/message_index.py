"""One channel's stored messages, as arrays of numbers. It holds no text but people's names.

A search scans the arrays from end to end. That is quick enough for a million messages, and it lets
a deleted message be wiped in place.
"""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core.search.message_records import MEANING_SIZE, PURPOSES, Flag, Record

NO_ROW = -1
_AT_ONCE = 4096
_COLUMNS: dict[str, Any] = {
    "position": np.int64,
    "key": np.int64,
    "time": np.int64,
    "author": np.int64,
    "addressee": np.int64,
    "thread": np.int64,
    "conversation": np.int64,
    "parent": np.int32,
    "flags": np.uint8,
    "length": np.uint8,
    "purposes": (np.uint8, len(PURPOSES)),
    "meaning": (np.int8, MEANING_SIZE),
}


class Entry(NamedTuple):
    position: int
    """Its place in the database, which is its order of arrival."""
    message_id: str
    thread: str
    time: datetime
    author_id: str
    record: Record


class MessageIndex:
    """Only one thread may use it, and no array that it gives may be kept: they grow in place.

    Ids are held as their hashes. `parent` is a row, and `length` a count of keywords.
    """

    def __init__(self) -> None:
        self.columns = {name: np.zeros(0, kind) for name, kind in _COLUMNS.items()}
        self.names: dict[str, str] = {}
        """Of each author, by id."""
        self._terms, self._term_rows = np.zeros(0, np.uint32), np.zeros(0, np.int32)

    def __len__(self) -> int:
        return len(self.columns["position"])

    def __getitem__(self, column: str) -> NDArray[Any]:
        return self.columns[column]

    @property
    def last_position(self) -> int:
        return int(self["position"][-1]) if len(self) else -1

    def put(self, entries: Sequence[Entry]) -> None:
        """In order of position. Each replaces the row at its position, or comes after the last."""
        last, count = self.last_position, len(self)
        places = self["position"].searchsorted([entry.position for entry in entries]).tolist()
        old = {
            row: entry
            for row, entry in zip(places, entries, strict=True)
            if entry.position <= last and self["position"][row] == entry.position
        }
        new = dict(enumerate((entry for entry in entries if entry.position > last), count))
        self._wipe_terms(list(old))
        self._resize(count + len(new))
        if chosen := old | new:
            self._write(np.array(list(chosen)), list(chosen.values()))

    def drop(self, message_ids: Collection[str]) -> list[int]:
        """Returns their positions."""
        rows = np.flatnonzero(np.isin(self["key"], [hash(key) for key in message_ids]))
        positions: list[int] = self["position"][rows].tolist()
        self._wipe(rows)
        return positions

    def drop_before(self, time: datetime) -> None:
        is_old = (self["time"] < time.timestamp()) & (self["flags"] != Flag.GONE)
        self._wipe(np.flatnonzero(is_old))
        left = set(np.unique(self["author"]).tolist())
        self.names = {key: name for key, name in self.names.items() if hash(key) in left}

    def rows_with(self, term: int) -> NDArray[np.int32]:
        rows: NDArray[np.int32] = self._term_rows[np.flatnonzero(self._terms == term)]
        return rows

    def closeness(self, meaning: NDArray[np.float32]) -> NDArray[np.float32]:
        """Each row's cosine. A few rows are widened at a time, so that they stay in the cache."""
        found, vectors = np.empty(len(self), np.float32), self["meaning"]
        meaning = (meaning / 127).astype(np.float32)
        for start in range(0, len(self), _AT_ONCE):
            some = slice(start, start + _AT_ONCE)
            np.einsum("ij,j->i", vectors[some].astype(np.float32), meaning, out=found[some])
        return found

    def _write(self, rows: NDArray[np.int64], entries: Sequence[Entry]) -> None:
        records = [entry.record for entry in entries]
        lengths = [len(record.terms) // 4 for record in records]
        values = {
            "position": [entry.position for entry in entries],
            "key": [hash(entry.message_id) for entry in entries],
            "time": [int(entry.time.timestamp()) for entry in entries],
            "author": [hash(entry.author_id) for entry in entries],
            "thread": [hash(entry.thread) for entry in entries],
            "addressee": [hash(record.addressee) for record in records],
            "conversation": [hash(record.conversation) for record in records],
            "flags": [record.flags for record in records],
            "length": lengths,
        }
        for name, column in values.items():
            self[name][rows] = column
        for name in ("purposes", "meaning"):
            joined = b"".join(getattr(record, name) for record in records)
            self[name][rows] = np.frombuffer(joined, self[name].dtype).reshape(len(rows), -1)
        self["parent"][rows] = self._rows_of([hash(record.parent) for record in records])
        self.names.update((entry.author_id, entry.record.author_name) for entry in entries)
        terms = np.frombuffer(b"".join(record.terms for record in records), np.uint32)
        for array, more in ((self._terms, terms), (self._term_rows, rows.repeat(lengths))):
            array.resize(len(array) + len(more), refcheck=False)
            array[len(array) - len(more) :] = more

    def _rows_of(self, keys: Sequence[int]) -> list[int]:
        """A parent is nearly always among the latest, so the rest are searched only for the few."""
        found, recent = dict[int, int](), max(len(self) - len(keys) - _AT_ONCE, 0)
        for start, end in ((recent, len(self)), (0, recent)):
            if wanted := [*{*keys} - {0} - found.keys()]:
                rows = start + np.flatnonzero(np.isin(self["key"][start:end], wanted))
                found.update(zip(self["key"][rows].tolist(), rows.tolist(), strict=True))
        return [found.get(key, NO_ROW) for key in keys]

    def _wipe(self, rows: NDArray[np.int64]) -> None:
        if not len(rows):
            return
        self._wipe_terms(rows)
        for name, column in self.columns.items():
            if name != "position":
                column[rows] = {"flags": Flag.GONE, "parent": NO_ROW}.get(name, 0)
        # SQLite gives the position of a deleted last row to the next one.
        kept = np.flatnonzero(self["flags"] != Flag.GONE)
        self._resize(int(kept[-1]) + 1 if len(kept) else 0)
        self["parent"][self["parent"] >= len(self)] = NO_ROW

    def _wipe_terms(self, rows: Sequence[int] | NDArray[np.int64]) -> None:
        if len(rows):
            is_wiped = np.zeros(len(self), bool)
            is_wiped[rows] = True
            is_kept = ~is_wiped[self._term_rows]
            self._terms, self._term_rows = self._terms[is_kept], self._term_rows[is_kept]

    def _resize(self, count: int) -> None:
        for column in self.columns.values():
            column.resize((count, *column.shape[1:]), refcheck=False)
