"""The generators' settings. They live apart so that reading them does not import torch."""

from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path


class GeneratorName(StrEnum):
    """The generators that come with Chimein. A plugin's name is a plain string."""

    INSTRUCT = "instruct"
    ENDPOINT = "endpoint"
    ICRED_LM = "icred-lm"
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


@dataclass(frozen=True)
class IcredLmOptions:
    weights: Path | None = None
    base: str | None = None
    """None for the base that the weights name."""
    drafts: int = 4
    temperature: float = 0.7


@dataclass(frozen=True)
class InstructOptions:
    model: str = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
    quantise: bool = True
    prompt_tokens: int | None = None
    """None for what suits the device."""
    reply_tokens: int = 96
    temperature: float = 0.2


@dataclass(frozen=True)
class EndpointOptions:
    url: str = ""
    model: str = ""
    api_key: str | None = field(default=None, repr=False)
    prompt_tokens: int = 1500
    reply_tokens: int = 300
    temperature: float = 0.4
    timeout_seconds: float = 60.0
    retries: int = 2
    concurrency: int = 4
