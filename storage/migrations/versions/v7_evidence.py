"""What each reply drew on."""

import sqlalchemy as sa
from alembic import op

revision = "7"
down_revision = "6"

_KEY = ("platform", "server", "channel", "message_id")
_SOURCE = ("kind", "source_channel", "source_thread", "source_id", "author_id")


def upgrade() -> None:
    op.create_table(
        "evidence",
        *(sa.Column(name, sa.Text, nullable=False) for name in _KEY),
        sa.Column("place", sa.Integer, nullable=False, autoincrement=False),
        *(sa.Column(name, sa.Text, nullable=False) for name in _SOURCE),
        sa.Column("recorded_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("label", sa.LargeBinary),
        sa.PrimaryKeyConstraint(*_KEY, "place", name="pk_evidence"),
    )
    op.create_index("ix_evidence_source", "evidence", ["platform", "server", "source_id"])
    op.create_index("ix_posts_answered", "posts", ["platform", "server", "answers_id"])
