"""What admins and members decide by command, and the record of the bot's own posts."""

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"

_SERVER = ("platform", "server")


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=False) for name in (*_SERVER, *names)]


def upgrade() -> None:
    instant = sa.DateTime(timezone=True)
    op.add_column("decisions", sa.Column("draft", sa.LargeBinary))
    op.create_index("ix_messages_time", "messages", [*_SERVER, "sent_at"])
    op.create_table(
        "overrides",
        *_texts(),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint(*_SERVER, name="pk_overrides"),
    )
    op.create_table(
        "members",
        *_texts("person_id"),
        sa.Column("opted_out", sa.Boolean, nullable=False),
        sa.Column("ignored", sa.Boolean, nullable=False),
        sa.Column("forgotten_at", instant),
        sa.PrimaryKeyConstraint(*_SERVER, "person_id", name="pk_members"),
    )
    op.create_table(
        "posts",
        *_texts("channel", "message_id", "thread", "answers_id", "addressee_id", "quoted_id"),
        sa.Column("posted_at", instant, nullable=False),
        sa.PrimaryKeyConstraint(*_SERVER, "channel", "message_id", name="pk_posts"),
    )
    op.create_table(
        "notices",
        *_texts("channel", "kind"),
        sa.PrimaryKeyConstraint(*_SERVER, "channel", "kind", name="pk_notices"),
    )
    op.create_table(
        "audit",
        sa.Column("number", sa.Integer, nullable=False),
        *_texts("channel", "actor_id"),
        sa.Column("done_at", instant, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("number", name="pk_audit"),
    )
    op.create_index("ix_audit_server", "audit", [*_SERVER, "number"])
