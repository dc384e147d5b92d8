"""`listen`, `train listener` and `evaluate`, on logs written for the tests."""

import json
from pathlib import Path

import pytest

from core.errors import CorpusError
from tests.support.logs import write_help_channel, write_linked_logs, write_transcript
from tests.support.running import run


def by_system(rows):
    return {row["system"]: row for row in rows}


def test_listen_prints_the_documented_line_for_each_message_in_the_files_order():
    log = write_transcript(
        Path("log.jsonl"),
        (0, "Ann Lee", "how do I reset my key?"),
        (5, "cy", "anyone there?", {"channel": "other"}),
        (20, "bo", "under settings", {"reply_to": "1"}),
        (21, "bo", "", {"id": "2", "channel": "other", "event": "delete"}),
        (23, "bo", "and then choose Keys", {"reply_to": "3"}),
        (40, "Ann Lee", "@bo thanks"),
    )
    lines = [json.loads(line) for line in run("listen", log, "--json").splitlines()]
    assert [(line["id"], line["addressee"]) for line in lines] == [
        ("1", None),
        ("2", None),
        ("3", "Ann Lee"),
        ("5", "Ann Lee"),
        ("6", "bo"),
    ]
    reply = {"id": "3", "channel": "main", "reply_to": "1", "addressee": "Ann Lee", "confidence": 1}
    assert lines[2] == reply and lines[0]["reply_to"] is None
    assert "[3] bo -> Ann Lee (100%, replies to 1" in run("listen", log)


def test_a_listener_is_trained_resumed_and_then_beats_the_simple_rules(tmp_path):
    data = ["--data", write_linked_logs(tmp_path / "linked")]
    train = ["train", "listener", *data, "--data", write_help_channel(tmp_path / "chat")]
    assert "Paused" in run(*train, "--epochs", 12, "--minutes", 0.01)
    assert "Best dev loss" in run(*train, "--epochs", 12)
    weights = ["--weights", "runs/listener/listener.safetensors"]
    tables = json.loads(run("evaluate", "listener", *data, *weights, "--json"))
    links, addressees = by_system(tables["links"]), by_system(tables["addressees"])
    assert links["Chimein"]["f1"] > 80 > links["previous message"]["f1"]
    assert addressees["Chimein"]["f1"] > addressees["last speaker"]["f1"]


def test_the_rules_get_the_scores_that_the_logs_construction_implies(tmp_path):
    data = ["--data", write_linked_logs(tmp_path / "linked")]
    turns = by_system(json.loads(run("evaluate", "turns", *data, "--json"))["turns"])
    # Of each conversation's two replies, one answers a mention, and every mention is answered.
    assert (turns["mentions only"]["precision"], turns["mentions only"]["recall"]) == (100, 50)
    assert turns["dice, 50%"]["recall"] > turns["dice, 10%"]["recall"] >= 50
    assert "| mentions only " in run("evaluate", "turns", *data)


def test_logs_without_links_are_refused_with_the_cure(tmp_path):
    with pytest.raises(CorpusError, match="reply links"):
        run("train", "listener", "--data", write_help_channel(tmp_path / "chat", days=2))
