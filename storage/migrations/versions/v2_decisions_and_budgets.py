"""Decisions, hushes, and what the budgets look up."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"

_CHANNEL = ("platform", "server", "channel")


def upgrade() -> None:
    instant = sa.DateTime(timezone=True)
    op.add_column("replies", sa.Column("relay", sa.Text))
    op.create_index("ix_replies_time", "replies", ["platform", "server", "claimed_at"])
    op.create_index("ix_messages_channel", "messages", [*_CHANNEL, "position"])
    op.create_table(
        "decisions",
        *(sa.Column(name, sa.Text, nullable=False) for name in (*_CHANNEL, "message_id", "thread")),
        sa.Column("decided_at", instant, nullable=False),
        sa.Column("outcome", sa.Text, nullable=False),
        sa.Column("reason", sa.Text),
        sa.Column("scores", sa.JSON, nullable=False),
        sa.PrimaryKeyConstraint(*_CHANNEL, "message_id", name="pk_decisions"),
    )
    op.create_table(
        "hushes",
        *(sa.Column(name, sa.Text, nullable=False) for name in (*_CHANNEL, "thread")),
        sa.Column("until", instant, nullable=False),
        sa.PrimaryKeyConstraint(*_CHANNEL, "thread", name="pk_hushes"),
    )
