"""Drafts for staff to review, and the bot's posts in order of time."""

import sqlalchemy as sa
from alembic import op

revision = "13"
down_revision = "12"

_QUESTION = ("platform", "server", "channel", "message_id")
_TEXTS = (*_QUESTION, "thread", "state", "notice_channel", "notice_id")


def upgrade() -> None:
    op.create_table(
        "reviews",
        sa.Column("number", sa.Integer, nullable=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in _TEXTS),
        sa.Column("changed_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("body", sa.LargeBinary),
        sa.PrimaryKeyConstraint("number", name="pk_reviews"),
        sa.UniqueConstraint(*_QUESTION, name="uq_reviews_platform"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_posts_time", "posts", ["platform", "server", "posted_at"])
