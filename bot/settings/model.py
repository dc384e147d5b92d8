"""Every setting and its default. `config.example.toml` explains them."""

import re
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    Field,
    PlainValidator,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from bot.plugins import GENERATORS, known_generator
from bot.settings.fields import (
    Secret,
    Section,
    UserPath,
    hard_to_guess,
    postgres_url,
    site,
    web_address,
)
from bot.settings.fields import time_zone as known_time_zone
from bot.settings.generators import (
    EndpointSettings,
    IcredLmSettings,
    IcredSettings,
    InstructSettings,
)
from bot.settings.quiet_hours import parse_quiet_hours
from bot.settings.sources import DocsSettings, SourceSettings
from bot.settings.tools import ToolSettings
from core.generators.options import GeneratorName
from core.policy.rules import Mode, QuietHours, Recall, Reviewing, Rules, Style
from core.recaps.schedules import checked_schedule

ENV_PREFIX = "CHIMEIN_"
_A_DAY = 24 * 3600


def _generator(name: str) -> str:
    return GeneratorName(name) if name in list(GeneratorName) else name


GeneratorChoice = Annotated[str, AfterValidator(_generator)]
RetentionDays = Annotated[int, Field(ge=1, le=3650)]


class RuleSettings(Section):
    """The fields of `Rules`. They stand at the top level, and again for any one channel."""

    mode: Mode = Rules.mode
    shadow: bool = Rules.shadow
    generator: GeneratorChoice = GeneratorName(Rules.generator)
    style: Style = Rules.style
    time_zone: Annotated[str, AfterValidator(known_time_zone)] = Rules.time_zone
    stream: bool = Rules.stream
    read_files: bool = Rules.read_files
    read_images: bool = Rules.read_images
    read_links: bool = Rules.read_links
    reactions: bool = Rules.reactions
    reminders_for_others: bool = Rules.reminders_for_others
    recall: Recall = Rules.recall
    staff_channel: str = Rules.staff_channel
    review: Reviewing = Rules.review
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


class ChannelSettings(RuleSettings):
    faq: bool = Rules.faq
    digest: Annotated[str, AfterValidator(checked_schedule)] = Rules.digest


class ContextSettings(Section):
    messages: int = Field(default=100, ge=10, le=1000)
    spaces: int = Field(default=1000, ge=1)


class ListenerSettings(Section):
    weights: UserPath | None = None
    encoder: UserPath | None = None


class DiscordSettings(Section):
    token: Secret = None
    servers: list[Annotated[str, Field(pattern=r"^\d+$")]] = []
    admin_roles: list[str] = []
    relays: list[str] = []
    shard_count: int = Field(default=1, ge=1, le=150)
    shards: list[Annotated[int, Field(ge=0)]] = []
    api_url: str | None = None
    gateway_url: str | None = None

    @field_validator("shards")
    @classmethod
    def _within_the_count(cls, shards: list[int], info: ValidationInfo) -> list[int]:
        if any(shard >= info.data.get("shard_count", 1) for shard in shards):
            raise ValueError("each must be less than shard_count; they are numbered from 0")
        return shards


class WorkspaceSettings(Section):
    bot_token: Secret = None
    app_token: Secret = None
    signing_secret: Secret = None
    admins: list[str] = []
    host: str = "127.0.0.1"
    port: int = Field(default=3000, ge=1, le=65535)
    relays: list[str] = []
    api_url: str = "https://slack.com/api/"


class SlackSettings(WorkspaceSettings):
    workspaces: dict[str, WorkspaceSettings] = {}

    @property
    def by_name(self) -> dict[str, WorkspaceSettings]:
        """The section itself comes first."""
        return {"slack": self} | {f"slack {name}": own for name, own in self.workspaces.items()}


class MonitorSettings(Section):
    host: str = "127.0.0.1"
    port: int | None = Field(default=None, ge=1, le=65535)


class ConsoleSettings(Section):
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int | None = Field(default=None, ge=1, le=65535)
    url: Annotated[str, AfterValidator(web_address)] | None = None


class WebSettings(Section):
    host: str = Field(default="127.0.0.1", min_length=1)
    port: int = Field(default=8484, ge=0, le=65535)
    token: Annotated[Secret, AfterValidator(hard_to_guess)] = None
    names: list[str] = []


class Settings(BaseSettings, RuleSettings):
    model_config = SettingsConfigDict(
        env_prefix=ENV_PREFIX, env_nested_delimiter="__", env_ignore_empty=True
    )

    name: str = Field(default="chime", pattern=r"\S", max_length=80)
    private_mode: Mode = Mode.OFF
    other_generators: list[GeneratorChoice] = []
    allowed_links: list[Annotated[str, AfterValidator(site)]] = []
    well_known_links: bool = True
    private_link_hosts: list[str] = []
    longest_reply: int = Field(default=7000, ge=200, le=40_000)
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    batch_size: int | None = Field(default=None, ge=1, le=256)
    generator_seconds: float = Field(default=180.0, gt=0, le=3600)
    server_replies_per_hour: int = Field(default=Rules.server_replies_per_hour, ge=0)
    endpoint_tokens_per_day: int | None = Field(default=Rules.endpoint_tokens_per_day, ge=0)
    database_url: Annotated[Secret, AfterValidator(postgres_url)] = None
    data_dir: UserPath = Field(default_factory=lambda: user_data_path("chimein", appauthor=False))
    retention_days: RetentionDays = Rules.retention_days
    key: Secret = None
    key_file: UserPath | None = None
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    log_format: Literal["text", "json"] = "text"
    monitor: MonitorSettings = MonitorSettings()
    console: ConsoleSettings = ConsoleSettings()
    context: ContextSettings = ContextSettings()
    listener: ListenerSettings = ListenerSettings()
    icred: IcredSettings = IcredSettings()
    icred_lm: IcredLmSettings = IcredLmSettings()
    instruct: InstructSettings = InstructSettings()
    endpoint: EndpointSettings = EndpointSettings()
    endpoints: dict[str, EndpointSettings] = {}
    tools: dict[Annotated[str, Field(pattern=r"^[A-Za-z][\w-]{0,23}$")], ToolSettings] = {}
    discord: DiscordSettings = DiscordSettings()
    slack: SlackSettings = SlackSettings()
    web: WebSettings = WebSettings()
    sources: SourceSettings = SourceSettings()
    docs: list[DocsSettings] = []
    channels: dict[str, ChannelSettings] = {}
    plugins: dict[str, dict[str, Any]] = Field(default={}, repr=False)

    @model_validator(mode="after")
    def _generators_exist(self) -> Self:
        for name in self.endpoints:
            if name in GENERATORS:
                raise ValueError(f"[endpoints.{name}] has a generator's name; give it another")
        for name in self.generators:
            if name not in self.endpoints:
                known_generator(name, self.endpoints)
        for name in (name for own in self.all_endpoints.values() for name in own.fallbacks):
            if name not in self.all_endpoints:
                raise ValueError(f"the fallback '{name}' is no endpoint; add [endpoints.{name}]")
        return self

    @property
    def all_endpoints(self) -> dict[str, EndpointSettings]:
        return {"endpoint": self.endpoint, **self.endpoints}

    def for_channel(self, channel_id: str) -> ChannelSettings | None:
        return self._by_folded_id.get(channel_id.casefold())

    @cached_property
    def generators(self) -> list[str]:
        """Those that are loaded, and that an admin may choose among."""
        own = (c.generator for c in self.channels.values() if "generator" in c.model_fields_set)
        return list(dict.fromkeys((self.generator, *self.other_generators, *own, *self.endpoints)))

    @property
    def staff(self) -> list[str]:
        """The ids of the members and roles whose verdict on an answer stands."""
        admins = (key for own in self.slack.by_name.values() for key in own.admins)
        return [*self.sources.trusted, *self.discord.admin_roles, *admins]

    @property
    def needs_listener(self) -> bool:
        """Whether a mode in the config file listens."""
        own = (c.mode for c in self.channels.values() if "mode" in c.model_fields_set)
        return any(mode.listens for mode in (self.mode, self.private_mode, *own))

    @property
    def secrets(self) -> list[str]:
        held = [
            self.key,
            self.database_url,
            *(endpoint.api_key for endpoint in self.all_endpoints.values()),
            *(tool.token for tool in self.tools.values()),
            self.web.token,
            self.discord.token,
        ]
        for slack in self.slack.by_name.values():
            held += [slack.bot_token, slack.app_token, slack.signing_secret]
        return [secret.get_secret_value() for secret in held if secret] + [
            value
            for table in self.plugins.values()
            for key, value in table.items()
            if isinstance(value, str) and value and re.search("token|key|secret|password", key)
        ]

    @cached_property
    def _by_folded_id(self) -> dict[str, ChannelSettings]:
        # Names in the environment lose their case, and Slack's channel ids are upper case.
        return {key.casefold(): own for key, own in self.channels.items()}
