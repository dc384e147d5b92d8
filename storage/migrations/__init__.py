"""Alembic migrations. `storage.database` applies them on opening."""
