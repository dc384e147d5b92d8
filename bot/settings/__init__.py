"""Settings, read once at start-up from TOML and the environment."""

from bot.settings.loading import load_settings
from bot.settings.model import Settings

__all__ = ["Settings", "load_settings"]
