"""The generators' settings. They live apart so that reading them does not import torch."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path


class GeneratorName(StrEnum):
    ICRED = "icred"
    NONE = "none"


class Decoding(StrEnum):
    BEAM = "beam"
    SAMPLE = "sample"


@dataclass(frozen=True)
class IcredOptions:
    weights: Path | None = None
    """None for the shipped weights."""
    decoding: Decoding = Decoding.SAMPLE
    drafts: int = 8
    temperature: float = 0.7
    top_p: float = 0.9
