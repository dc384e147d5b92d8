"""The generators' settings. They live apart so that reading them does not import torch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any

from core.generators.providers import Provider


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
    model: str = "HuggingFaceTB/SmolLM3-3B"
    large_model: bool | None = None
    """None takes it for one if it is on a GPU, and has seven billion weights."""
    reads_the_room: bool | None = None
    """None takes it for able only if it is of the default model's kind."""
    tokens_a_second: float | None = None
    """None measures how quickly it reads."""
    quantise: bool = True
    prompt_tokens: int | None = None
    """None for what suits the device, as for the next."""
    reply_tokens: int | None = None
    temperature: float = 0.2
    threads: int | None = None
    """On a CPU. None for one a core, up to four."""


@dataclass(frozen=True)
class EndpointOptions:
    url: str = ""
    model: str = ""
    api_key: str | None = field(default=None, repr=False)
    large_model: bool = True
    calls_tools: bool = True
    prompt_tokens: int = 16_000
    reply_tokens: int = 2000
    temperature: float = 0.4
    timeout_seconds: float = 120.0
    retries: int = 2
    concurrency: int = 4
    provider: Provider | None = None
    thinking: bool = True
    sees_images: bool = False
    extra: Mapping[str, Any] = field(default_factory=dict)
    """More fields for each request."""
