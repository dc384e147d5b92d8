"""What is kept beside each stored message, so that it can be found again."""

import struct
import zlib
from array import array
from collections.abc import Iterable
from enum import IntFlag
from typing import NamedTuple

import numpy as np

from core.conversation.events import Message
from core.listening.purposes import Purpose
from core.listening.reading import Reading
from core.search.terms import VERSION, terms_in

MEANING_SIZE = 128
"""The first part of the listener's vector. The rest adds little to a search."""
PURPOSES = tuple(Purpose)

_MOST_CHARACTERS, _MOST_TERMS = 4000, 200
_LIKELY_ADDRESSEE = 0.6
_HEADER = struct.Struct(f"<IBB{len(PURPOSES)}s{MEANING_SIZE}s")


class Flag(IntFlag):
    PRIVATE_THREAD = 1
    BOT = 2
    UNREAD = 4
    """The listener has yet to read it, so it has only its keywords and its native links."""
    GONE = 8


class Record(NamedTuple):
    reader: int
    """Which encoder made `meaning`, and which version `terms`."""
    flags: int
    purposes: bytes
    """A chance for each of PURPOSES, in 255ths."""
    meaning: bytes
    """A unit vector, in signed 127ths."""
    terms: bytes
    """As `terms_of` gives them."""
    parent: str
    addressee: str
    conversation: str
    author_name: str

    def chance(self, purpose: Purpose) -> float:
        return self.purposes[PURPOSES.index(purpose)] / 255

    def packed(self) -> bytes:
        names = "\0".join(name.replace("\0", "") for name in self[5:]).encode(errors="replace")
        header = _HEADER.pack(self.reader, self.flags, len(self.terms) // 4, *self[2:4])
        return header + self.terms + names

    @classmethod
    def unpacked(cls, packed: bytes) -> "Record":
        reader, flags, count, purposes, meaning = _HEADER.unpack_from(packed)
        end = _HEADER.size + 4 * count
        names = packed[end:].decode().split("\0")
        return cls(reader, flags, purposes, meaning, packed[_HEADER.size : end], *names)


class StoredMessage(NamedTuple):
    message: Message
    record: Record


def record_of(message: Message, reading: Reading | None = None, reader: int = 0) -> Record:
    flags = (
        Flag.PRIVATE_THREAD.value * message.in_private_thread
        + Flag.BOT.value * message.author.is_bot
    )
    title = message.title if message.id == message.space.thread else ""
    terms = terms_of(terms_in(f"{title} {message.content.full_text[:_MOST_CHARACTERS]}"))
    addressee = next(iter(message.addressees), None)
    if reading is None or reading.vector is None:
        flags, purposes, meaning = flags | Flag.UNREAD, bytes(len(PURPOSES)), bytes(MEANING_SIZE)
        parent, conversation = message.reply_to, message.reply_to or message.id
    else:
        purposes = bytes(round(255 * reading.purposes.get(p, 0.0)) for p in PURPOSES)
        meaning = np.rint(127 * shortened_meaning(reading.vector)).astype(np.int8).tobytes()
        parent, conversation = reading.reply_to, reading.conversation
        if reading.is_trusted and reading.confidence >= _LIKELY_ADDRESSEE:
            addressee = addressee or reading.addressee
    links = (parent or "", addressee.id if addressee else "", message.space.thread or conversation)
    return Record(reader, flags, purposes, meaning, terms.tobytes(), *links, message.author.name)


def reader_of(encoder_identity: int) -> int:
    """A record by another reader is made again."""
    return zlib.crc32(bytes([VERSION]), encoder_identity)


def shortened_meaning(vector: np.ndarray) -> np.ndarray:
    start = np.zeros(MEANING_SIZE, np.float32)
    start[: len(vector)] = vector[:MEANING_SIZE]
    return start / max(float(np.linalg.norm(start)), 1e-6)


def terms_of(words: Iterable[str]) -> "array[int]":
    """A number for each keyword. None is 0."""
    numbers = {zlib.crc32(word.encode(errors="replace")) or 1 for word in words}
    return array("I", sorted(numbers)[:_MOST_TERMS])
