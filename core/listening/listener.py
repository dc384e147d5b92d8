"""Reading messages as they arrive. A batch gives what one at a time would."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
from cachetools import Cache, LRUCache

from core.caches import evict_where
from core.conversation.events import Message, Person, Server, Space
from core.listening.encoder import Begun, SentenceEncoder
from core.listening.inference import Part, judge
from core.listening.memory import Memory
from core.listening.names import MaskedText, NameIndex
from core.listening.network import SHIPPED, ListenerNetwork, load_listener
from core.listening.reading import Heard, Reading
from core.listening.tracks import track_of
from core.listening.windows import WINDOW
from core.networks.device import torch_threads
from core.text.language import language_of

_ROWS_AT_ONCE = 128

Meanwhile = Callable[[], AbstractContextManager[object]]
_Encode = Callable[[Sequence[str]], np.ndarray]
Names = Sequence[Person]
"""The bot, once for each of its names."""


class Listener:
    """Threads must take turns with it, but for the time that `hear` spends in `meanwhile`."""

    def __init__(self, network: ListenerNetwork, encoder: SentenceEncoder, spaces: int) -> None:
        self._network = network
        self._encoder = encoder
        self._memories: LRUCache[Space, Memory] = LRUCache(spaces)

    @classmethod
    def load(
        cls,
        weights: Path | None = None,
        encoder: Path | None = None,
        spaces: int = 2000,
    ) -> "Listener":
        """It runs on the CPU: a message at a time is too little work for a GPU to win."""
        language_of("The first call loads its model, which is better done now.")
        return cls(load_listener(weights or SHIPPED), SentenceEncoder(encoder), spaces)

    def afresh(self, *, keep_vectors: bool = False) -> "Listener":
        """A listener with the same weights that has heard nothing."""
        encoder = self._encoder.remembering() if keep_vectors else self._encoder
        return Listener(self._network, encoder, int(self._memories.maxsize))

    def knows(self, space: Space) -> bool:
        return space in self._memories

    def expect(self, message: Message) -> Begun:
        """Start encoding a message that is soon to be heard. It changes no reading.

        Like `knows`, it needs no turn, so long as no thread is reading this space.
        """
        try:  # `Cache`'s own look-up leaves the order of use alone, so other threads are safe.
            names = Cache.__getitem__(self._memories, message.space).names
        except KeyError:
            names = NameIndex(self._encoder.rank)
        return self._encoder.begin(names.wording(message).text)

    def hear(
        self,
        messages: Sequence[Message],
        earlier: Mapping[Space, Sequence[Message]] | None = None,
        me: Names | Mapping[Space, Names] = (),
        meanwhile: Meanwhile = nullcontext,
        begun: Begun | None = None,
    ) -> list[Reading]:
        """Read messages, already addressed, from any mix of spaces.

        `earlier` is what came before them, and is used where the space is not in memory.
        Encoding is done within `meanwhile`, which may let another thread read other spaces.
        `begun` is whatever `expect` gave for these messages.
        """
        memories: dict[Space, Memory] = {}
        backlog: list[Message] = []
        selves: set[Person] = set()
        for space in dict.fromkeys(message.space for message in messages):
            memory = self._memories.get(space)
            if memory is None:
                memory = Memory(self._encoder.rank)
                backlog += [
                    replace(m, space=space) for m in (earlier or {}).get(space, ())[-WINDOW:]
                ]
            memories[space] = memory
            for alias in me[space] if isinstance(me, Mapping) else me:
                memory.names.add(alias)
                selves.add(alias)
        # A failure must not leave a memory that lacks these messages: it is rebuilt next time.
        for space in memories:
            self._memories.pop(space, None)

        def encode(texts: Sequence[str]) -> np.ndarray:
            with meanwhile():
                return self._encoder.encode(texts, begun)

        readings = self._read([*backlog, *messages], memories, selves, encode)
        for space, memory in memories.items():
            self._memories[space] = memory
        return readings[len(backlog) :]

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
            wording = memory.names.wording(message)
            vectors = self._encoder.encode([wording.text])
            memory.track.put(row, track_of([message], [wording], vectors, self._encoder.rank))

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

    def _read(
        self,
        messages: Sequence[Message],
        memories: Mapping[Space, Memory],
        me: Set[Person],
        encode: _Encode,
    ) -> list[Reading]:
        wordings = []
        rows_by_space = defaultdict(list)
        for row, message in enumerate(messages):
            names = memories[message.space].names
            wordings.append(names.wording(message))
            names.add(message.author)
            rows_by_space[message.space].append(row)
        # The bots in the training logs only recite facts on command. This one takes part.
        as_people = [
            replace(m, author=replace(m.author, is_bot=False)) if m.author in me else m
            for m in messages
        ]
        track = track_of(
            as_people, wordings, self._vectors(messages, wordings, encode), self._encoder.rank
        )
        readings: dict[int, Reading] = {}
        for group in _groups(rows_by_space):
            parts = [
                Part(
                    memories[space],
                    [(messages[r], wordings[r]) for r in rows],
                    track.rows(np.array(rows)),
                )
                for space, rows in group.items()
            ]
            with torch_threads(1):
                read = judge(self._network, parts)
            readings.update(zip(chain(*group.values()), read, strict=True))
        return [readings[row] for row in range(len(messages))]

    def _vectors(
        self, messages: Sequence[Message], wordings: Sequence[MaskedText], encode: _Encode
    ) -> np.ndarray:
        """Encode each message, but for a thread's opening one, which its channel has done."""
        known = {}
        for row, message in enumerate(messages):
            if message.id == message.space.thread:
                for memory, held in self._rows_of(message.space.parent, message.id):
                    assert memory.track
                    known[row] = memory.track.vectors[held]
        new = [row for row in range(len(messages)) if row not in known]
        known.update(zip(new, encode([wordings[row].text for row in new]), strict=True))
        return np.array([known[row] for row in range(len(messages))])


def _groups(rows_by_space: Mapping[Space, list[int]]) -> Iterator[dict[Space, list[int]]]:
    """Runs of rows that go through the network together. A space is in each at most once."""
    group: dict[Space, list[int]] = {}
    for space, rows in rows_by_space.items():
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            run = rows[start : start + _ROWS_AT_ONCE]
            if sum(map(len, group.values())) + len(run) > _ROWS_AT_ONCE:
                yield group
                group = {}
            group[space] = run
    if group:
        yield group
