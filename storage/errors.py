"""Failures of what is kept."""

from core.errors import ChimeinError


class StorageError(ChimeinError):
    """The database cannot be opened or read."""


class EncryptionKeyError(StorageError):
    """The key is malformed, missing, or not the one that the database was written with."""


class UnavailableError(StorageError):
    """The database is locked, full or out of reach. Trying again later may work."""
