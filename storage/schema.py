"""The tables as they are today. A change here needs a migration in `migrations/versions`."""

from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa

from core.conversation.events import Server, Space


class Instant(sa.TypeDecorator[datetime]):
    """A time in UTC. SQLite drops time zones, so they are restored on reading."""

    impl = sa.DateTime(timezone=True)
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value and value.astimezone(UTC)

    def process_result_value(self, value: datetime | None, dialect: sa.Dialect) -> datetime | None:
        return value.replace(tzinfo=UTC) if value and not value.tzinfo else value


metadata = sa.MetaData(
    naming_convention={"pk": "pk_%(table_name)s", "uq": "uq_%(table_name)s_%(column_0_name)s"}
)

MESSAGE_KEY = ("platform", "server", "channel", "message_id")


def _message_key(*, primary: bool) -> list[sa.Column[Any]]:
    return [sa.Column(name, sa.Text, nullable=False, primary_key=primary) for name in MESSAGE_KEY]


def _keys(*names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, sa.Text, primary_key=True) for name in ("platform", "server", *names)]


def _texts(*names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, sa.Text, nullable=False) for name in names]


def _sealed_body() -> sa.Column[bytes]:
    return sa.Column("body", sa.LargeBinary, nullable=False)


encryption_keys = sa.Table(
    "encryption_keys", metadata, sa.Column("key_id", sa.Text, primary_key=True)
)

messages = sa.Table(
    "messages",
    metadata,
    # The order of arrival. Only an INTEGER key counts up by itself in SQLite.
    sa.Column("position", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
    *_message_key(primary=False),
    sa.Column("thread", sa.Text, nullable=False),
    sa.Column("sent_at", Instant, nullable=False),
    sa.Column("edited_at", Instant),
    sa.Column("author_id", sa.Text, nullable=False),
    # Sealed JSON: the text, and every name, title and file name.
    sa.Column("body", sa.LargeBinary, nullable=False),
    # Sealed: its link, addressee, conversation, meaning and keywords. NULL until it has been read.
    sa.Column("record", sa.LargeBinary),
    sa.UniqueConstraint(*MESSAGE_KEY),
    sa.Index("ix_messages_space", "platform", "server", "channel", "thread", "position"),
    sa.Index("ix_messages_channel", "platform", "server", "channel", "position"),
    sa.Index("ix_messages_time", "platform", "server", "sent_at"),
)

# Only the ids of deleted messages, so that a late or repeated delivery cannot bring one back.
deletions = sa.Table(
    "deletions",
    metadata,
    *_message_key(primary=True),
    sa.Column("deleted_at", Instant, nullable=False),
)

# Keyed by the message answered, so that it can be answered only once.
replies = sa.Table(
    "replies",
    metadata,
    *_message_key(primary=True),
    sa.Column("thread", sa.Text, nullable=False),
    sa.Column("addressee_id", sa.Text, nullable=False),
    sa.Column("reason", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("claimed_at", Instant, nullable=False),
    sa.Column("posted_id", sa.Text),
    sa.Column("relay", sa.Text),
    sa.Index("ix_replies_time", "platform", "server", "claimed_at"),
)

# What became of each message, and the listener's scores for it.
decisions = sa.Table(
    "decisions",
    metadata,
    *_message_key(primary=True),
    sa.Column("thread", sa.Text, nullable=False),
    sa.Column("decided_at", Instant, nullable=False),
    sa.Column("outcome", sa.Text, nullable=False),
    sa.Column("reason", sa.Text),
    sa.Column("scores", sa.JSON, nullable=False),
    sa.Column("cause", sa.Text),
    # Sealed: what the bot would have said, but for shadow.
    sa.Column("draft", sa.LargeBinary),
)

hushes = sa.Table(
    "hushes",
    metadata,
    *_keys("channel", "thread"),
    sa.Column("until", Instant, nullable=False),
)

# Copies of pins, FAQ posts and people's answers. An admin's typed answer has no message id.
answers = sa.Table(
    "answers",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    *_texts(*MESSAGE_KEY, "thread", "standing", "author_id", "question_id", "asker_id"),
    sa.Column("sent_at", Instant, nullable=False),
    _sealed_body(),
    sa.Index("ix_answers_message", *MESSAGE_KEY),
    # Admins approve by number, so a dropped answer's must never go to another.
    sqlite_autoincrement=True,
)

open_questions = sa.Table(
    "open_questions",
    metadata,
    *_message_key(primary=True),
    *_texts("thread"),
    sa.Column("noted_at", Instant, nullable=False),
)

# What staff are to review, or have settled, of a question that found no answer.
reviews = sa.Table(
    "reviews",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    *_texts(*MESSAGE_KEY, "thread", "state", "notice_channel", "notice_id"),
    sa.Column("changed_at", Instant, nullable=False),
    # Sealed: the drafts, with digests of the sections behind each. NULL once it is settled.
    sa.Column("body", sa.LargeBinary),
    sa.UniqueConstraint(*MESSAGE_KEY),
    # A button names its draft by number, so a dropped one's must never go to another.
    sqlite_autoincrement=True,
)

documents = sa.Table("documents", metadata, *_keys("fingerprint"), _sealed_body())

folder_vectors = sa.Table(
    "folder_vectors", metadata, sa.Column("fingerprint", sa.Text, primary_key=True), _sealed_body()
)

overrides = sa.Table("overrides", metadata, *_keys(), _sealed_body())

members = sa.Table(
    "members",
    metadata,
    *_keys("person_id"),
    sa.Column("opted_out", sa.Boolean, nullable=False),
    sa.Column("ignored", sa.Boolean, nullable=False),
    sa.Column("forgotten_at", Instant),
    sa.Column("time_zone", sa.Text, nullable=False, server_default=""),
    sa.Column("refuses_reminders", sa.Boolean, nullable=False, server_default=sa.false()),
)

# Each message that the bot posted, with the one that it was about, and whom it quoted.
posts = sa.Table(
    "posts",
    metadata,
    *_message_key(primary=True),
    *_texts("thread", "answers_id", "addressee_id", "quoted_id"),
    sa.Column("posted_at", Instant, nullable=False),
    sa.Index("ix_posts_answered", "platform", "server", "answers_id"),
    sa.Index("ix_posts_time", "platform", "server", "posted_at"),
)

# What each reply drew on. Like `posts.answers_id`, the key names the message that was answered.
evidence = sa.Table(
    "evidence",
    metadata,
    *_message_key(primary=True),
    sa.Column("place", sa.Integer, primary_key=True, autoincrement=False),
    *_texts("kind", "source_channel", "source_thread", "source_id", "author_id"),
    sa.Column("recorded_at", Instant, nullable=False),
    # Sealed: the name of a piece that is no message, such as a document.
    sa.Column("label", sa.LargeBinary),
    sa.Index("ix_evidence_source", "platform", "server", "source_id"),
)

# Each message that one of the bot's posts shows or cites. The post is deleted when that is erased.
quotations = sa.Table(
    "quotations",
    metadata,
    *_message_key(primary=True),
    *(sa.Column(name, sa.Text, primary_key=True) for name in ("source_channel", "source_id")),
    *_texts("thread", "source_thread", "author_id"),
    sa.Column("posted_at", Instant, nullable=False),
    sa.Column("is_withdrawn", sa.Boolean, nullable=False),
    sa.Index("ix_quotations_source", "platform", "server", "source_id"),
    sa.Index("ix_quotations_withdrawn", "platform", "server", "is_withdrawn"),
)

# The notes and reminders that members have asked for, each a copy of the message that asked.
notes = sa.Table(
    "notes",
    metadata,
    *_message_key(primary=True),
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False, server_default="0"),
    *_texts("thread", "author_id"),
    sa.Column("sent_at", Instant, nullable=False),
    # Its last change, and the channel and id of the request that made it.
    sa.Column("change", sa.Text, nullable=False, server_default=""),
    sa.Column("changed_by", sa.Text, nullable=False, server_default=""),
    sa.Column("changed_at", Instant),
    sa.Column("due_before", Instant),
    # Only a reminder has these. The second is set just before it is posted.
    sa.Column("due_at", Instant),
    sa.Column("sending_at", Instant),
    _sealed_body(),
)

# Each answer, by the message that it answered, and what the room made of it.
given_answers = sa.Table(
    "given_answers",
    metadata,
    *_message_key(primary=True),
    *_texts("asker_id", "verdict"),
    sa.Column("given_at", Instant, nullable=False),
    # Sealed: digests of its sections and of the question's keywords, and the ids that it cited.
    _sealed_body(),
)

# What the bot says only once.
notices = sa.Table("notices", metadata, *_keys("channel", "kind"))

audit = sa.Table(
    "audit",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True),
    *_texts("platform", "server", "channel", "actor_id"),
    sa.Column("done_at", Instant, nullable=False),
    _sealed_body(),
    sa.Index("ix_audit_server", "platform", "server", "number"),
)

presence = sa.Table(
    "presence", metadata, *_keys(), sa.Column("heard_until", Instant, nullable=False)
)

spending = sa.Table(
    "spending",
    metadata,
    *_keys(),
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("tokens", sa.BigInteger, nullable=False),
)

member_spending = sa.Table(
    "member_spending",
    metadata,
    *_keys("person_id"),
    sa.Column("day", sa.Date, primary_key=True),
    sa.Column("tokens", sa.BigInteger, nullable=False),
)

logins = sa.Table(
    "logins",
    metadata,
    sa.Column("account", sa.Text, primary_key=True),
    sa.Column("logged_in_at", Instant, primary_key=True),
)


def key_of(space: Space, message_id: str) -> dict[str, str]:
    values = (space.platform, space.server, space.channel, message_id)
    return dict(zip(MESSAGE_KEY, values, strict=True))


def in_server(table: sa.Table, server: Server) -> sa.ColumnElement[bool]:
    return (table.c.platform == server.platform) & (table.c.server == server.server)


def in_channel(table: sa.Table, space: Space) -> sa.ColumnElement[bool]:
    """Rows of the space's channel, threads included."""
    return in_server(table, space.home) & (table.c.channel == space.channel)


def in_space(table: sa.Table, space: Space) -> sa.ColumnElement[bool]:
    """Rows of a thread, or of a channel with all its threads."""
    rows = in_channel(table, space)
    return rows & (table.c.thread == space.thread) if space.thread else rows


def is_message(table: sa.Table, space: Space, message_id: str) -> sa.ColumnElement[bool]:
    return in_channel(table, space) & (table.c.message_id == message_id)


def same_message(table: sa.Table) -> sa.ColumnElement[bool]:
    """Joins a table to `messages`."""
    return sa.and_(*(table.c[name] == messages.c[name] for name in MESSAGE_KEY))
