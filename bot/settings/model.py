"""Every setting and its default. `config.example.toml` explains them."""

from dataclasses import fields
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SecretStr,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from core.conversation.events import Space
from core.generators.options import Decoding, GeneratorName, IcredOptions
from core.policy.rules import Mode, Rules

ENV_PREFIX = "CHIMEIN_"


def _trimmed(value: object) -> object:
    """Pasted secrets often bring a space or a newline. A blank one is an unset one."""
    return value.strip() or None if isinstance(value, str) else value


Secret = Annotated[SecretStr | None, BeforeValidator(_trimmed)]
UserPath = Annotated[Path, AfterValidator(Path.expanduser)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)


class RuleSettings(Section):
    """The fields of `Rules`. They stand at the top level, and again for any one channel."""

    mode: Mode = Rules.mode
    burst_seconds: float = Field(default=Rules.burst_seconds, ge=0, le=60)
    relay_replies_per_hour: int = Field(default=Rules.relay_replies_per_hour, ge=0)


class ContextSettings(Section):
    messages: int = Field(default=100, ge=10, le=1000)
    spaces: int = Field(default=2000, ge=1)


class IcredSettings(Section):
    weights: UserPath | None = IcredOptions.weights
    decoding: Decoding = IcredOptions.decoding
    drafts: int = Field(default=IcredOptions.drafts, ge=1, le=64)
    temperature: float = Field(default=IcredOptions.temperature, gt=0, le=2)
    top_p: float = Field(default=IcredOptions.top_p, gt=0, le=1)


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

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if self.bot_token and not (self.app_token or self.signing_secret):
            raise ValueError(
                "Slack has a bot token but no way to receive events; also set SLACK_APP_TOKEN "
                "for Socket Mode, or SLACK_SIGNING_SECRET for HTTP"
            )
        if not self.bot_token and (self.app_token or self.signing_secret):
            raise ValueError(
                "Slack has no bot token; set SLACK_BOT_TOKEN to the xoxb- token under OAuth & "
                "Permissions at https://api.slack.com/apps"
            )
        return self


class Settings(BaseSettings, RuleSettings):
    model_config = SettingsConfigDict(
        env_prefix=ENV_PREFIX, env_nested_delimiter="__", env_ignore_empty=True
    )

    name: str = Field(default="chime", pattern=r"\S", max_length=80)
    generator: GeneratorName = GeneratorName.ICRED
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    data_dir: UserPath = Field(default_factory=lambda: user_data_path("chimein", appauthor=False))
    key: Secret = None
    key_file: UserPath | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    context: ContextSettings = ContextSettings()
    icred: IcredSettings = IcredSettings()
    discord: DiscordSettings = DiscordSettings()
    slack: SlackSettings = SlackSettings()
    channels: dict[str, RuleSettings] = {}

    def rules_for(self, space: Space) -> Rules:
        """Threads follow their channel."""
        return self._channel_rules.get(space.channel.casefold()) or self._default_rules

    @property
    def secrets(self) -> list[str]:
        slack = self.slack
        held = (
            self.key,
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
