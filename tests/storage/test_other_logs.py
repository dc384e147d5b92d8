"""Telegram, slackdump, bridges, overlaps, and what is not read."""

import json
from pathlib import Path

import pytest

from storage.logs.errors import LogError
from storage.logs.history import open_history


def read(files):
    for name, content in files.items():
        (path := Path("in", name)).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content, indent=1))
    with open_history(Path("in") if len(files) > 1 else path) as history:
        return list(history.events())


def slack(ts, text, **more):
    return {"type": "message", "user": "U1", "ts": f"177347970{ts}.000100", "text": text, **more}


def telegram(number, text, **more):
    sent = {"date": "2026-03-02T10:00:00", "date_unixtime": str(1772442000 + number)}
    return {
        "id": number,
        "type": "message",
        **sent,
        "from": "Ann",
        "from_id": "user1",
        "text": text,
        **more,
    }


@pytest.mark.parametrize("is_whole_account", [False, True])
def test_telegram(is_whole_account):
    named = {"type": "mention_name", "text": "Bo", "user_id": 2}
    chat = {
        "name": "Hikers",
        "type": "private_supergroup",
        "id": 7,
        "messages": [
            telegram(1, "", type="service", action="topic_created"),
            telegram(
                2, ["hi ", named, ", try ", {"type": "code", "text": "{x}"}], reply_to_message_id=1
            ),
            telegram(3, "look", reply_to_message_id=2, photo="photos/1.jpg"),
        ],
    }
    one, two = read({"result.json": {"chats": {"list": [chat]}} if is_whole_account else chat})
    assert (one.text, one.content.tagged[0].id, one.reply_to) == (
        "hi @Bo, try `{x}`",
        "user2",
        None,
    )
    assert (two.space.channel, two.space.thread, two.reply_to) == ("Hikers", "1", "2")
    assert f"{one.time:%H:%M:%S}" == "09:00:02" and two.content.attachments == ("photo.jpg",)


def test_slackdump_with_its_threads_and_names():
    root = slack(0, "why?", slackdump_thread_replies=[slack(0, "why?"), slack(1, "because")])
    dump = {"channel_id": "C1", "name": "help", "messages": [root]}
    asked, reply = read({"C1.json": dump, "users.json": [{"id": "U1", "name": "ann"}]})
    assert (asked.author.name, asked.space.channel, reply.space.thread) == ("ann", "help", asked.id)


def test_overlapping_exports_and_logs_give_each_message_once():
    said = [slack(n, f"line {n}") for n in range(3)]
    runs = {
        "1/help/2026-03-14.json": said[:2],
        "2/help/2026-03-14.json": said[1:],
        "1/users.json": [],
    }
    assert [m.text for m in read(runs)] == ["line 0", "line 1", "line 2"]


def test_a_line_said_twice_is_kept_and_one_logged_twice_is_not():
    twice = "[10:00] <ann> hi\n[10:00] <ann> hi\n"
    logs = {"a/#x_20260314.log": twice, "b/#x_20260314.log": f"{twice}[10:01] <bo> yo\n"}
    assert [m.text for m in read(logs)] == ["hi", "hi", "yo"]


@pytest.mark.parametrize(
    "layout", ["{}/2026/2026-03-14", "{}/2026/03/14.txt", "{}/2026-03-14/log.txt"]
)
def test_dated_folders_keep_their_channels_apart(layout):
    found = read({layout.format(name): f"[10:00] <ann> in {name}\n" for name in ("one", "two")})
    assert {(m.space.channel, f"{m.time:%F}") for m in found} == {
        ("one", "2026-03-14"),
        ("two", "2026-03-14"),
    }


def test_people_behind_a_bridge_are_told_apart_but_a_quotation_is_its_quoters():
    lines = [
        "<link> <mi\u200bra#0001> a",
        "<link> <omar> b",
        "<link> <mira#0001> c",
        "<bo> <omar> b",
    ]
    found = read({"a.log": "".join(f"[10:00] {line}\n" for line in lines)})
    assert [(m.author.name, m.text) for m in found] == [
        ("mira", "a"),
        ("omar", "b"),
        ("mira", "c"),
        ("bo", "<omar> b"),
    ]
    assert found[0].author == found[2].author != found[1].author


@pytest.mark.parametrize(
    ("content", "cure"),
    [
        (
            f"{'=' * 62}\nGuild: A\nChannel: b\n{'=' * 62}\n\n[1/2/26 4:21 PM] a\n[10:00] <x> y",
            "again as JSON",
        ),
        ("=== Checking for updates ===\n", "not a chat log"),
        ("[02/03/2026, 10:30:00] Ann: hello\n", "not a chat log"),
        (
            {"participants": [{"name": "a"}], "messages": [{"sender_name": "a", "content": "b"}]},
            "not a chat log",
        ),
        ("id,time,author,text\n1,2026-03-02,ann,hi\n", "no column speaker"),
    ],
)
def test_what_is_not_read_is_refused_with_the_cure(content, cure):
    with pytest.raises(LogError, match=cure):
        read({"a.txt": content})
