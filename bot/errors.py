"""Failures of set-up and of the platforms."""

from core.errors import ChimeinError


class SettingsError(ChimeinError):
    """The config file or the environment holds something unusable."""


class PlatformError(ChimeinError):
    """A platform refuses the connection, and trying again will not help."""


class PassingError(PlatformError):
    """A connection failed in a way that trying again may cure."""


class DeliveryError(ChimeinError):
    """A reply could not be posted. The message holds neither its text nor a token."""


class EditError(DeliveryError):
    """One of the bot's messages is still there, and could not be changed."""
