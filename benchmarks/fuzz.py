"""Coverage-guided fuzzing of the parsers. It needs `pip install atheris`.

python benchmarks/fuzz.py mentions|splitter|logs [-max_total_time=60]
"""

import io
import json
import sys
from contextlib import nullcontext, suppress
from pathlib import PurePath

import atheris

with atheris.instrument_imports(include=["core", "storage"]):
    from core.conversation.addressing import find_mentions, without_address
    from core.conversation.events import Content, Message, Person, Space
    from core.conversation.roster import Roster
    from core.formats import discord_markup, mrkdwn
    from core.text.splitting import SMALLEST_LIMIT, split_message
    from storage.logs.channels import ChannelNames
    from storage.logs.detect import format_of, read_source
    from storage.logs.errors import LogError
    from storage.logs.sources import Source

PEOPLE = (Person("1", "ann"), Person("2", "Bo Li"), Person("3", "c[y]"))
MARKS = [
    *"@:,<>|`*~&#!\n \"'\\",
    "```",
    "ann",
    "Bo Li",
    "<@1>",
    "<@U1>",
    "<t:",
    "&gt;",
    "http://",
    "9" * 10,
]
TIME = "2026-03-02T09:15:04Z"
LOGS = [
    json.dumps({"id": "1", "time": TIME, "speaker": "a", "text": "b"}),
    json.dumps([{"ts": "1772442904.1", "user": "U1", "text": "<@U1>", "files": [{"name": "a"}]}]),
    json.dumps(
        {
            "guild": {},
            "channel": {"name": "c"},
            "messages": [{"id": "1", "timestamp": TIME, "author": {"name": "a"}}],
        }
    ),
    "Author,Date,Content\na,13/02/2026 9:15 PM GMT+1,b\nc,2 March 2026 09:15,d",
    "--- Day changed Tue Mar 03 2026\n09:15 <a> b\n[2026-03-02 09:15:04+01:00] * a b\n09:16\ta\tb",
]


def text_from(data: bytes) -> str:
    """Half of all bytes stand for a mark that the parsers care about."""
    return "".join(MARKS[byte % len(MARKS)] if byte > 127 else chr(byte) for byte in data)


def mentions(data: bytes) -> None:
    text, end = text_from(data), 0
    for mention in find_mentions(Content(text), [Roster(PEOPLE)]):
        assert end <= mention.start < mention.end <= len(text)
        end = mention.end
    assert (
        without_address(
            Message(Space("", "", ""), "", None, PEOPLE[0], Content(text), addressees=PEOPLE)
        )
        in text
    )
    discord_markup.readable(text, discord_markup.Directory({"1": PEOPLE[0]}, {}, {}))
    mrkdwn.to_markdown(text, {"U1": "ann"})
    assert "<@" not in (sent := mrkdwn.to_mrkdwn(text)) and "<!" not in sent


def splitter(data: bytes) -> None:
    text, limit = text_from(data[1:]) * 3, SMALLEST_LIMIT + sum(data[:1])
    parts = split_message(text, limit)
    assert all(part.strip() and len(part) <= limit for part in parts)
    kept = iter("".join(parts))
    assert all(letter in kept for letter in text if letter.isalnum())


def logs(data: bytes) -> None:
    """The first three bytes choose a sample, and the stretch of it that the rest replaces."""
    kind, place, length, *_ = data.ljust(3, b"\0")
    sample = LOGS[kind % len(LOGS)].encode()
    content = sample[:place] + data[3:] + sample[place + length % 12 :]
    source = Source("log", PurePath("log"), len(content), lambda: nullcontext(io.BytesIO(content)))
    with suppress(LogError):
        found = format_of(source)
        for event in read_source(source, found, None, ChannelNames()) if found else ():
            assert event.time.tzinfo and event.time.timestamp() and event.id.encode()


if __name__ == "__main__":
    target = {"mentions": mentions, "splitter": splitter, "logs": logs}[sys.argv.pop(1)]
    atheris.Setup([*sys.argv, "-max_len=200"], target)
    atheris.Fuzz()
