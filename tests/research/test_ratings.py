"""Rating sheets. The marks here are made up by the tests."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from bot.cli.research.readers.rating_sheets import write_sheet
from core.conversation.turns import Turn
from core.errors import ChimeinError
from core.networks.responder_files import SHIPPED
from core.research.corpus.examples import Example
from core.research.papers.ratings import cohens_kappa, sign_test
from core.research.papers.sheets import Kind, make_sheet
from tests.support.logs import write_help_channel
from tests.support.running import run

CASES = [Example("", (Turn("0", (), f"=1+{n}"),), "1", "0", "", False, True) for n in range(10)]
REPLIES = {"ours": ["=good()"] * 10, "theirs": ["-1/2"] * 10}


def filled(name, kind, mark, encoding="utf-8", above="", **dialect):
    rows, key = make_sheet(kind, CASES, REPLIES, 0)
    if not Path("sheet.csv").exists():
        write_sheet(Path("sheet.csv"), rows, key)
    with Path(name).open("w", encoding=encoding, newline="") as file:
        file.write(above)
        marked = ([cell or mark(row) for cell in row] for row in rows)
        csv.writer(file, **dialect).writerows(marked)
    return name


def prefers_good(row):
    return "A" if "good" in row[2] else " b"


def test_a_sheet_is_blind_shuffled_and_holds_only_text():
    rows, key = make_sheet(Kind.PAIRS, CASES, REPLIES, 0)
    assert not any(name in str(rows) for name in REPLIES)
    assert all(cell[0].isalpha() or cell[0] == "“" for row in rows for cell in row if cell)
    assert {row[2] for row in rows[1:]} == {"“=good()”", "“-1/2”"}
    assert [row[1] for row in rows[1:]] != sorted(row[1] for row in rows[1:])
    assert all(REPLIES[key.items[row[0]][0]][0] in row[2] for row in rows[1:])


def test_pairs_give_wins_a_sign_test_and_kappa_however_the_sheets_were_saved():
    one = filled("one.csv", Kind.PAIRS, prefers_good)
    two = filled("two.csv", Kind.PAIRS, prefers_good, "utf-16", "My marks\n\n", delimiter="\t")
    three = filled("three.csv", Kind.PAIRS, lambda row: "Tie", "cp1252", "sep=;\n", delimiter=";")
    tables = json.loads(run("evaluate", "ratings", one, two, three, "--json"))
    assert {(r["wins"], r["losses"], r["percent_won"], r["p"]) for r in tables["wins"]} == {
        (10, 0, 100, 0.002)
    }
    assert [row["kappa"] for row in tables["agreement"]] == [0.333] * 3


def test_scales_give_means():
    one = filled("one.csv", Kind.SCALES, lambda row: "5" if "good" in row[2] else "1,0")
    two = filled("two.csv", Kind.SCALES, lambda row: "4" if "good" in row[2] else "")
    means = json.loads(run("evaluate", "ratings", one, two, "--json"))["means"]
    assert [(row["system"], row["creativity"]) for row in means] == [("ours", 4.5), ("theirs", 1)]


def test_a_wrong_mark_an_empty_sheet_and_another_key_are_refused():
    with pytest.raises(ChimeinError, match=r"one.csv, line 2: engagingness is '6'; write a whole"):
        run("evaluate", "ratings", filled("one.csv", Kind.SCALES, lambda row: "6"))
    with pytest.raises(ChimeinError, match="holds no ratings"):
        run("evaluate", "ratings", "sheet.csv")
    write_sheet(Path("other.csv"), *make_sheet(Kind.SCALES, CASES, REPLIES, 1))
    with pytest.raises(ChimeinError, match="is not in the key"):
        run("evaluate", "ratings", "one.csv", "--key", "other.key.json")


def test_the_statistics_match_worked_examples():
    assert sign_test(8, 2) == pytest.approx(112 / 1024) and sign_test(3, 3) == sign_test(0, 0) == 1
    pairs = [(1, 1)] * 20 + [(1, 0)] * 5 + [(0, 1)] * 10 + [(0, 0)] * 15
    assert cohens_kappa(pairs) == pytest.approx(0.4) and cohens_kappa([(1, 1)]) is None


def test_a_sheet_is_written_from_trained_networks_and_never_over_another():
    run("corpus", "build", write_help_channel(Path("logs")))
    command = ("evaluate", "sheet", SHIPPED, shutil.copy(SHIPPED, "twin"), "--examples", 3)
    assert "Wrote 3 items" in run(*command)
    with Path("sheet.csv").open(encoding="utf-8-sig") as file:
        assert all(len(row["reply A"]) > 5 for row in csv.DictReader(file))
    with pytest.raises(ChimeinError, match="choose another --out"):
        run(*command)
