"""Following a whole log with the listener alone, with no database and in flat memory."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from core.conversation.addressing import address
from core.conversation.events import Edit, Message, MessageEvent, Space
from core.conversation.roster import Roster
from core.listening.listener import Listener
from core.listening.reading import Reading
from core.recent import Recent

_BATCH = 512
_MESSAGES_REMEMBERED = 20_000


def follow(events: Iterable[MessageEvent], listener: Listener) -> Iterator[tuple[Message, Reading]]:
    """Each message with its reading, in the log's order."""
    known: Recent[tuple[Space, str], Message] = Recent(_MESSAGES_REMEMBERED)
    rosters: Recent[Space, Roster] = Recent(10_000)
    batch: list[Message] = []

    def heard() -> Iterator[tuple[Message, Reading]]:
        threads = {m.space for m in batch if m.space.thread}
        roots = {space: known.get((space.parent, space.thread)) for space in threads}
        earlier = {space: [root] for space, root in roots.items() if root and root.space != space}
        yield from zip(batch, listener.hear(batch, earlier) if batch else (), strict=True)
        batch.clear()

    for event in events:
        channel = event.space.parent
        roster = rosters.get(channel) or Roster()
        rosters.put(channel, roster)
        if isinstance(event, Message):
            target = known.get((channel, event.reply_to or ""))
            linked = replace(event, reply_to_author=target.author) if target else event
            message = address(linked, [roster])
            roster.add(message.author)
            if any(waiting.space.thread == message.id for waiting in batch):
                yield from heard()  # Or a thread would be given a root that came after it.
            known.put((channel, message.id), message)
            batch.append(message)
            if len(batch) == _BATCH:
                yield from heard()
        elif before := known.get((channel, event.id)):
            yield from heard()
            if isinstance(event, Edit):
                message = address(replace(before, content=event.content), [roster])
                known.put((channel, message.id), message)
                listener.revise(message)
            else:
                known.drop((channel, event.id))
                listener.forget(before.space, event.id)
    yield from heard()
