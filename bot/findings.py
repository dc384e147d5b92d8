"""What `chimein doctor` finds."""

from dataclasses import dataclass
from enum import StrEnum


class Grade(StrEnum):
    OK = "ok"
    LOOK = "look"
    """It cannot be checked from here, or may be meant."""
    FAIL = "FAIL"


@dataclass(frozen=True)
class Finding:
    grade: Grade
    subject: str
    text: str
    """For a failure, the cause and the cure."""


def verdict(subject: str, fault: str | None, fine: str) -> Finding:
    return Finding(Grade.FAIL, subject, fault) if fault else Finding(Grade.OK, subject, fine)
