"""Readers of chat logs. `read_log` detects the format and streams events."""

from storage.logs.detect import read_log
from storage.logs.lines import LogError, NotALogError

__all__ = ["LogError", "NotALogError", "read_log"]
