"""Telegram Desktop's JSON export: `result.json`, of one chat or of a whole account."""

from collections.abc import Iterable, Iterator

from core.conversation.events import Content, Message, Person, Space, Visibility
from storage.logs.channels import ChannelNames
from storage.logs.errors import BadRowError, at_line
from storage.logs.json_files import JsonFile, Row, part, parts, string, well_formed
from storage.logs.lines import PLATFORM
from storage.logs.sources import Source
from storage.logs.times import Times

_BETWEEN_TWO = ("personal_chat", "bot_chat", "saved_messages")
_FORMS = {"code": "`{text}`", "pre": "```\n{text}\n```", "text_link": "[{text}]({href})"}


def read(source: Source, names: ChannelNames) -> Iterator[Message]:
    file = JsonFile(source)
    own = list(file.items("messages"))
    with at_line(source, 1):
        others = [
            chat
            for key in ("chats", "left_chats")
            for chat in parts(part(file.fields, key), "list")
        ]
        chats = [(chat, [(1, row) for row in parts(chat, "messages")]) for chat in others]
    messages = [
        m for chat, rows in chats or [(file.fields, own)] for m in _chat(source, chat, rows, names)
    ]
    yield from sorted(messages, key=lambda message: message.time)


def _chat(
    source: Source, chat: Row, rows: Iterable[tuple[int, Row]], names: ChannelNames
) -> Iterator[Message]:
    """A group counts as public whoever may join it, since it is the whole community."""
    with at_line(source, 1):
        channel = names.label(string(chat, "name") or "main", string(chat, "id"))
        visibility = (
            Visibility.PRIVATE if string(chat, "type") in _BETWEEN_TWO else Visibility.PUBLIC
        )
    times, threads, topics = Times(None, list), dict[str, str](), set()
    for number, row in rows:
        with at_line(source, number):
            key, parent = string(row, "id"), string(row, "reply_to_message_id")
            if "reply_to_peer_id" in row:  # It answers a message of another chat.
                parent = ""
            if string(row, "action") == "topic_created":
                topics.add(key)
            # In a forum, a message that answers nobody is filed as a reply to its topic.
            threads[key] = parent if parent in topics else threads.get(parent, "")
            if string(row, "type") == "message":
                name = string(row, "from") or "Deleted Account"
                yield Message(
                    space=Space(PLATFORM, "", channel, threads[key]),
                    id=key,
                    time=times.read(string(row, "date_unixtime") or string(row, "date"), "date"),
                    author=Person(string(row, "from_id") or name, name),
                    content=_content(row),
                    visibility=visibility,
                    reply_to=None if parent in topics else parent or None,
                )


def _content(row: Row) -> Content:
    given, texts, tagged = row.get("text") or "", [], []
    for piece in given if isinstance(given, list) else [given]:
        if not isinstance(piece, str | dict):
            raise BadRowError("the text is not as Telegram writes it; export it again")
        entity = piece if isinstance(piece, dict) else {"text": piece}
        text, kind = string(entity, "text"), string(entity, "type")
        if kind == "mention_name":
            tagged.append(Person(f"user{string(entity, 'user_id')}", text))
            text = f"@{text}"
        texts.append(_FORMS.get(kind, "{text}").format(text=text, href=string(entity, "href")))
    text = well_formed("".join(texts)) or string(row, "sticker_emoji")
    file = string(row, "file_name") or ("photo.jpg" if "photo" in row else "file" * ("file" in row))
    if "forwarded_from" in row:
        return Content("", (), (text,) * bool(text), (file,) * bool(file))
    return Content(text, tuple(tagged), (), (file,) * bool(file))
