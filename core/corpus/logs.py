"""A whole log, as the corpus builder and the evaluations read it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from core.conversation.addressing import address
from core.conversation.events import Edit, Message, MessageEvent, Space
from core.conversation.roster import Roster
from core.corpus.splits import Split


@dataclass(frozen=True)
class Log:
    path: Path
    messages: Sequence[Message]
    split: Split | None = None
    """Set where the log's publisher fixed it."""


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

    rosters: defaultdict[Space, Roster] = defaultdict(Roster)
    settled = []
    for (channel, _), message in messages.items():
        target = messages.get((channel, message.reply_to or ""))
        linked = replace(message, reply_to_author=target.author) if target else message
        settled.append(address(linked, [rosters[channel]]))
        rosters[channel].add(message.author)
    return settled
