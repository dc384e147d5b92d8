"""A whole log, as the corpus builder and the evaluations read it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import itemgetter
from pathlib import Path

from core.conversation.events import Edit, Message, MessageEvent, Person, Space
from core.conversation.log_addresser import LogAddresser
from core.research.corpus.splits import Split, split_of_room, splits_of_days
from core.text.language import language_of


@dataclass(frozen=True)
class Log:
    path: Path
    messages: Sequence[Message]
    split: Split | None = None
    """Set where the log's publisher fixed it."""
    links: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """What people say each line replies to, latest first. A line that opens talk lists itself."""
    language: str = "en"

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


@dataclass(frozen=True)
class Channel:
    """The logs of one room without links, joined."""

    name: str
    language: str
    messages: Sequence[Message]

    def whole(self) -> Log:
        return Log(Path(self.name), self.messages, language=self.language)

    def part(self, split: Split, most_messages: int | None = None) -> Log:
        """English rooms are many, so whole ones are held out. Of the others, the last days are."""
        if self.language == "en":
            chosen = self.messages if split_of_room(self.name) is split else []
        else:
            days = splits_of_days({message.time.date() for message in self.messages})
            chosen = [message for message in self.messages if days[message.time.date()] is split]
        return Log(Path(self.name), chosen[:most_messages], split, language=self.language)


def channels_of(logs: Iterable[Log]) -> list[Channel]:
    rooms: defaultdict[str, list[Message]] = defaultdict(list)
    for number, log in enumerate(log for log in logs if not log.links):
        for message in log.messages:
            # IRC logs number their lines afresh each day.
            reply_to = message.reply_to and f"{number}/{message.reply_to}"
            renumbered = replace(message, id=f"{number}/{message.id}", reply_to=reply_to)
            rooms[message.space.channel].append(renumbered)
    return [Channel(name, _language(said), said) for name, said in sorted(rooms.items())]


def rooms_of(channels: Iterable[Channel], split: Split, most_messages: int | None) -> list[Log]:
    parts = (channel.part(split, most_messages) for channel in channels)
    return [part for part in parts if part.messages]


def _language(messages: Sequence[Message]) -> str:
    """Short lines pass for English, so another language wins with a third of a sample."""
    sample = messages[:: max(len(messages) // 200, 1)]
    votes = Counter(filter(None, (language_of(message.text) for message in sample)))
    language, count = max(
        ((k, n) for k, n in votes.items() if k != "en"), key=itemgetter(1), default=("en", 0)
    )
    return language if count > votes.total() / 3 else "en"
