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
    lot = int.from_bytes(hashlib.sha256(day.isoformat().encode()).digest()[:4]) % 20
    return {0: Split.DEV, 1: Split.TEST}.get(lot, Split.TRAIN)
