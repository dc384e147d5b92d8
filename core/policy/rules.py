"""What an admin decides for a channel."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, time, tzinfo
from enum import StrEnum

from core.policy.decisions import Reason


class Mode(StrEnum):
    OFF = "off"
    MENTIONS = "mentions"
    FOLLOW = "follow"
    HELP = "help"
    SOCIAL = "social"

    @property
    def listens(self) -> bool:
        """Whether it needs the listener."""
        return self not in (Mode.OFF, Mode.MENTIONS)

    def allows(self, reason: Reason) -> bool:
        if reason.is_unprompted:
            return self is (Mode.HELP if reason is Reason.UNANSWERED else Mode.SOCIAL)
        return self is not Mode.OFF if reason.is_explicit else self.listens


class Style(StrEnum):
    AUTO = "auto"
    """As long as the request needs."""
    BRIEF = "brief"
    DETAILED = "detailed"


class Recall(StrEnum):
    """How far the bot looks for what was said before."""

    OFF = "off"
    CHANNEL = "channel"
    SERVER = "server"


class Reviewing(StrEnum):
    """Which unprompted answers go to staff as drafts."""

    OFF = "off"
    UNSURE = "unsure"
    ALL = "all"


@dataclass(frozen=True)
class QuietHours:
    start: time
    end: time
    zone: tzinfo = UTC

    def __str__(self) -> str:
        return f"{self.start:%H:%M}-{self.end:%H:%M} {self.zone}"

    def cover(self, now: datetime) -> bool:
        local = now.astimezone(self.zone).time()
        if self.start <= self.end:
            return self.start <= local < self.end
        return local >= self.start or local < self.end


@dataclass(frozen=True)
class Rules:
    """`config.example.toml` explains each. In every budget, 0 means none, never no limit."""

    mode: Mode = Mode.FOLLOW
    shadow: bool = False
    generator: str = "instruct"
    persona: str = ""
    style: Style = Style.AUTO
    time_zone: str = "UTC"
    stream: bool = True
    read_files: bool = False
    read_images: bool = False
    read_links: bool = False
    link_changes: Sequence[str] = ()
    """The sites that admins have added, and after a "-", those that they have taken off."""
    staff_channel: str = ""
    review: Reviewing = Reviewing.UNSURE
    chattiness: float = 0.5
    burst_seconds: float = 2.0
    patience_seconds: float = 90.0
    hush_minutes: float = 15.0
    unprompted_per_hour: int = 4
    share_of_messages: float = 0.2
    cooldown_seconds: float = 300.0
    quiet_hours: QuietHours | None = None
    person_replies_per_minute: int = 5
    person_replies_per_hour: int = 60
    relay_replies_per_hour: int = 30
    server_replies_per_hour: int = 200
    endpoint_tokens_per_day: int | None = None
    """With None, see `core.policy.budgets.token_cap`."""
    retention_days: int = 30
    faq: bool = False
    member_role: str = ""
    """On Discord, channels that this role can read are treated as public ones are."""
    muted_until: datetime | None = None
    reactions: bool = False
    recall: Recall = Recall.CHANNEL
    digest: str = ""
    reminders_for_others: bool = False

    def is_muted(self, now: datetime) -> bool:
        return self.muted_until is not None and now < self.muted_until
