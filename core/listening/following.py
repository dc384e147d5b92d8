"""Following a whole log with the listener alone, with no database and in flat memory."""

from collections.abc import Iterable, Iterator

from core.conversation.events import Message, MessageEvent
from core.conversation.log_addresser import LogAddresser
from core.listening.listener import Listener
from core.listening.reading import Reading

_BATCH = 512


def follow(events: Iterable[MessageEvent], listener: Listener) -> Iterator[tuple[Message, Reading]]:
    """Each message with its reading, in the log's order."""
    log = LogAddresser()
    batch: list[Message] = []

    def heard() -> Iterator[tuple[Message, Reading]]:
        roots = {m.space: log.find(m.space, m.space.thread) for m in batch if m.space.thread}
        earlier = {space: [root] for space, root in roots.items() if root and root.space != space}
        yield from zip(batch, listener.hear(batch, earlier) if batch else (), strict=True)
        batch.clear()

    for event in events:
        if isinstance(event, Message):
            # The second test keeps a thread from being given a root that came after it.
            if len(batch) == _BATCH or any(waiting.space.thread == event.id for waiting in batch):
                yield from heard()
            batch.append(log.take(event) or event)
        elif before := log.find(event.space, event.id):
            yield from heard()
            if revised := log.take(event):
                listener.revise(revised)
            else:
                listener.forget(before.space, event.id)
    yield from heard()
