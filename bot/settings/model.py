"""Every setting and its default. `config.example.toml` explains them."""

import re
from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    SecretStr,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from bot.settings.quiet_hours import parse_quiet_hours
from core.conversation.events import Space
from core.generators.options import (
    Decoding,
    EndpointOptions,
    GeneratorName,
    IcredLmOptions,
    IcredOptions,
    InstructOptions,
)
from core.policy.rules import Mode, QuietHours, Rules

ENV_PREFIX = "CHIMEIN_"
_A_DAY = 24 * 3600
_LEAST_PROMPT = 200


def _trimmed(value: object) -> object:
    """Pasted secrets often bring a space or a newline. A blank one is an unset one."""
    return value.strip() or None if isinstance(value, str) else value


def _web_address(url: str) -> str:
    if url and not re.fullmatch(r"https?://[\w.\-\[\]:]+(?:/[^\s?#]*)?", url.strip()):
        raise ValueError('it is not a plain web address; write it like "http://127.0.0.1:8000/v1"')
    return url.strip()


def _fits_a_header(key: SecretStr | None) -> SecretStr | None:
    if key and not re.fullmatch("[!-~]+", key.get_secret_value()):
        raise ValueError("it holds a space or a character outside ASCII; copy the key again")
    return key


def _site(entry: str) -> str:
    if not re.fullmatch(r"(?:https?://)?(?:\*\.)?[\w.-]+(?::\d+)?(?:/[^\s*]*)?", entry.strip()):
        raise ValueError('it is not a site; write it like "example.org" or "github.com/acme"')
    return entry.strip()


Secret = Annotated[SecretStr | None, BeforeValidator(_trimmed)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class RuleSettings(Section):
    """The fields of `Rules`. They stand at the top level, and again for any one channel."""

    mode: Mode = Rules.mode
    shadow: bool = Rules.shadow
    persona: str = Field(default=Rules.persona, max_length=2000)
    chattiness: float = Field(default=Rules.chattiness, ge=0, le=1)
    burst_seconds: float = Field(default=Rules.burst_seconds, ge=0, le=60)
    patience_seconds: float = Field(default=Rules.patience_seconds, ge=0, le=_A_DAY)
    hush_minutes: float = Field(default=Rules.hush_minutes, ge=0, le=7 * 24 * 60)
    unprompted_per_hour: int = Field(default=Rules.unprompted_per_hour, ge=0)
    share_of_messages: float = Field(default=Rules.share_of_messages, ge=0, le=1)
    cooldown_seconds: float = Field(default=Rules.cooldown_seconds, ge=0, le=7 * _A_DAY)
    quiet_hours: Annotated[QuietHours | None, NoDecode, PlainValidator(parse_quiet_hours)] = None
    person_replies_per_minute: int = Field(default=Rules.person_replies_per_minute, ge=0)
    person_replies_per_hour: int = Field(default=Rules.person_replies_per_hour, ge=0)
    relay_replies_per_hour: int = Field(default=Rules.relay_replies_per_hour, ge=0)


class ContextSettings(Section):
    messages: int = Field(default=100, ge=10, le=1000)
    spaces: int = Field(default=2000, ge=1)


class ListenerSettings(Section):
    weights: UserPath | None = None
    encoder: UserPath | None = None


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
    quantise: bool = InstructOptions.quantise
    prompt_tokens: int | None = Field(default=InstructOptions.prompt_tokens, ge=_LEAST_PROMPT)
    reply_tokens: int = Field(default=InstructOptions.reply_tokens, ge=16, le=4096)
    temperature: float = Field(default=InstructOptions.temperature, ge=0, le=2)


class EndpointSettings(Section):
    url: Annotated[str, AfterValidator(_web_address)] = EndpointOptions.url
    model: str = EndpointOptions.model
    api_key: Annotated[Secret, AfterValidator(_fits_a_header)] = None
    prompt_tokens: int = Field(default=EndpointOptions.prompt_tokens, ge=_LEAST_PROMPT)
    reply_tokens: int = Field(default=EndpointOptions.reply_tokens, ge=16)
    temperature: float = Field(default=EndpointOptions.temperature, ge=0, le=2)
    timeout_seconds: float = Field(default=EndpointOptions.timeout_seconds, gt=0, le=600)
    retries: int = Field(default=EndpointOptions.retries, ge=0, le=10)
    concurrency: int = Field(default=4, ge=1, le=256)


class DiscordSettings(Section):
    token: Secret = None
    relays: list[str] = []
    api_url: str | None = None
    gateway_url: str | None = None


class SlackSettings(Section):
    bot_token: Secret = None
    app_token: Secret = None
    signing_secret: Secret = None
    host: str = "127.0.0.1"
    port: int = Field(default=3000, ge=1, le=65535)
    relays: list[str] = []
    api_url: str = "https://slack.com/api/"


class Settings(BaseSettings, RuleSettings):
    model_config = SettingsConfigDict(
        env_prefix=ENV_PREFIX, env_nested_delimiter="__", env_ignore_empty=True
    )

    name: str = Field(default="chime", pattern=r"\S", max_length=80)
    generator: GeneratorName = GeneratorName.INSTRUCT
    allowed_links: list[Annotated[str, AfterValidator(_site)]] = []
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    batch_size: int | None = Field(default=None, ge=1, le=256)
    data_dir: UserPath = Field(default_factory=lambda: user_data_path("chimein", appauthor=False))
    key: Secret = None
    key_file: UserPath | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    context: ContextSettings = ContextSettings()
    listener: ListenerSettings = ListenerSettings()
    icred: IcredSettings = IcredSettings()
    icred_lm: IcredLmSettings = IcredLmSettings()
    instruct: InstructSettings = InstructSettings()
    endpoint: EndpointSettings = EndpointSettings()
    discord: DiscordSettings = DiscordSettings()
    slack: SlackSettings = SlackSettings()
    channels: dict[str, RuleSettings] = {}

    def rules_for(self, space: Space) -> Rules:
        """Threads follow their channel."""
        return self._channel_rules.get(space.channel.casefold()) or self._default_rules

    @property
    def needs_listener(self) -> bool:
        """A prompt is built from the listener's links, whatever the mode."""
        return self.generator.follows_prompts or any(
            rules.mode.listens for rules in (self._default_rules, *self._channel_rules.values())
        )

    @property
    def secrets(self) -> list[str]:
        slack = self.slack
        held = (
            self.key,
            self.endpoint.api_key,
            self.discord.token,
            slack.bot_token,
            slack.app_token,
            slack.signing_secret,
        )
        return [secret.get_secret_value() for secret in held if secret]

    @cached_property
    def _default_rules(self) -> Rules:
        return self._rules_with(RuleSettings())

    @cached_property
    def _channel_rules(self) -> dict[str, Rules]:
        # Names in the environment lose their case, and Slack's channel ids are upper case.
        return {key.casefold(): self._rules_with(own) for key, own in self.channels.items()}

    def _rules_with(self, own: RuleSettings) -> Rules:
        names = (field.name for field in fields(Rules))
        return Rules(**{n: getattr(own if n in own.model_fields_set else self, n) for n in names})
