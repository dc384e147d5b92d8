"""Messages, deletions, replies and key ids."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

_KEY = ("platform", "server", "channel", "message_id")


def _texts(*names: str) -> list[sa.Column[Any]]:
    return [sa.Column(name, sa.Text, nullable=False) for name in names]


def upgrade() -> None:
    instant = sa.DateTime(timezone=True)
    op.create_table(
        "encryption_keys",
        *_texts("key_id"),
        sa.PrimaryKeyConstraint("key_id", name="pk_encryption_keys"),
    )
    op.create_table(
        "messages",
        sa.Column("position", sa.BigInteger().with_variant(sa.Integer, "sqlite"), nullable=False),
        *_texts(*_KEY, "thread"),
        sa.Column("sent_at", instant, nullable=False),
        sa.Column("edited_at", instant),
        *_texts("author_id"),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("position", name="pk_messages"),
        sa.UniqueConstraint(*_KEY, name="uq_messages_platform"),
    )
    op.create_index(
        "ix_messages_space", "messages", ["platform", "server", "channel", "thread", "position"]
    )
    op.create_table(
        "deletions",
        *_texts(*_KEY),
        sa.Column("deleted_at", instant, nullable=False),
        sa.PrimaryKeyConstraint(*_KEY, name="pk_deletions"),
    )
    op.create_table(
        "replies",
        *_texts(*_KEY, "thread", "addressee_id", "reason", "state"),
        sa.Column("claimed_at", instant, nullable=False),
        sa.Column("posted_id", sa.Text),
        sa.PrimaryKeyConstraint(*_KEY, name="pk_replies"),
    )
