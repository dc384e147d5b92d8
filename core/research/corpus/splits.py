"""Train, dev and test, divided by day because neighbouring examples share their context."""

import hashlib
from collections.abc import Collection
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


def splits_of_days(days: Collection[date]) -> dict[date, Split]:
    """For one room: its last fifth of days is test, and the tenth before that is dev."""
    return {
        day: Split.TRAIN if way < 0.7 else Split.DEV if way < 0.8 else Split.TEST
        for place, day in enumerate(sorted(days))
        for way in [place / len(days)]
    }


def split_of_example(text: str) -> Split:
    """For what was written to train on. Its test part was written separately."""
    return Split.TRAIN if _lot(text) % 12 else Split.DEV


def split_of_dialogue(name: str) -> Split:
    return {0: Split.DEV, 1: Split.TEST}.get(_lot(name) % 10, Split.TRAIN)


def _lot(text: str) -> int:
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:4])
