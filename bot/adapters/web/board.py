"""What the room shows: its messages with the bot's view of each, and the browsers that watch."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from cachetools import LRUCache

from bot.adapters.edited_stream import EditedStream
from bot.adapters.local import LocalOutlet
from bot.errors import DeliveryError
from bot.outlet import Reply, Stream
from bot.pages.views import Seen, View, view_of
from core.clock import SystemClock
from core.conversation.events import Message, Person, Space
from core.listening.reading import Reading
from core.policy.decisions import Decision, Reason

_MESSAGES_KEPT = 1000
_FRAMES_BEHIND = 2000


@dataclass(eq=False)
class Visitor:
    """One open page."""

    name: str = ""
    frames: asyncio.Queue[View] = field(default_factory=lambda: asyncio.Queue(_FRAMES_BEHIND))
    fell_behind: asyncio.Event = field(default_factory=asyncio.Event)

    def send(self, kind: str, **fields: object) -> None:
        if self.frames.full():
            self.fell_behind.set()
        else:
            self.frames.put_nowait({"type": kind, **fields})


class Board(LocalOutlet):
    """The room's outlet, and the pipeline's watcher."""

    def __init__(self, me: Person) -> None:
        self.next_id = map(str, count(1)).__next__
        super().__init__(me, SystemClock(), self._on_reply, next_id=self.next_id)
        self.visitors: set[Visitor] = set()
        self.seen: dict[str, Seen] = {}
        self.approvals: dict[tuple[str, str], asyncio.Future[bool]] = {}
        """By the ids of the asker and their message."""
        self.zones: LRUCache[str, str] = LRUCache(1000)
        """That of the browser in which each visitor last spoke."""
        self.changed = asyncio.Event()
        """Set when the bot's plans, or who is here, may have changed."""

    def broadcast(self, kind: str, **fields: object) -> None:
        for visitor in self.visitors:
            visitor.send(kind, **fields)

    def view(self, seen: Seen) -> View:
        is_pinned = any(pin.id == seen.message.id for pin in self.pinned)
        return view_of(seen, self.me) | ({"isPinned": True} if is_pinned else {})

    def show(self, seen: Seen) -> None:
        self.seen[seen.message.id] = seen
        self.broadcast("message", message=self.view(seen))
        if len(self.seen) > _MESSAGES_KEPT:
            self.broadcast("removed", id=self.seen.pop(next(iter(self.seen))).message.id)

    def remove(self, message_id: str) -> None:
        self.seen.pop(message_id, None)
        self.pinned = [pin for pin in self.pinned if pin.id != message_id]
        self.broadcast("removed", id=message_id)

    def erase(self, member: Person, erased: Collection[str]) -> None:
        """Their messages, the bot's that are `erased` with them, and what else may quote them."""
        for key, seen in list(self.seen.items()):
            message, decision = seen.message, seen.decision
            if key in erased or message.author == member or seen.given_for is Reason.DIGEST:
                self.remove(key)
            elif decision and decision.draft:
                self.show(replace(seen, decision=replace(decision, draft=None)))
        self.broadcast("erased")

    def heard(self, message: Message, reading: Reading | None) -> None:
        if seen := self.seen.get(message.id):
            addressed = replace(seen.message, addressees=message.addressees)
            self.show(replace(seen, message=addressed, reading=reading))

    def decided(self, decisions: Sequence[Decision]) -> None:
        for decision in decisions:
            if seen := self.seen.get(decision.message.id):
                self.show(replace(seen, decision=decision))
        self.changed.set()

    async def show_typing(self, space: Space) -> None:
        try:
            while True:
                self.broadcast("typing", name=self.me.name, on=True)
                await asyncio.sleep(2)
        finally:
            self.broadcast("typing", name=self.me.name, on=False)

    def stream(self, reply: Reply) -> Stream | None:
        async def send(index: int, text: str) -> Message:
            self._on_reply(
                reply, part := reply.as_message(self.me, self.next_id(), self._clock.now(), text)
            )
            return part

        async def edit(index: int, part: Message) -> None:
            if part.id not in self.seen:
                raise DeliveryError("A visitor has deleted the reply.")
            self.show(replace(self.seen[part.id], message=part))

        return EditedStream(split=lambda text: [text], send=send, edit=edit, seconds_between=0.15)

    async def ask_approval(self, asked: Message, text: str) -> bool:
        key = (asked.author.id, asked.id)
        self.approvals[key] = asyncio.get_running_loop().create_future()
        self.broadcast("approval", id=asked.id, text=f"{asked.author.name}: {text}")
        try:
            return await self.approvals[key]
        finally:
            del self.approvals[key]
            self.broadcast("approval", id=asked.id)

    def has_buttons(self) -> bool:
        return True

    def shows_local_times(self) -> bool:
        return True

    async def time_zone_of(self, person: Person) -> str | None:
        return self.zones.get(person.id)

    async def announce(self, space: Space, text: str) -> str | None:
        self.broadcast("notice", text=text)
        return None

    async def retract(self, space: Space, message_id: str) -> None:
        self.remove(message_id)

    def _on_reply(self, reply: Reply, message: Message) -> None:
        self.show(Seen(message, given_for=reply.reason, buttons=reply.buttons))
