"""What the listener made of each message, and members' notes and reminders."""

import sqlalchemy as sa
from alembic import op

revision = "8"
down_revision = "7"

_KEY = ("platform", "server", "channel", "message_id")


def upgrade() -> None:
    op.add_column("messages", sa.Column("record", sa.LargeBinary))
    op.create_table(
        "notes",
        *(sa.Column(name, sa.Text, nullable=False) for name in (*_KEY, "thread", "author_id")),
        sa.Column("sent_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("due_at", sa.DateTime(timezone=True)),
        sa.Column("sending_at", sa.DateTime(timezone=True)),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint(*_KEY, name="pk_notes"),
    )
