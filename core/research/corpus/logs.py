"""A whole log, as the corpus builder and the evaluations read it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from core.conversation.events import Edit, Message, MessageEvent, Person, Space
from core.conversation.log_addresser import LogAddresser
from core.research.corpus.splits import Split, split_of_room


@dataclass(frozen=True)
class Log:
    path: Path
    messages: Sequence[Message]
    split: Split | None = None
    """Set where the log's publisher fixed it."""
    links: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """What people say each line replies to, latest first. A line that opens talk lists itself."""

    def linked_addressees(self) -> dict[str, Person | None]:
        """For each linked message, the nearest other speaker up its chain of links, or nobody."""
        authors = {message.id: message.author for message in self.messages}
        found: dict[str, Person | None] = {}
        for message in self.messages:
            if message.id in self.links:
                parents = [p for p in self.links[message.id] if p != message.id and p in authors]
                others = [authors[p] for p in parents if authors[p] != message.author]
                inherited = [person for p in parents if (person := found.get(p))]
                found[message.id] = next(iter(others + inherited), None)
        return found

    def linked_replies(self) -> dict[str, list[Message]]:
        """For each message, the replies to it by other people."""
        authors = {message.id: message.author for message in self.messages}
        replies: dict[str, list[Message]] = {message.id: [] for message in self.messages}
        for message in self.messages:
            for parent in self.links.get(message.id, ()):
                if authors.get(parent, message.author) != message.author:
                    replies[parent].append(message)
        return replies


def settled_messages(events: Iterable[MessageEvent]) -> list[Message]:
    """The messages left after all edits and deletions, each with its addressees."""
    messages: dict[tuple[Space, str], Message] = {}
    for event in events:
        key = (event.space.parent, event.id)
        if isinstance(event, Message):
            messages.setdefault(key, event)
        elif not isinstance(event, Edit):
            messages.pop(key, None)
        elif key in messages:
            messages[key] = replace(messages[key], content=event.content)

    log = LogAddresser(most_messages=len(messages))
    return [log.take(message) or message for message in messages.values()]


def rooms_of(logs: Iterable[Log], split: Split, most_messages: int) -> list[Log]:
    """Logs without links, joined into one for each channel of the split, and cut to length."""
    rooms: defaultdict[str, list[Message]] = defaultdict(list)
    for number, log in enumerate(log for log in logs if not log.links):
        for message in log.messages:
            room = message.space.channel
            if len(rooms[room]) < most_messages and split_of_room(room) is split:
                # IRC logs number their lines afresh each day.
                reply_to = message.reply_to and f"{number}/{message.reply_to}"
                rooms[room].append(replace(message, id=f"{number}/{message.id}", reply_to=reply_to))
    return [
        Log(Path(room), messages, split) for room, messages in sorted(rooms.items()) if messages
    ]
