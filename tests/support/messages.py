"""Short ways to write people and messages."""

from datetime import UTC, datetime, timedelta
from itertools import count

from core.conversation.events import Content, Message, Person, Space

START = datetime(2026, 3, 2, 9, 0, tzinfo=UTC)
ROOM = Space("test", "server", "main")
BOT = Person("bot-id", "chime", is_bot=True)
ANN, BO, CY = (Person(f"{name}-id", name) for name in ("ann", "bo", "cy"))
QUESTIONS = [
    "how do I reset my API key?",
    "my build fails with a missing header after the upgrade, any ideas",
    "Does anyone know where the backups are stored?",
]

_ids = count(1)


def at(seconds):
    return START + timedelta(seconds=seconds)


def message(author, text, seconds=0, space=ROOM, id=None, tagged=(), **fields):
    content = Content(text, tagged=tuple(tagged))
    return Message(space, id or f"m{next(_ids)}", at(seconds), author, content, **fields)
