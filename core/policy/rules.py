"""What an admin decides for a channel."""

from dataclasses import dataclass
from enum import StrEnum


class Mode(StrEnum):
    OFF = "off"
    MENTIONS = "mentions"


@dataclass(frozen=True)
class Rules:
    mode: Mode = Mode.MENTIONS
    burst_seconds: float = 2.0
    relay_replies_per_hour: int = 30
