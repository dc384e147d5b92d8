"""The answers that the bot gave from sources, and the verdicts on them."""

import sqlalchemy as sa
from alembic import op

revision = "9"
down_revision = "8"

_KEY = ("platform", "server", "channel", "message_id")


def upgrade() -> None:
    op.create_table(
        "given_answers",
        *(sa.Column(name, sa.Text, nullable=False) for name in (*_KEY, "asker_id", "verdict")),
        sa.Column("given_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint(*_KEY, name="pk_given_answers"),
    )
