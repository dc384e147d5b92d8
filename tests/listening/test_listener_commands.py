"""`listen`, `train listener` and `evaluate`, on logs written for the tests."""

import json
from pathlib import Path
from string import ascii_lowercase

import pytest
from tokenizers import Tokenizer, models
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from core.errors import CorpusError
from core.listening.weights import load_weights
from core.research.corpus.labelled import FOLDER, written_lines
from core.research.corpus.splits import Split
from tests.support.logs import write_help_channel, write_linked_logs, write_transcript
from tests.support.running import run


def write_teacher(folder):
    """An untrained encoder, with a vocabulary of letters."""
    pieces = [(name, 0.0) for name in ("<s>", "<pad>", "</s>", "<unk>")]
    pieces += [(start + letter, -3.0) for start in ("", "▁") for letter in ascii_lowercase]
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=3))
    marks = {"cls_token": "<s>", "sep_token": "</s>"}
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **marks).save_pretrained(folder)
    sizes = {"hidden_size": 24, "num_hidden_layers": 1, "intermediate_size": 24}
    BertModel(BertConfig(vocab_size=len(pieces), **sizes)).save_pretrained(folder)
    return folder


def write_examples(folder):
    """The start of one shipped file of each kind."""
    for name in ("scenes/work-en.txt", "lines/en.txt", "labels/train.tsv", "labels/dev.tsv"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        rows = (FOLDER / name).read_text(encoding="utf-8").splitlines()[:80]
        (folder / name).write_text("\n".join(rows), encoding="utf-8")
    return folder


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
    assert lines[2].items() > reply.items() and "thanks" in lines[4]["purposes"]
    assert lines[0]["reply_to"] is None
    assert "[3] bo -> Ann Lee (100%, replies to 1" in run("listen", log)


def test_a_listener_is_trained_resumed_and_then_beats_the_simple_rules(tmp_path):
    data = ["--data", write_linked_logs(tmp_path / "linked")]
    train = ["train", "listener", *data, "--data", write_help_channel(tmp_path / "chat")]
    train += ["--teacher", write_teacher(tmp_path / "teacher"), "--pieces", 200]
    train += ["--examples", write_examples(tmp_path / "examples")]
    assert "Paused" in run(*train, "--epochs", 12, "--minutes", 0.01)
    assert "Best dev loss" in run(*train, "--epochs", 12)
    weights = ["--weights", "runs/listener/listener.safetensors"]
    tables = json.loads(run("evaluate", "listener", *data, *weights, "--json"))
    links, addressees = by_system(tables["links"]), by_system(tables["addressees"])
    assert links["Chimein"]["f1"] > 80 > links["previous message"]["f1"]
    assert addressees["Chimein"]["f1"] > addressees["last speaker"]["f1"]

    run(*train, "--keep", weights[1], "--out", "again")
    first, again = (load_weights(Path(p)) for p in (weights[1], "again/listener.safetensors"))
    assert again.graph == first.graph and again.encoder.characters.weights.any()


def test_the_rules_get_the_scores_that_the_logs_construction_implies(tmp_path):
    data = ["--data", write_linked_logs(tmp_path / "linked")]
    turns = by_system(json.loads(run("evaluate", "turns", *data, "--json"))["turns"])
    # Of each conversation's two replies, one answers a mention, and every mention is answered.
    assert (turns["mentions only"]["precision"], turns["mentions only"]["recall"]) == (100, 50)
    assert turns["dice, 50%"]["recall"] > turns["dice, 10%"]["recall"] >= 50
    assert "| mentions only " in run("evaluate", "turns", *data)


def test_the_shipped_examples_are_well_formed_and_the_listener_knows_the_dev_part():
    tables = json.loads(run("evaluate", "purposes", "--split", "dev", "--json"))
    scenes = tables["bot_scenes"][0]
    assert scenes["answered"] > 70 and scenes["wrongly_answered"] < 10
    scores = {row["purpose"]: row["f1"] for row in tables["written_lines"]}
    assert all(
        scores[name] > 65 for name in scores if name.startswith(("asks_", "calls", "thanks"))
    )
    assert len(written_lines(Split.TRAIN, {}.get)) > 30_000


def test_a_malformed_example_is_named(tmp_path):
    (write_examples(tmp_path) / "lines/en.txt").write_text("== en\nxyz what?", encoding="utf-8")
    with pytest.raises(CorpusError, match=r"Line 2 of .*en.txt"):
        written_lines(Split.TRAIN, {}.get, tmp_path)


def test_logs_without_links_are_refused_with_the_cure(tmp_path):
    with pytest.raises(CorpusError, match="reply links"):
        run("train", "listener", "--data", write_help_channel(tmp_path / "chat", days=2))
