"""Small exports of each kind, and ways to save them."""

import csv
import io
import json
import zipfile
from pathlib import Path

from storage.logs.history import open_history

ASKED = {
    "type": "message",
    "user": "U1",
    "text": "<@U3> café &amp; <#C1|help>?",
    "ts": "1772442904.000100",
}
SLACK = {
    "users.json": [
        {"id": "U1", "name": "zoe", "profile": {"display_name": "Zoë"}},
        {"id": "U2", "name": "bo", "profile": {"display_name": "", "real_name": "Bo Li"}},
        {"id": "U3", "name": "chime", "is_bot": True, "profile": {}},
    ],
    "channels.json": [{"id": "C1", "name": "help"}, {"id": "C2", "name": "café"}],
    "groups.json": [{"id": "G1", "name": "staff"}],
    "dms.json": [{"id": "D1"}],
    "help/2026-03-02.json": [
        {"type": "message", "subtype": "channel_join", "user": "U2", "ts": "1772442900.000100"},
        ASKED | {"thread_ts": ASKED["ts"]},
        {
            "type": "message",
            "user": "U2",
            "text": "late",
            "ts": "1772600000.000100",
            "thread_ts": ASKED["ts"],
        },
    ],
    "café/2026-03-03.json": [
        {"subtype": "bot_message", "username": "ci", "text": "ok", "ts": 1772500000.5}
    ],
    "staff/2026-03-05.json": [
        {
            "user": "U9",
            "user_profile": {"real_name": "Guest"},
            "text": "",
            "ts": "1772700000.000100",
        }
    ],
    "D1/2026-03-05.json": [{"user": "U1", "text": "psst", "ts": "1772700001.000100"}],
}
ZOE, BO = {"id": "11", "name": "zoe", "nickname": "Zoë"}, {"id": 12, "name": "bo", "isBot": False}
DISCORD = {
    "guild": {"id": "1", "name": "Makers"},
    "channel": {"id": "20", "type": "GuildTextChat", "category": "Text", "name": "help"},
    "messages": [
        {
            "id": "30",
            "type": "GuildMemberJoin",
            "timestamp": "2026-03-02T09:00:00+00:00",
            "author": BO,
        },
        {
            "id": "31",
            "type": "Default",
            "timestamp": "2026-03-02T10:15:04.1234567+01:00",
            "author": ZOE,
            "content": "<@12> café?",
            "mentions": [BO],
            "attachments": [{"fileName": "a.png"}],
        },
        {
            "id": "32",
            "type": "Reply",
            "timestamp": "2026-03-02T09:16:00+00:00",
            "author": BO,
            "content": "yes",
            "mentions": [ZOE],
            "reference": {"messageId": "31"},
        },
    ],
}
THREAD = DISCORD | {
    "channel": {
        "id": "31",
        "type": "GuildPublicThread",
        "categoryId": "20",
        "category": "help",
        "name": "Café",
    },
    "messages": [
        DISCORD["messages"][2]
        | {"id": "33", "type": "Default", "timestamp": "2026-03-02T09:15:30Z"}
    ],
}
TABLE = [
    ["AuthorID", "Author", "Date", "Content", "Attachments", "Reactions"],
    ["11", "Zoë#1234", "2026-03-02T09:15:00.0000000+00:00", 'one; "two",\nthree', "", "x (1)"],
    ["12", "bo", "2026-03-02T09:15:00.0000000+00:00", "Pinned a message.", "", ""],
    [
        "12",
        "bo",
        "2026-03-14T21:16:00.0000000+00:00",
        "see",
        "https://cdn.example/1/a.png?ex=1",
        "",
    ],
]


def read(path, *channels, order=None):
    with open_history(Path(path), channels, order) as history:
        events = list(history.events())
    assert history.count == len(events)
    return events


def brief(messages):
    return [(m.space.channel, m.author.name, m.text, f"{m.time:%d %H:%M:%S}") for m in messages]


def as_folder(files, encoding="utf-8"):
    for name, content in files.items():
        (path := Path("export", name)).parent.mkdir(parents=True, exist_ok=True)
        text = (
            content
            if isinstance(content, str)
            else json.dumps(content, indent=1, ensure_ascii=False)
        )
        path.write_text(text, encoding, newline="\r\n")
    return "export"


def as_zip(files, enclosing=""):
    with zipfile.ZipFile("export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("__MACOSX/help/._2026-03-02.json", b"\0\5")
        for name, content in files.items():
            archive.writestr(
                enclosing + name, content if isinstance(content, str) else json.dumps(content)
            )
    return "export.zip"


def as_csv(rows, encoding="utf-8", above="", **dialect):
    print(above, file=(text := io.StringIO(newline="")))
    csv.writer(text, **dialect).writerows(rows)
    Path("Makers - Text - help [20].csv").write_bytes(text.getvalue().encode(encoding))
    return "Makers - Text - help [20].csv"
