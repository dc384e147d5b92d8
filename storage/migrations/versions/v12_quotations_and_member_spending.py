"""Which posts quote which messages, and the tokens that each member has used today."""

import sqlalchemy as sa
from alembic import op

revision = "12"
down_revision = "11"

_POST = ("platform", "server", "channel", "message_id")
_SOURCE = ("source_channel", "source_id")


def upgrade() -> None:
    op.create_table(
        "quotations",
        *(sa.Column(name, sa.Text, nullable=False) for name in (*_POST, *_SOURCE)),
        *(sa.Column(name, sa.Text, nullable=False) for name in ("thread", "source_thread")),
        sa.Column("author_id", sa.Text, nullable=False),
        sa.Column("posted_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("is_withdrawn", sa.Boolean, nullable=False),
        sa.PrimaryKeyConstraint(*_POST, *_SOURCE, name="pk_quotations"),
    )
    op.create_index("ix_quotations_source", "quotations", ["platform", "server", "source_id"])
    op.create_index("ix_quotations_withdrawn", "quotations", ["platform", "server", "is_withdrawn"])
    # An earlier post is taken to quote whatever a search found for it.
    op.execute(
        """
        INSERT INTO quotations
        SELECT p.platform, p.server, p.channel, p.message_id, e.source_channel, e.source_id,
            p.thread, MAX(e.source_thread), MAX(e.author_id), p.posted_at, FALSE
        FROM posts p JOIN evidence e ON (e.platform, e.server, e.channel, e.message_id)
            = (p.platform, p.server, p.channel, p.answers_id)
        WHERE e.kind IN ('past', 'source') AND e.source_id != ''
        GROUP BY p.platform, p.server, p.channel, p.message_id, e.source_channel, e.source_id,
            p.thread, p.posted_at
        """
    )
    key = ("platform", "server", "person_id")
    op.create_table(
        "member_spending",
        *(sa.Column(name, sa.Text, nullable=False) for name in key),
        sa.Column("day", sa.Date, nullable=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint(*key, "day", name="pk_member_spending"),
    )
