"""Reading messages as they arrive, one at a time."""

from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from cachetools import LRUCache

from core.caches import evict_where
from core.conversation.events import Message, Person, Server, Space
from core.listening.inference import Network, judge, onnx_network
from core.listening.language import TRUSTED_LANGUAGES
from core.listening.line_encoder import LineEncoder
from core.listening.lines import Line
from core.listening.memory import Memory
from core.listening.names import MaskedText, plain_words
from core.listening.purposes import Purposes
from core.listening.reading import Heard, Reading
from core.listening.tracks import WINDOW, Track, track_of
from core.listening.weights import SHIPPED, load_weights

Meanwhile = Callable[[], AbstractContextManager[object]]
Names = Sequence[Person]
"""The bot, once for each of its names."""


class Listener:
    """Threads must take turns with it, but for `purposes` and the time spent in `meanwhile`."""

    def __init__(
        self,
        network: Network,
        encoder: LineEncoder,
        spaces: int,
        trusted: Container[str] = TRUSTED_LANGUAGES,
    ) -> None:
        self._network, self.encoder, self._trusted = network, encoder, trusted
        self._memories: LRUCache[Space, Memory] = LRUCache(spaces)

    @classmethod
    def load(
        cls,
        weights: Path | None = None,
        encoder: Path | None = None,
        spaces: int = 2000,
    ) -> "Listener":
        """It runs on the CPU: a message at a time is too little work for a GPU to win.

        `encoder` is a copy of all-MiniLM-L6-v2, which only the first release's weights need.
        """
        if found := load_weights(weights or SHIPPED):
            return cls(onnx_network(found.graph), LineEncoder(found.encoder), spaces)
        from core.listening.english import EnglishEncoder, english_network

        shipped = load_weights(SHIPPED)
        assert weights and shipped
        return cls(
            english_network(weights), EnglishEncoder(shipped.encoder, encoder), spaces, {"en"}
        )

    def afresh(self, *, keep_vectors: bool = False) -> "Listener":
        """A listener with the same weights that has heard nothing."""
        encoder = self.encoder.remembering() if keep_vectors else self.encoder
        return Listener(self._network, encoder, int(self._memories.maxsize), self._trusted)

    def knows(self, space: Space) -> bool:
        return space in self._memories

    def purposes(self, text: str) -> Purposes:
        """What a text is for, by its own words."""
        return self.encoder.read(MaskedText(plain_words(text))).purposes

    def hear(
        self,
        messages: Sequence[Message],
        earlier: Mapping[Space, Sequence[Message]] | None = None,
        me: Names | Mapping[Space, Names] = (),
        meanwhile: Meanwhile = nullcontext,
    ) -> list[Reading]:
        """Read messages, already addressed, from any mix of spaces.

        `earlier` is what came before them, and is used where the space is not in memory.
        The reading is done within `meanwhile`, which may let another thread read other spaces.
        """
        readings = []
        for message in messages:
            space, unheard = message.space, [message]
            # A failure must not leave a memory that lacks the message: it is rebuilt next time.
            if (memory := self._memories.pop(space, None)) is None:
                memory = Memory(self.encoder.rank, self._trusted)
                unheard[:0] = (
                    replace(m, space=space) for m in (earlier or {}).get(space, ())[-WINDOW:]
                )
            for alias in me[space] if isinstance(me, Mapping) else me:
                memory.names.add_self(alias)
            with meanwhile():
                for each in unheard:
                    reading = judge(self._network, memory, each, *self._row(memory, each))
                    memory.names.add(each.author)
            readings.append(reading)
            self._memories[space] = memory
        return readings

    def recall(
        self, space: Space, messages: Sequence[Message], me: Sequence[Person] = ()
    ) -> list[Heard]:
        """What it makes of a space's latest messages. Those that it has not heard, it reads now."""
        window = [replace(message, space=space) for message in messages[-WINDOW:]]
        memory = self._memories.get(space)
        rows = [memory.row_of(message.id) if memory else None for message in window]
        known = max((index + 1 for index, row in enumerate(rows) if row is not None), default=0)
        if not known:
            self._memories.pop(space, None)
        if window[known:]:
            self.hear(window[known:], me=me)
        memory = self._memories.get(space)
        if not (memory and memory.track):
            return []
        pairs = zip(memory.heard, memory.track.vectors, strict=True)
        return [replace(heard, vector=vector) for heard, vector in pairs if heard]

    def revise(self, message: Message) -> None:
        for memory, row in self._rows_of(message.space, message.id):
            assert memory.track
            memory.track.put(row, self._row(memory, message)[1])

    def forget(self, space: Space, message_id: str) -> None:
        for memory, row in self._rows_of(space, message_id):
            memory.erase(row)

    def forget_space(self, space: Space) -> None:
        evict_where(self._memories, space.holds)

    def forget_server(self, server: Server) -> None:
        evict_where(self._memories, lambda space: space.home == server)

    def _rows_of(self, space: Space, message_id: str) -> list[tuple[Memory, int]]:
        """A message may be in its own space, and in the thread that it opens."""
        memories = map(self._memories.get, {space, space.thread_from(message_id)})
        rows = ((memory, memory.row_of(message_id)) for memory in memories if memory)
        return [(memory, row) for memory, row in rows if row is not None]

    def _row(self, memory: Memory, message: Message) -> tuple[Line, Track]:
        wording, author = memory.names.wording(message), message.author
        line = self.encoder.read(wording)
        me = [author] if memory.names.is_self(author) else []
        return line, track_of([message], [line], self.encoder.rank, me)
