"""Why the bot spoke, or did not."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from core.conversation.events import Message


class Reason(StrEnum):
    """Why a message calls for a reply."""

    MENTION = "mention"
    DIRECT = "direct"
    FOLLOW_UP = "follow_up"
    UNANSWERED = "unanswered"
    SOCIAL = "social"
    REACTION = "reaction"
    """An emoji, in place of words."""
    REMINDER = "reminder"
    DIGEST = "digest"
    SCHEDULED = "scheduled"
    """These three come from the scheduler, and never from the policy."""

    @property
    def is_explicit(self) -> bool:
        return self in (Reason.MENTION, Reason.DIRECT, Reason.SCHEDULED)

    @property
    def is_unprompted(self) -> bool:
        return self in (Reason.UNANSWERED, Reason.SOCIAL, Reason.REACTION)

    @property
    def urgency(self) -> int:
        if self.is_unprompted:
            return -1 if self is Reason.REACTION else 0
        return 2 if self.is_explicit else 1


class Outcome(StrEnum):
    """What became of a message. docs/policy.md says what each means."""

    WAITING = "waiting"
    REPLIED = "replied"
    PART_OF_BURST = "part_of_burst"
    SHADOW = "shadow"
    IN_REVIEW = "in_review"
    NO_SOURCE = "no_source"
    NOTHING_TO_ADD = "nothing_to_add"
    NO_GENERATOR = "no_generator"
    GENERATOR_FAILED = "generator_failed"
    GUARDED = "guarded"
    POST_FAILED = "post_failed"

    OWN_MESSAGE = "own_message"
    FROM_A_BOT = "from_a_bot"
    NOT_MENTIONED = "not_mentioned"
    OTHER_LANGUAGE = "other_language"
    LISTENER_FAILED = "listener_failed"
    FOR_SOMEBODY_ELSE = "for_somebody_else"
    ABOUT_THE_BOT = "about_the_bot"
    NOT_FOR_THE_BOT = "not_for_the_bot"
    WANTS_NO_REPLY = "wants_no_reply"
    REPEATED = "repeated"
    ASKED_FOR_QUIET = "asked_for_quiet"

    TAKEN_UP = "taken_up"
    WITHDRAWN = "withdrawn"
    TOO_LATE = "too_late"
    SHED = "shed"

    MUTED = "muted"
    TURNED_DOWN = "turned_down"
    HUSHED = "hushed"
    QUIET_HOURS = "quiet_hours"
    QUIET_CHANNEL = "quiet_channel"
    COOLDOWN = "cooldown"
    HOURLY_BUDGET = "hourly_budget"
    SHARE_BUDGET = "share_budget"
    PERSON_LIMIT = "person_limit"
    RELAY_LIMIT = "relay_limit"
    SERVER_LIMIT = "server_limit"
    TOKEN_LIMIT = "token_limit"
    TOKEN_SHARE = "token_share"


@dataclass(frozen=True)
class Decision:
    """A later decision about a message takes the place of an earlier one."""

    message: Message
    outcome: Outcome
    reason: Reason | None = None
    scores: Mapping[str, float] = field(default_factory=dict)
    cause: str | None = None
    """A sentence on what went wrong. It never quotes a member."""
    draft: str | None = None
    """What the bot would have said, but for shadow."""
