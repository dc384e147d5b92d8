"""DiscordChatExporter's JSON and CSV. A file holds one channel, or one thread."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from core.conversation.events import Content, Message, Person, Space, Visibility
from core.formats import discord_markup
from core.text.markup import own_words
from storage.logs.channels import ChannelNames
from storage.logs.csv_tables import read_table
from storage.logs.errors import BadRowError, LogError, at_line
from storage.logs.json_files import JsonFile, Row, flag, part, parts, string
from storage.logs.lines import PLATFORM, raw_lines
from storage.logs.sources import Source
from storage.logs.times import DateOrder, Times

COLUMNS = ("author", "date", "content")

_SPEECH = ("", "default", "reply", "chatinputcommand", "contextmenucommand", "0", "19", "20", "23")
_FILE_NAME = re.compile(r"(?:.* - )?(?P<name>.+?) \[(?P<id>\d+)\]")
_DISCRIMINATOR = re.compile(r"#\d{4}$")
_NOTICE = re.compile(
    r"(?:Joined the server|Pinned a message|Started a thread|Changed the channel (?:icon|name))\."
    r"|Changed the channel name: .*|Started a call that lasted .*"
)
"""CSV has no column for a message's type, and these are what the exporter writes for notices."""
_NOWHERE = Space(PLATFORM, "", "")


def read_json(source: Source, order: DateOrder | None, names: ChannelNames) -> Iterator[Message]:
    file, messages = JsonFile(source), []
    times = Times(
        order, lambda: (str(r.get("timestamp")) for _, r in JsonFile(source).items("messages"))
    )
    for number, row in file.items("messages"):
        with at_line(source, number):
            if string(row, "type").lower() in _SPEECH:
                messages.append(_message(row, times))
    with at_line(source, 1):
        channel = part(file.fields, "channel")
        if not (name := string(channel, "name")):
            raise LogError(f'{source} names no "channel"; export it again, as JSON.')
        kind, key = string(channel, "type").lower(), string(channel, "id")
        is_thread = "thread" in kind
        parent = (string(channel, "category"), string(channel, "categoryId"))
        label = names.label(*(parent if is_thread and parent[0] else (name, key)))
        space = Space(PLATFORM, string(part(file.fields, "guild"), "id"), label, key * is_thread)
    # No bot is party to a DM in an export, so it counts as a private channel.
    is_hidden = "private" in kind or "direct" in kind
    for index, message in enumerate(sorted(messages, key=lambda message: message.time)):
        yield replace(
            message,
            space=space,
            visibility=Visibility.PRIVATE if is_hidden else Visibility.PUBLIC,
            title=name if is_thread and index == 0 else "",
            in_private_thread=is_thread and is_hidden,
        )


def read_csv(source: Source, order: DateOrder | None, names: ChannelNames) -> Iterator[Message]:
    """It has no ids, replies or bots. A message's id is its place among the rows, from 1."""

    def rows() -> Iterator[tuple[int, Row]]:
        return read_table(source, raw_lines(source), COLUMNS)

    named = _FILE_NAME.match(source.path.stem)
    space = Space(PLATFORM, "", names.label(named["name"], named["id"]) if named else "main")
    times = Times(order, lambda: (row["date"] for _, row in rows()))

    def messages() -> Iterator[Message]:
        for place, (number, row) in enumerate(rows(), 1):
            if not _NOTICE.fullmatch(row["content"]):
                with at_line(source, number):
                    yield _csv_message(row, space, str(place), times)

    found = messages()
    head = list(islice(found, 100))
    is_newest_first = head and head[0].time > head[-1].time
    yield from reversed([*head, *found]) if is_newest_first else chain(head, found)


def _message(row: Row, times: Times) -> Message:
    if not (key := string(row, "id")):
        raise BadRowError('a message has no "id"; export it again')
    reference = part(row, "reference")
    is_reply = string(row, "type").lower() in ("reply", "19")
    return Message(
        space=_NOWHERE,
        id=key,
        time=times.read(string(row, "timestamp"), "timestamp"),
        author=_person(part(row, "author")),
        content=_content(row),
        reply_to=string(reference, "messageId") or None if is_reply else None,
    )


def _person(row: Row) -> Person:
    if not (name := string(row, "nickname") or string(row, "name")):
        raise BadRowError('a message has no "author" with a "name"; export it again')
    return Person(string(row, "id") or name, name, flag(row, "isBot"))


def _content(row: Row) -> Content:
    """Mentions are `@name` or tokens, as the exporter was set. Its list of them also holds
    whoever a reply pinged, so only those that the text names are taken.
    """
    people = [_person(mention) for mention in parts(row, "mentions")]
    directory = discord_markup.Directory({person.id: person for person in people}, {}, {})
    text = discord_markup.readable(string(row, "content"), directory)
    spoken, forward = own_words(text), part(row, "forwardedMessage")
    embeds = [string(forward, "content"), *map(_embed_text, parts(row, "embeds"))]
    files = [string(file, "fileName") for m in (row, forward) for file in parts(m, "attachments")]
    return Content(
        text=text,
        tagged=tuple(
            dict.fromkeys(
                person
                for person in people
                if re.search(rf"@{re.escape(person.name)}(?!\w)", spoken)
            )
        ),
        embeds=tuple(filter(None, embeds)),
        attachments=(*files, *(string(sticker, "name") for sticker in parts(row, "stickers"))),
    )


def _embed_text(embed: Row) -> str:
    fields = (f"{string(f, 'name')}: {string(f, 'value')}" for f in parts(embed, "fields"))
    return "\n".join(filter(None, (string(embed, "title"), string(embed, "description"), *fields)))


def _csv_message(row: Row, space: Space, key: str, times: Times) -> Message:
    if not (name := _DISCRIMINATOR.sub("", row["author"].strip())):
        raise BadRowError("the Author is empty; export it again")
    # A spreadsheet rounds an id to 15 digits or fewer, so the name is the surer key.
    author = Person(row["author"].strip(), name)
    links = filter(None, row.get("attachments", "").split(","))
    files = tuple(link.partition("?")[0].rpartition("/")[2].strip() for link in links)
    text = discord_markup.readable(row["content"], discord_markup.Directory({}, {}, {}))
    content = Content(text.replace("\r\n", "\n").strip(), attachments=files)
    return Message(space, key, times.read(row["date"], "Date"), author, content)
