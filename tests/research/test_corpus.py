from pathlib import Path

import pytest

from bot.cli.research.readers.log_folders import find_logs, load_log
from core.conversation.turns import Turn
from core.errors import CorpusError
from core.research.corpus.build import build_corpus
from core.research.corpus.examples import read_examples, write_examples
from core.research.corpus.splits import Split
from tests.support.logs import write_help_channel


def examples(*lines, first_replies=False):
    path = Path("2025-01-01.txt")
    path.write_text("\n".join(f"[10:00] {line}" for line in lines))
    return build_corpus([load_log(path, Split.TRAIN)], first_replies=first_replies)[Split.TRAIN]


def corpus_of(*paths):
    return build_corpus([load_log(*found) for found in find_logs(paths)], first_replies=True)


def test_an_example_has_five_turns_of_twenty_words_and_numbered_people():
    long = " ".join(f"w{n}" for n in range(30))
    lines = ["<cy> old", "<bo> hello", "<cy> two", f"<ann> bo: {long}", "<cy> four", "<cy> five"]
    example = examples(*lines, f"<bo> ann: {long}")[-1]
    twenty = " ".join(long.split()[:20])
    assert [turn.text for turn in example.context] == ["hello", "two", twenty, "four", "five"]
    assert example.context[2] == Turn(example.addressee, (example.speaker,), twenty)
    assert (example.speaker, example.reply, example.cut) == ("0", twenty, True)


def test_a_first_reply_is_kept_only_on_request():
    lines = ["<ann> my disk is full", "<bo> ann: empty the trash"]
    assert examples(*lines) == []
    (example,) = examples(*lines, first_replies=True)
    assert not example.paper_rule


def test_the_message_being_answered_is_put_back_in_the_window():
    chatter = [f"<cy> line {n}" for n in range(8)]
    (example,) = examples("<ann> disk full", *chatter, "<bo> ann: use du", first_replies=True)
    assert [t.text for t in example.context] == ["disk full", *(f"line {n}" for n in range(4, 8))]


@pytest.mark.parametrize(
    "line",
    [
        "<bo> ann: I don't know",
        "<bo> ann: you're welcome!",
        "<bo> ann: ok, thanks :)",
        "<bo> ann: https://example.org",
        "<bo> ann: try sudo rm -rf on it",
        "<ubottu> ann: please see the manual",
        "<bo> empty the trash",
    ],
)
def test_generic_unsafe_canned_and_unaddressed_replies_are_dropped(line):
    assert examples("<bo> hi", "<ubottu> hi", "<ann> my disk is full", line) == []


def test_nicknames_links_and_handles_are_masked_but_a_common_word_is_not():
    chatter = ["<ubuntu> hello", *["<cy> " + "ubuntu " * 20] * 30, "<Quillon_> hi", "<bo> hi"]
    reply = "<bo> ann: ask quillon_ or @absent, ubuntu has it at www.example.org/x"
    (example,) = examples(*chatter, "<ann> who knows?", reply)
    assert example.reply == "ask <name> or <name>, ubuntu has it at <link>"


def test_no_day_is_in_two_splits_and_no_nickname_is_left(tmp_path):
    corpus = corpus_of(write_help_channel(tmp_path / "logs"))
    days = [{example.day for example in part} for part in corpus.values()]
    assert all(days) and sum(map(len, days)) == len(set().union(*days)) == 60
    assert "quillon" not in str(corpus)


def test_a_publishers_split_binds_the_same_day_elsewhere_and_overlap_counts_once(tmp_path):
    talk = "[10:00] <ann> disk full\n[10:00] <bo> ann: use du\n"
    other = talk.replace("use du", "try ncdu")
    for name, text in [("set/dev", talk), ("more", talk), ("more/room", other), ("set/x", other)]:
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "2025-01-01.txt").write_text(text)
    (tmp_path / "set/train").mkdir()
    assert [path.parent.name for path, _ in find_logs([tmp_path / "set"])] == ["dev"]
    corpus = corpus_of(tmp_path / "set", tmp_path / "more")
    assert [example.reply for example in corpus[Split.DEV]] == ["use du", "try ncdu"]
    assert corpus[Split.TRAIN] == []


def test_examples_are_read_back_and_a_damaged_line_is_named(tmp_path):
    written = examples("<ann> disk full", "<bo> ann: use du", first_replies=True)
    write_examples(tmp_path, Split.DEV, written)
    assert read_examples(tmp_path, Split.DEV) == written
    with (tmp_path / "dev.jsonl").open("a") as file:
        file.write("{")
    with pytest.raises(CorpusError, match=r"dev\.jsonl, line 2"):
        read_examples(tmp_path, Split.DEV)
