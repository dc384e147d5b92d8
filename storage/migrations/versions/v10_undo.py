"""Several notes for one message, and each note's last change, so that it can be undone."""

import sqlalchemy as sa
from alembic import op

revision = "10"
down_revision = "9"

_KEY = ("platform", "server", "channel", "message_id")


def upgrade() -> None:
    with op.batch_alter_table("notes") as notes:
        notes.add_column(sa.Column("number", sa.Integer, nullable=False, server_default="0"))
        for name in ("change", "changed_by"):
            notes.add_column(sa.Column(name, sa.Text, nullable=False, server_default=""))
        for name in ("changed_at", "due_before"):
            notes.add_column(sa.Column(name, sa.DateTime(timezone=True)))
        notes.drop_constraint("pk_notes", type_="primary")
        notes.create_primary_key("pk_notes", [*_KEY, "number"])
