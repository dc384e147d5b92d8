"""The time zone that a member has given, and whether they take reminders from others."""

import sqlalchemy as sa
from alembic import op

revision = "11"
down_revision = "10"


def upgrade() -> None:
    op.add_column("members", sa.Column("time_zone", sa.Text, nullable=False, server_default=""))
    refuses = sa.Column("refuses_reminders", sa.Boolean, nullable=False, server_default=sa.false())
    op.add_column("members", refuses)
