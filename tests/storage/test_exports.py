"""Exports and folders of logs, all written for the tests."""

import csv
import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storage.logs import json_files, sources
from storage.logs.detect import read_log
from storage.logs.errors import LogError, NotALogError
from storage.logs.times import DateOrder, Times
from tests.support.exports import (
    ASKED,
    DISCORD,
    SLACK,
    TABLE,
    THREAD,
    as_csv,
    as_folder,
    as_zip,
    brief,
    read,
)
from tests.support.running import run


@pytest.mark.parametrize(
    "save",
    [
        as_folder,
        as_zip,
        lambda f: as_zip(f, "Acme export/"),
        lambda f: as_folder(f, "utf-16"),
        lambda f: as_folder(f, "cp1252"),
    ],
)
def test_a_slack_export_is_one_stream_in_order_with_its_threads(save):
    asked, built, late, guest, dm = messages = read(save(SLACK))
    assert brief(messages[:3]) == [
        ("help", "Zoë", "@chime café & #help?", "02 09:15:04"),
        ("café", "ci", "ok", "03 01:06:40"),
        ("help", "Bo Li", "late", "04 04:53:20"),
    ]
    assert (asked.space.thread, late.space.thread, built.author.is_bot) == ("", asked.id, True)
    assert (guest.author.name, guest.visibility, dm.visibility) == ("Guest", "private", "private")
    assert read(save(SLACK), "#HELP", "C2") == messages[:3]


def test_a_channel_that_is_not_there_is_answered_with_those_that_are():
    with pytest.raises(LogError, match=r"no channel 'hlep'; choose from 'D1', 'café', 'help'"):
        read(as_zip(SLACK), "hlep")


def test_an_export_is_replayed_from_standard_input_and_its_mentions_reach_the_bot():
    options = ("--generator", "none", "--mode", "mentions", "--json")
    (line,) = run("replay", "-", *options, input=Path(as_zip(SLACK)).read_bytes()).splitlines()
    assert (json.loads(line)["reply_to"], json.loads(line)["addressee"]) == (ASKED["ts"], "Zoë")


def test_discords_json_gives_replies_mentions_and_threads_under_their_channel():
    asked, in_thread, reply = read(as_folder({"a.json": DISCORD, "b.json": THREAD, "x.png": "PNG"}))
    assert brief([asked]) == [("help", "Zoë", "@bo café?", "02 09:15:04")]
    assert ([p.id for p in asked.content.tagged], asked.content.attachments) == (["12"], ("a.png",))
    assert (reply.reply_to, reply.content.tagged, in_thread.reply_to) == ("31", (), None)
    assert (in_thread.space, in_thread.title) == (asked.space.thread_from("31"), "Café")


def with_dates(first, second):
    return [
        TABLE[0],
        *(
            [*row[:2], date, *row[3:]]
            for row, date in zip(TABLE[1::2], (first, second), strict=True)
        ),
    ]


@pytest.mark.parametrize(
    "save",
    [
        lambda: as_csv(TABLE, quoting=csv.QUOTE_ALL),
        lambda: as_csv([*TABLE[:2], [], [""] * 6, *TABLE[2:]], "cp1252", "sep=;", delimiter=";"),
        lambda: as_csv([TABLE[0], *TABLE[:0:-1]], "utf-16", "My export", delimiter="\t"),
        lambda: as_csv(with_dates("02/03/2026 09:15", "14/03/2026 21:16"), "utf-8-sig"),
        lambda: as_csv(with_dates("3/2/26 9:15 AM", "3/14/26 9:16 PM")),
        lambda: as_csv(with_dates("02-Mar-26 09:15 AM", "14.03.2026 21:16")),
    ],
)
def test_discords_csv_reads_the_same_however_it_was_saved(save):
    messages = read(save())
    assert brief(messages) == [
        ("help", "Zoë", 'one; "two",\nthree', "02 09:15:00"),
        ("help", "bo", "see", "14 21:16:00"),
    ]
    assert messages[1].content.attachments == ("a.png",)


def test_dates_that_nothing_settles_need_the_option():
    path = as_csv(with_dates("02/03/2026 09:15", "04/03/2026 21:16"))
    with pytest.raises(LogError, match=r"csv, line 3: 02/03/2026 could be .* --dates"):
        read(path)
    assert [m.time.month for m in read(path, order=DateOrder.MONTH_FIRST)] == [2, 4]


@pytest.mark.parametrize(
    "text",
    ["1772442904", "1772442904000", "02.03.2026 09.15.04",
     "46083.38546296", "2026/03/02 09:15:04", "20260302091504",
     "Mon, 02 Mar 2026 10:15:04 +0100", "Mon Mar 02 2026 11:15:04 GMT+0200 (Eastern Europe)",
     "March 2, 2026 at 9:15:04 AM", "2026-03-02 09:15:04 UTC", "2.3.2026 09:15:04"],
)  # fmt: skip
def test_other_spellings_of_a_time(text):
    assert Times(None, list).read(text, "time").isoformat() == "2026-03-02T09:15:04+00:00"


IRC = {
    "#help.log": """\
--- Log opened Mon Mar 02 23:00:00 2026
23:59 -!- zed [z@h] has joined #help
23:59 <@ann> hi <b>
--- Day changed Tue Mar 03 2026
00:01 -!- ann is now known as anne
00:01  * anne waves""",
    "irc.libera.#help.weechatlog": """\
2026-03-02 23:59:00\t-->\tzed (z@h) has joined #help
2026-03-02 23:59:00\t@ann\thi <b>
2026-03-03 00:01:00\t--\tann is now known as anne
2026-03-03 00:01:00\t *\tanne waves""",
    "#help/2026-03-02.log": """\
[23:59:00] *** Joins: zed (z@h)
[23:59:00] <ann> hi <b>
[00:01:00] *** ann is now known as anne
[00:01:00] * anne waves""",
}


@pytest.mark.parametrize(("name", "text"), IRC.items(), ids=["irssi", "weechat", "znc"])
def test_each_irc_clients_log(name, text):
    messages = read(Path(as_folder({name: text}), name))
    assert brief(messages) == [
        ("#help", "ann", "hi <b>", "02 23:59:00"),
        ("#help", "anne", "waves", "03 00:01:00"),
    ]
    assert messages[0].author == messages[1].author
    assert read(Path(as_folder({name: text.replace("\n", "\n\n")}), name)) == messages


def test_a_folder_of_daily_logs_is_merged_with_ids_kept_apart():
    days = {
        f"#{c}/2026-03-0{d}.log": f"[0{h}:00] <a> x\n[09:00] <a> y"
        for d in (1, 2)
        for c, h in ("p2", "q1")
    }
    messages = read(as_folder(days))
    assert [m.time for m in messages] == sorted(m.time for m in messages)
    assert len({(m.space, m.id) for m in messages}) == 8


@pytest.mark.parametrize(
    ("files", "said"),
    [
        (
            SLACK | {"help/2026-03-02.json": '[\n{"ts": "1772442904"},\n{"ts": '},
            r"help/2026-03-02.json, line 3: the JSON is broken",
        ),
        (SLACK | {"help/2026-03-02.json": '[\n\n{"ts": "soon"}]'}, r'line 3: "ts" is \'soon\''),
        (SLACK | {"users.json": '[{"a":' * 100_000}, "users.json, line 1: .* nested too deeply"),
        (
            {"a.csv": 'Author,Date,Content\nbo,2026-03-02,"open\nand on'},
            "a.csv, line 2: .* quotation marks",
        ),
        ({"a.json": " " * 2**24}, "unpacks to over 300 times"),
        ({"a/" * 30 + "x.log": "[09:00] <a> x"}, "folders over 20 deep"),
        ({"notes.txt": "a shopping list"}, "is not a chat log"),
    ],
    ids=range(7),
)
def test_what_is_broken_or_past_a_limit_is_named(files, said):
    with pytest.raises(LogError, match=f"export.zip.*{said}"):
        read(as_zip(files))


@pytest.mark.parametrize(
    ("module", "limit"),
    [(sources, "MOST_FILES"), (sources, "LARGEST_EXPORT"), (json_files, "LARGEST_JSON")],
)
def test_the_limits_on_size_hold(module, limit, monkeypatch):
    monkeypatch.setattr(module, limit, 5)
    with pytest.raises(LogError, match=r"over .*; export"):
        read(as_zip(SLACK))


def said(number, time, **more):
    return json.dumps({"id": number, "time": time, "speaker": "a", "text": "x"} | more) + "\n"


def test_transcripts_that_each_count_from_one_are_kept_apart_and_strays_left_out():
    files = {
        f"{day}.jsonl": said(1, f"2026-03-0{day}") + said(2, f"2026-03-0{day}", reply_to=1)
        for day in (1, 2)
    }
    messages = read(as_folder(files | {"sticker.json": {"v": "5"}}))
    assert [(m.id, m.reply_to) for m in messages] == [
        ("1", None),
        ("2", "1"),
        ("2/1", None),
        ("2/2", "2/1"),
    ]


def test_replay_sorts_a_transcript_that_is_out_of_order():
    Path("log.jsonl").write_text(
        "".join(said(n, f"2026-03-0{n}", text="@chime hi?") for n in (2, 1))
    )
    printed = run("replay", "log.jsonl", "--generator", "none", "--mode", "mentions", "--json")
    assert [json.loads(line)["reply_to"] for line in printed.splitlines()] == ["1", "2"]


def test_one_channels_folder_still_has_its_names_and_its_privacy():
    assert [m.visibility for m in read(Path(as_folder(SLACK), "staff"))] == ["private"]
    assert read(Path("export", "help"))[0].author.name == "Zoë"


def test_windows_1252_that_partly_passes_for_utf_8_and_text_that_looks_like_a_header():
    texts = ["„Spaß“ und CAFÉ’s", "author, date, content"]
    rows = [TABLE[0], *([*TABLE[1][:3], text] for text in texts)]
    assert [message.text for message in read(as_csv(rows, "cp1252"))] == texts


@pytest.mark.parametrize(
    ("text", "hours"),
    [
        ("09:00 <a> x\n--- Day changed Di Mär 03 2026\n10:00 <a> x", 25),
        ("[14:00] <a> x\n[23:00] *** Joins: b\n[03:00] * Quits: b\n[15:00] <a> x", 25),
        ("[11:00] <a> x\n[08:00] <a> x\n[14:00] < > x", 21),
    ],
)
def test_days_pass_in_an_irc_log_wherever_it_shows_that_they_did(text, hours):
    first, second = read(as_folder({"a.log": text}))
    assert (second.time - first.time).total_seconds() == 3600 * hours


def test_nothing_is_trained_on_an_export():
    for path in (Path(as_folder({"a.json": DISCORD}), "a.json"), Path(as_csv(TABLE))):
        with pytest.raises(NotALogError, match="terms restrict training"):
            list(read_log(path))


JSON = st.recursive(
    st.none() | st.booleans() | st.floats(allow_nan=False) | st.integers() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["id", "name", "text", "fields"]), inner)
    ),
    max_leaves=4,
)
KEYS = [
    "ts",
    "text",
    "user",
    "subtype",
    "files",
    "attachments",
    "blocks",
    "bot_id",
    "user_profile",
    "id",
    "type",
    "author",
    "timestamp",
    "content",
    "mentions",
    "embeds",
    "reference",
]


def is_read_or_refused(path):
    try:
        return all(
            event.time.tzinfo and event.content.full_text.encode() is not None
            for event in read(path)
        )
    except LogError as error:
        return "export" in str(error)


@given(st.dictionaries(st.sampled_from(KEYS), JSON, max_size=2))
def test_any_message_is_read_or_refused_by_name(changes):
    assert is_read_or_refused(as_zip(SLACK | {"help/2026-03-02.json": [ASKED | changes]}))
    assert is_read_or_refused(
        as_zip({"a.json": DISCORD | {"messages": [DISCORD["messages"][2] | changes]}})
    )


@given(st.integers(0, 1500), st.binary(max_size=3), st.booleans())
def test_any_damage_to_a_zip_is_survived_or_refused_by_name(place, damage, is_cut):
    whole = (path := Path(as_zip(SLACK))).read_bytes()
    path.write_bytes(whole[:place] + damage + (b"" if is_cut else whole[place + len(damage) :]))
    assert is_read_or_refused(path)
