"""Train, dev and test, divided by day because neighbouring examples share their context."""

import hashlib
from datetime import date
from enum import StrEnum


class Split(StrEnum):
    TRAIN = "train"
    DEV = "dev"
    TEST = "test"


def split_of_day(day: date) -> Split:
    """Nine days in ten train. A day falls the same way in every room and every run."""
    return {0: Split.DEV, 1: Split.TEST}.get(_lot(day.isoformat()) % 20, Split.TRAIN)


def split_of_room(name: str) -> Split:
    """The listener must work in rooms that it has never met, so whole rooms are held out."""
    return {0: Split.DEV, 1: Split.TEST}.get(_lot(name) % 8, Split.TRAIN)


def split_of_dialogue(name: str) -> Split:
    return {0: Split.DEV, 1: Split.TEST}.get(_lot(name) % 10, Split.TRAIN)


def _lot(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4])
