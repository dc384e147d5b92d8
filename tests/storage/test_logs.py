import codecs
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.conversation.events import Deletion, Edit, Space, Visibility
from storage.logs.detect import read_log
from storage.logs.errors import LogError

ROW = {"id": "1", "time": "2026-03-02T09:15:04Z", "speaker": "Zoë", "text": "café?"}


def read(content, name="log.txt"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_log(path))


def jsonl(*rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def times(content, name="2026-03-02.txt"):
    return [f"{message.time:%d %H:%M}" for message in read(content, name)]


def test_a_transcript_has_its_defaults_options_and_events():
    more = {"speaker_id": 7, "server": "s", "channel": "c", "thread": "1", "visibility": "dm"}
    plain, full, edit, deletion = read(
        jsonl(
            ROW,
            ROW | more | {"id": 2, "reply_to": 1, "bot": True, "time": "2026-03-02 11:15+02:00"},
            {"id": "1", "event": "edit", "text": "tea?"},
            {"id": "1", "event": "delete"},
        )
    )
    assert (plain.space.channel, plain.author.id, plain.visibility) == ("main", "Zoë", "public")
    assert (full.space, full.id, full.reply_to) == (Space("log", "s", "c", "1"), "2", "1")
    assert (full.author.id, full.author.is_bot, full.visibility) == ("7", True, Visibility.DM)
    assert full.time.isoformat() == "2026-03-02T09:15:00+00:00"
    assert isinstance(edit, Edit) and (edit.content.text, edit.time) == ("tea?", full.time)
    assert isinstance(deletion, Deletion)


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ("{oops", "not valid JSON"),
        ("[1]", "not a JSON object"),
        ("[" * 100_000, "nested too deeply"),
        (json.dumps(ROW | {"speaker": " "}), '"speaker" is missing'),
        (json.dumps(ROW | {"text": None}), '"text" is missing'),
        (json.dumps(ROW | {"text": ["a"]}), '"text" is not text'),
        (json.dumps(ROW | {"time": "01/02/2026"}), "give --dates day-first"),
        (json.dumps(ROW | {"time": "09:15"}), "write it like 2026-03-02T09:15:04Z"),
        (json.dumps(ROW | {"time": "2 March 2026 9:15 CST"}), "write an offset"),
        (json.dumps(ROW | {"time": "26-03-02 09:15"}), "write years in full"),
        (json.dumps(ROW | {"time": "2026-03-02 1:" + "9" * 40}), "write it like"),
        (json.dumps(ROW | {"id": "1,23457E+18"}), "save that column as text"),
        (json.dumps(ROW | {"event": "pin"}), 'use "edit" or "delete"'),
        (json.dumps(ROW | {"visibility": "secret"}), 'use "public"'),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_named_with_its_cause(row, said):
    with pytest.raises(LogError, match=rf"log\.txt, line 2: .*{said}"):
        read(jsonl(ROW) + row)


@pytest.mark.parametrize("clean", [jsonl(ROW, ROW), "[09:15] <Zoë> café?\n[09:16] <bo> oui\n"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.encode("cp1252"),
        lambda text: (text + "\n  \n").encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(clean, saved):
    expected, found = read(clean), read(saved(clean))
    assert found == expected and found[0].author.name == "Zoë"


def test_an_irc_log_gives_speech_and_actions_numbered_by_line():
    said, acted, renamed, bot = read(
        "=== ann has joined #help\n[09:15] <@ann> \x02hello\x02\n[09:15]  * bo waves\n"
        "=== ann is now known as ann_away\n[09:16] -spam:#help- buy\n[09:16] <ann_away> brb\n"
        "[09:17] <ubottu> a fact\n",
        "2026/03/02/#help.txt",
    )
    assert (said.id, said.space.channel, said.text) == ("1", "#help", "hello")
    assert said.time.isoformat() == "2026-03-02T09:15:00+00:00"
    assert (acted.author.name, acted.text) == ("bo", "waves")
    assert (renamed.author, renamed.author.name) == (said.author, "ann_away")
    assert bot.author.is_bot and not said.author.is_bot


def test_irc_times_pass_midnight_and_noon_on_either_clock():
    assert times("[23:59] <a> x\n[00:01] <a> x") == ["02 23:59", "03 00:01"]
    assert times("[12:59] <a> x\n[01:00] <a> x") == ["02 12:59", "02 13:00"]
    assert times("[10:05] <a> x\n[10:04] <a> x") == ["02 10:05", "02 10:04"]
    assert times("[11:59 PM] <a> x\n[12:01 AM] <a> x") == ["02 23:59", "03 00:01"]
    assert times("[2024-01-07 04:31] <a> x", "merged.txt") == ["07 04:31"]


def test_an_impossible_time_an_unknown_format_and_a_missing_file_are_explained():
    with pytest.raises(LogError, match=r"line 2: \[25:00\] is not a real time"):
        read("[10:00] <a> x\n[25:00] <a> x")
    with pytest.raises(LogError, match="is not a chat log"):
        read("a shopping list")
    with pytest.raises(LogError, match=r"Cannot read nowhere\.txt"):
        list(read_log(Path("nowhere.txt")))


VALUES = st.none() | st.booleans() | st.integers() | st.text() | st.lists(st.integers())


@given(
    st.binary()
    | st.dictionaries(st.sampled_from([*ROW, "bot", "event"]), VALUES).map(lambda d: jsonl(ROW | d))
    | st.text("[]<>*:= 0129a\n").map("[10:00] <a> x\n".__add__)
)
def test_any_file_is_read_or_refused_by_name(content):
    try:
        assert all(event.time.tzinfo for event in read(content))
    except LogError as error:
        assert "log.txt" in str(error)
