import json
from pathlib import Path

import pytest

from bot.cli.research.readers.persona_chat import read_dialogues
from core.research.corpus.dialogues import dialogue_corpus
from storage.logs.errors import LogError

FIRST, SECOND = ["hi", "hello", "any pets ?", "a newt"], ["i row", "me too", "so", "what"]
PARLAI = """\
1 your persona: i keep newts.
2 partner's persona: i ask things.
3 hi\thello\t\tgo away|hello
4 any pets ?\ta newt
1 __SILENCE__\ti row
2 me too\tso
3 what\t__SILENCE__
"""


def rows(lines):
    return [{"history": lines[:n], "candidates": ["wrong", lines[n]]} for n in (1, 3)]


NESTED = [{"personality": ["i keep newts ."], "utterances": rows(d)} for d in (FIRST, SECOND)]


@pytest.mark.parametrize(
    "text",
    [
        PARLAI,
        json.dumps({"train": NESTED[:1], "valid": NESTED[1:]}, indent=1),
        json.dumps(NESTED),
        "\n".join(map(json.dumps, rows(FIRST) + rows(SECOND))),
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_layout_gives_the_same_dialogues(text, encoding):
    Path("chat").write_text(text, encoding, newline="\r\n")
    assert read_dialogues(Path("chat")) == [FIRST, SECOND]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("1 hi\tthere\nhello", "line 2: it is neither"),
        ('{"history": [], "candidates": ["a"]}\n{"history": []}', "line 2: a row lacks"),
        ('[\n{"history":', "line 2: the JSON is broken"),
        ("PAR1", "is Parquet"),
        ("", "holds no dialogue"),
    ],
)
def test_a_broken_file_is_refused_by_line(text, problem):
    Path("chat").write_text(text)
    with pytest.raises(LogError, match=f"chat.*{problem}"):
        read_dialogues(Path("chat"))


def test_examples_stay_within_a_dialogue_and_a_dialogue_within_a_split():
    dialogues = [[f"{d} {n}" for n in range(8)] for d in range(60)]
    corpus = dialogue_corpus([*dialogues, *(lines[1:] for lines in dialogues)])
    places = {}
    for split, examples in corpus.items():
        for example in examples:
            dialogue, n = map(int, example.reply.split())
            assert [turn.text for turn in example.context] == dialogues[dialogue][n - 2 : n]
            assert places.setdefault(dialogue, split) is split
    assert sum(map(len, corpus.values())) == 60 * 6 and all(corpus.values())
