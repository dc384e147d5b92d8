"""The settings for `ticket_server.py`, and what it has been asked."""

import sys
from pathlib import Path

from tests.support.running import ROOT

COMMAND = [sys.executable, str(ROOT / "tests/support/ticket_server.py")]
SEARCH, CLOSE = ("tickets_search", {"words": "printer"}), ("tickets_close", {"number": 41})


def tools(**changes):
    given = {"command": COMMAND, "env": {"CALLS": str(Path("calls").absolute())}, "servers": ["*"]}
    allowed = {"allow": ["search", "close", "slow"], "read_only": ["search", "slow"]}
    return {"tools": {"tickets": given | allowed | changes}}


def calls():
    return Path("calls").read_text().splitlines() if Path("calls").exists() else []
