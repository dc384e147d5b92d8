"""`chimein evaluate requests`, on a world that is made up here."""

import json
import re
from collections import Counter
from pathlib import Path

from typer.testing import CliRunner

from bot.cli.research.evaluate import app
from core.research.evaluation import scorecard


def test_the_shipped_worlds_hold_300_requests_of_every_kind_in_two_equal_halves():
    dev, test = (
        Counter(r["kind"] for world in scorecard.worlds_named(half) for r in world.requests)
        for half in ("dev", "test")
    )
    assert dev == test and dev.total() >= 150 and len(dev) == 12


def test_requests_are_played_apart_and_counted_once_they_are_graded(monkeypatch):
    def request(number, channel, says):
        time, common = f"2026-03-03T1{number}:00:00Z", {"language": "en", "expected": "It."}
        place = {"time": time, "channel": channel, "speaker": f"asker{number}", "says": [says]}
        return {"request": f"dev-{number}", "kind": f"kind{number}", **common, **place}

    world = [
        {"world": "dev", "rooms": ["a"], "from": "2026-03-01", "to": "2026-03-09", "manual": None},
        {
            "line": "I'll book the hall",
            "time": "2026-03-02T10:00:00Z",
            "channel": "a",
            "speaker": "bo",
        },
        request(1, "a", "@chime who was going to book the hall?"),
        request(2, "own", "@chime remind me in 2 hours to water the ferns"),
    ]
    Path("dev.jsonl").write_text("\n".join(map(json.dumps, world)))
    real = {
        "id": "0",
        "time": "2026-03-02T09:00:00Z",
        "channel": "a",
        "speaker": "cy",
        "text": "hi",
    }
    Path("a.jsonl").write_text(json.dumps(real))
    monkeypatch.setattr(scorecard, "WORLDS", Path.cwd())
    options = ["requests", "--logs", ".", "--manuals", ".", "--out", "out", "--generator", "none"]

    assert CliRunner().invoke(app, options).exit_code == 0
    pages = Path("out/dev.ungraded.md").read_text()
    assert "I'll book the hall" in pages and "14:00] BOT: Here is your reminder" in pages
    first, second = re.findall(r"^## (\S+)", pages, re.MULTILINE)
    Path("out/grades.tsv").write_text(f"{first}\tgood\n{second}\tfalse_action\twhy\n")
    counted = json.loads(CliRunner().invoke(app, [*options, "--no-play", "--json"]).stdout)
    assert counted["grades"][0] == {
        "kind": "all",
        "requests": 2,
        **{"good": 50, "harmless": 0, "wrong": 50, "false_actions": 1},
    }
