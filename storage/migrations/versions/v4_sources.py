"""Sources, and the questions that found none."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"

_KEY = ("platform", "server", "channel", "message_id")


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text, nullable=False) for name in names]


def upgrade() -> None:
    instant = sa.DateTime(timezone=True)
    op.create_table(
        "answers",
        sa.Column("number", sa.Integer, nullable=False),
        *_texts(*_KEY, "thread", "standing", "author_id", "question_id", "asker_id"),
        sa.Column("sent_at", instant, nullable=False),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("number", name="pk_answers"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_answers_message", "answers", list(_KEY))
    op.create_table(
        "open_questions",
        *_texts(*_KEY, "thread"),
        sa.Column("noted_at", instant, nullable=False),
        sa.PrimaryKeyConstraint(*_KEY, name="pk_open_questions"),
    )
    op.create_table(
        "documents",
        *_texts("platform", "server", "fingerprint"),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("platform", "server", "fingerprint", name="pk_documents"),
    )
    op.create_table(
        "folder_vectors",
        *_texts("fingerprint"),
        sa.Column("body", sa.LargeBinary, nullable=False),
        sa.PrimaryKeyConstraint("fingerprint", name="pk_folder_vectors"),
    )
