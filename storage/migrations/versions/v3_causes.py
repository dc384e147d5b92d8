"""Why a generator failed or was refused, beside the outcome."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("decisions", sa.Column("cause", sa.Text))
