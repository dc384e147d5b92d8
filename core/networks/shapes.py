"""The sizes and variants of the papers' networks. Reading them does not import torch."""

from dataclasses import dataclass
from enum import StrEnum


class System(StrEnum):
    ICRED = "icred"
    SEQ2SEQ = "seq2seq"
    PERSONA = "persona"
    VHRED = "vhred"
    THREE_WAY = "three-way"


class Memory(StrEnum):
    """Whose words ICRED's decoder attends to (the paper's section 4.7)."""

    ADDRESSEE = "addressee"
    ALL = "all"
    LATEST = "latest"
    SPEAKER = "speaker"
    NONE = "none"


@dataclass(frozen=True)
class Sizes:
    """What ICRED and its baselines have in common."""

    vocabulary_size: int
    word_size: int
    utterance_size: int
    interlocutor_size: int
    decoder_size: int
    dropout: float = 0.0


@dataclass(frozen=True)
class IcredShape(Sizes):
    memory: Memory = Memory.ADDRESSEE
    speaker_vector: bool = True
    addressee_vector: bool = True
    joint: bool = False
    """It also learns who speaks next, and to whom."""


@dataclass(frozen=True)
class PersonaShape(Sizes):
    people: int = 0


@dataclass(frozen=True)
class ThreeWayShape:
    vocabulary_size: int
    word_size: int
    """Also the size of every hidden state."""
    layers: int = 1
    attention: bool = False
    speakers: bool = False
    """Each word is marked with who said it, which the paper leaves for future work."""
    dropout: float = 0.2


Shape = Sizes | ThreeWayShape
