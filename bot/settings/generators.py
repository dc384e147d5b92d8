"""Each generator's settings."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field

from bot.settings.fields import Secret, Section, UserPath, api_address, fits_a_header
from core.generators.options import (
    Decoding,
    EndpointOptions,
    IcredLmOptions,
    IcredOptions,
    InstructOptions,
)
from core.generators.providers import Provider

_LEAST_PROMPT = 200


class IcredSettings(Section):
    weights: UserPath | None = IcredOptions.weights
    decoding: Decoding = IcredOptions.decoding
    drafts: int = Field(default=IcredOptions.drafts, ge=1, le=64)
    temperature: float = Field(default=IcredOptions.temperature, gt=0, le=2)
    top_p: float = Field(default=IcredOptions.top_p, gt=0, le=1)


class IcredLmSettings(Section):
    weights: UserPath | None = IcredLmOptions.weights
    base: str | None = IcredLmOptions.base
    drafts: int = Field(default=IcredLmOptions.drafts, ge=1, le=64)
    temperature: float = Field(default=IcredLmOptions.temperature, gt=0, le=2)


class InstructSettings(Section):
    model: str = Field(default=InstructOptions.model, pattern=r"\S")
    large_model: bool | None = InstructOptions.large_model
    reads_the_room: bool | None = InstructOptions.reads_the_room
    tokens_a_second: float | None = Field(default=InstructOptions.tokens_a_second, gt=0)
    quantise: bool = InstructOptions.quantise
    prompt_tokens: int | None = Field(default=InstructOptions.prompt_tokens, ge=_LEAST_PROMPT)
    reply_tokens: int | None = Field(default=InstructOptions.reply_tokens, ge=16, le=4096)
    threads: int | None = Field(default=InstructOptions.threads, ge=1, le=256)
    temperature: float = Field(default=InstructOptions.temperature, ge=0, le=2)


class EndpointSettings(Section):
    url: Annotated[str, AfterValidator(api_address)] = EndpointOptions.url
    model: str = EndpointOptions.model
    api_key: Annotated[Secret, AfterValidator(fits_a_header)] = None
    large_model: bool = EndpointOptions.large_model
    calls_tools: bool = EndpointOptions.calls_tools
    prompt_tokens: int = Field(default=EndpointOptions.prompt_tokens, ge=_LEAST_PROMPT)
    reply_tokens: int = Field(default=EndpointOptions.reply_tokens, ge=16)
    temperature: float = Field(default=EndpointOptions.temperature, ge=0, le=2)
    timeout_seconds: float = Field(default=EndpointOptions.timeout_seconds, gt=0, le=600)
    retries: int = Field(default=EndpointOptions.retries, ge=0, le=10)
    concurrency: int = Field(default=4, ge=1, le=256)
    provider: Provider | None = EndpointOptions.provider
    thinking: bool = EndpointOptions.thinking
    sees_images: bool = EndpointOptions.sees_images
    extra: dict[str, Any] = {}
    fallbacks: list[str] = []
