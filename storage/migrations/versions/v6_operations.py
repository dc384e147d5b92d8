"""What recovery, the daily token cap and the limit on logins rest on."""

import sqlalchemy as sa
from alembic import op

revision = "6"
down_revision = "5"

_SERVER = ("platform", "server")


def _server() -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=False) for name in _SERVER]


def upgrade() -> None:
    op.create_table(
        "presence",
        *_server(),
        sa.Column("heard_until", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint(*_SERVER, name="pk_presence"),
    )
    op.create_table(
        "spending",
        *_server(),
        sa.Column("day", sa.Date, nullable=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.PrimaryKeyConstraint(*_SERVER, "day", name="pk_spending"),
    )
    op.create_table(
        "logins",
        sa.Column("account", sa.Text, nullable=False),
        sa.Column("logged_in_at", sa.DateTime(timezone=True), nullable=False),
        sa.PrimaryKeyConstraint("account", "logged_in_at", name="pk_logins"),
    )
