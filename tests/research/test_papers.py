"""The papers' commands, from logs to tables, with the networks shrunk."""

import json
import runpy
from dataclasses import replace
from pathlib import Path

import pytest

from core.errors import ChimeinError
from core.networks.shapes import Sizes
from core.research.papers import runs
from core.research.papers.nouns import count_nouns
from core.research.papers.rows import gap, verdicts
from core.research.papers.tallies import estimates, tally
from core.research.training import presets
from tests.support.logs import write_help_channel, write_persona_chat, write_transcript
from tests.support.running import ROOT, run


@pytest.fixture(autouse=True)
def shrunk(monkeypatch):
    study = presets._PRESETS[presets.Preset.STUDY]
    tiny = replace(study, shape=Sizes(200, 8, 8, 8, 8), schedule=study.schedule.changed(1, None, 0))
    monkeypatch.setitem(presets._PRESETS, presets.Preset.STUDY, tiny)
    real = presets.three_way_recipe
    monkeypatch.setattr(runs, "three_way_recipe", lambda model: real(model).varied(word_size=8))


def test_the_icred_tables_are_trained_once_and_then_made_from_the_results():
    run("corpus", "build", write_help_channel(Path("logs"), days=110))
    with pytest.raises(ChimeinError, match=r"no result for persona, icred; give --corpus"):
        run("evaluate", "icred-paper", "--table", 4)
    printed = run("evaluate", "icred-paper", "--corpus", "corpus", "--json")
    tables = json.loads(printed)
    assert [len(tables[f"table_{n}"]) for n in (3, 4, 5, 6, 8)] == [7, 8, 4, 5, 6]
    fixed, *_, icred, reseeded = tables["table_3"]
    assert fixed["perplexity"] is None and icred["perplexity"] != reseeded["perplexity"]
    assert icred["perplexity"]["low"] < icred["perplexity"]["value"] < icred["perplexity"]["high"]
    given, predicted, both, speaker, addressee, neither = (r["replies"] for r in tables["table_8"])
    assert given == predicted == speaker + addressee - both + neither
    assert sum(row["replies"] for row in tables["table_4"]) == 2 * given
    assert run("evaluate", "icred-paper", "--json") == printed
    with pytest.raises(ChimeinError, match="made with other data"):
        run("evaluate", "icred-paper", "--corpus", "corpus", "--examples", 5)


def test_the_three_way_table_comes_with_curves_and_replies():
    run("corpus", "persona-chat", write_persona_chat(Path("valid.txt")))
    Path("asked.txt").write_text("Person 1: Hello!\n\nPerson 2: My wifi is broken.\nChatbot A: no")
    options = ("--corpus", "persona-chat", "--epochs", 1, "--curves", "curves.svg", "--json")
    tables = json.loads(run("evaluate", "three-way-paper", *options, "--dialogues", "asked.txt"))
    assert [row["model"] for row in tables["table_1"]] == list("ABCDEFGH")
    assert all(row["dialogue_1"] for row in tables["replies"]) and len(tables["speakers"]) == 1
    assert "G: 1024, 1 layer" in Path("curves.svg").read_text()


@pytest.mark.parametrize("system", ["vhred", "icred --memory all --no-speaker-vector --joint"])
def test_what_one_command_trains_the_bot_can_speak_with(system, monkeypatch):
    run("corpus", "build", write_help_channel(Path("logs")))
    advice = run("train", *system.split(), "--preset", "study")
    monkeypatch.setenv("CHIMEIN_ICRED__WEIGHTS", advice.split('"')[3])
    log = write_transcript(Path("log.jsonl"), (0, "ann", "@chime my wifi is broken"))
    assert json.loads(run("replay", log, "--mode", "mentions", "--json"))["text"]


def scored(matches):
    ones = [1] * len(matches)
    counts = dict.fromkeys(("length", "real_length", "rouge", "nouns"), ones)
    return estimates(tally(counts | {"matches": matches}, ones))


def test_an_interval_is_as_wide_as_the_blocks_differ():
    low, high = scored([0, 1] * 20)["bleu_1"].interval  # The binomial's is 35 to 65.
    assert (low, high) == pytest.approx((35, 65), abs=2.5)
    assert scored([0, 1] * 200)["bleu_1"].interval == (50, 50)


def test_a_verdict_is_paired_and_must_exceed_the_noise_of_a_seed():
    rough = [0.1, 0.9] * 20
    base, better = scored(rough), scored([value + 0.1 for value in rough])

    def verdict(first, second, noise):
        return verdicts(gap(first, second), ["bleu_1"], noise)["bleu_1"].verdict

    assert (verdict(better, base, {}), verdict(base, better, {})) == ("holds", "fails")
    assert verdict(base, scored(rough[::-1]), {}) == "unclear"
    assert verdict(better, base, gap(scored([0.9] * 40), base)) == "unclear"


def test_nouns_are_counted():
    assert count_nouns(["you", "can", "install", "the", "kernel", "from", "a", "disk", "%"]) == 2


def test_the_docs_hold_the_tables_of_the_committed_results():
    script = runpy.run_path(ROOT / "benchmarks/paper_tables.py")
    page = script["PAGE"].read_text(encoding="utf-8")
    assert script["with_tables"](page) == page and page.count("| ICRED") >= 3
