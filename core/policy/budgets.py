"""Hard limits, which hold whatever the listener says."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from core.conversation.events import Person
from core.policy.agenda import Intent
from core.policy.decisions import Outcome, Reason
from core.policy.rules import Rules

MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)
MESSAGES_IN_SHARE = 100
_LIVELY_WITHIN = timedelta(minutes=10)
USUAL_TOKENS_A_DAY = 1_000_000
STALE_AFTER = timedelta(minutes=10)
_UNPROMPTED = {reason for reason in Reason if reason.is_unprompted}


@dataclass(frozen=True, slots=True)
class PastReply:
    time: datetime
    reason: Reason
    channel: str
    addressee_id: str
    relay: str | None


@dataclass(frozen=True)
class Usage:
    """What the database knows when a reply falls due. That is why budgets survive a restart."""

    replies: Sequence[PastReply]
    """On this server, since `reach(rules)` ago. Replies made in shadow count too."""
    authors: Sequence[tuple[datetime, str]]
    """When, and by whom, the channel's latest messages were written, threads included."""
    hushed: bool


def reach(rules: Rules) -> timedelta:
    return max(HOUR, timedelta(seconds=rules.cooldown_seconds))


def veto(intent: Intent, rules: Rules, now: datetime) -> Outcome | None:
    """What an admin may have done since the reply was planned."""
    if rules.is_muted(now):
        return Outcome.MUTED
    is_allowed = rules.reactions or intent.reason is not Reason.REACTION
    return None if is_allowed and rules.mode.allows(intent.reason) else Outcome.TURNED_DOWN


def objection(
    intent: Intent, usage: Usage, me: Person, rules: Rules, now: datetime
) -> Outcome | None:
    """Why the reply may not be given now, if anything forbids it."""
    if outcome := veto(intent, rules, now):
        return outcome
    person, channel = intent.addressee, intent.space.channel
    hour = [reply for reply in usage.replies if now - reply.time < HOUR]
    theirs = [reply for reply in hour if reply.addressee_id == person.id]
    if (
        len(theirs) >= rules.person_replies_per_hour
        or sum(now - reply.time < MINUTE for reply in theirs) >= rules.person_replies_per_minute
    ):
        return Outcome.PERSON_LIMIT
    # A bridge may be relaying another bot, under any name, so the bridge itself is capped.
    relayed = sum(reply.relay == person.relay and reply.channel == channel for reply in hour)
    if person.relay and relayed >= rules.relay_replies_per_hour:
        return Outcome.RELAY_LIMIT
    patience = timedelta(seconds=rules.patience_seconds * intent.reason.is_unprompted)
    if now - (intent.called_at or intent.fragments[-1].time) > STALE_AFTER + patience:
        return Outcome.TOO_LATE
    if len(hour) >= rules.server_replies_per_hour:
        return Outcome.SERVER_LIMIT
    if intent.reason.is_explicit:
        return None
    if usage.hushed:
        return Outcome.HUSHED
    return (
        _unprompted_objection(intent, usage, me, rules, now)
        if intent.reason.is_unprompted
        else None
    )


def _unprompted_objection(
    intent: Intent, usage: Usage, me: Person, rules: Rules, now: datetime
) -> Outcome | None:
    here = (r for r in usage.replies if r.channel == intent.space.channel)
    # An emoji is no reason to hold back words.
    counted = _UNPROMPTED if intent.reason is Reason.REACTION else _UNPROMPTED - {Reason.REACTION}
    ages = [now - reply.time for reply in here if reply.reason in counted]
    if rules.quiet_hours and rules.quiet_hours.cover(now):
        return Outcome.QUIET_HOURS
    if sum(age < HOUR for age in ages) >= rules.unprompted_per_hour:
        return Outcome.HOURLY_BUDGET
    if any(age.total_seconds() < rules.cooldown_seconds for age in ages):
        return Outcome.COOLDOWN
    mine = sum(author == me.id for _, author in usage.authors)
    # One message is always within a share, or a channel with few could never be helped.
    allowed = max(rules.share_of_messages * (len(usage.authors) + 1), rules.share_of_messages > 0)
    if mine + 1 > allowed:
        return Outcome.SHARE_BUDGET
    # Answering a question is no waking of the channel. Small talk with one person would be.
    present = {author for time, author in usage.authors if now - time < _LIVELY_WITHIN}
    if intent.reason is Reason.SOCIAL and len(present - {me.id}) < 2:
        return Outcome.QUIET_CHANNEL
    return None


def token_cap(rules: Rules, is_on_loopback: bool) -> int | None:
    """A model on this host costs nothing by the token, so it has no cap unless one is set."""
    if rules.endpoint_tokens_per_day is None:
        return None if is_on_loopback else USUAL_TOKENS_A_DAY
    return rules.endpoint_tokens_per_day


def token_objection(cap: int, by_server: int, by_member: int) -> Outcome | None:
    """Once half are gone, the rest are kept for those who have used less than a tenth."""
    if by_server >= cap:
        return Outcome.TOKEN_LIMIT
    return Outcome.TOKEN_SHARE if 2 * by_server >= cap and 10 * by_member >= cap else None
