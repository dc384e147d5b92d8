"""Reading messages as they arrive. Those that come together share a pass of the network."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, islice, pairwise
from pathlib import Path

from cachetools import LRUCache

from core.caches import evict_where
from core.conversation.events import Message, Person, Server, Space
from core.listening.decoding import take_in
from core.listening.inference import Network, Run, judge, onnx_network
from core.listening.language import TRUSTED_LANGUAGES
from core.listening.line_encoder import LineEncoder
from core.listening.memory import Memory
from core.listening.names import MaskedText, plain_words
from core.listening.purposes import Purposes
from core.listening.reading import Heard, Reading
from core.listening.tracks import WINDOW, track_of
from core.listening.weights import SHIPPED, load_weights

_AT_ONCE, _FEWEST_AHEAD = 64, 4

Names = Sequence[Person]
"""The bot, once for each of its names."""


class Listener:
    """Threads must take turns with it, but for `purposes`."""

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

    def purposes(self, text: str) -> Purposes:
        """What a text is for, by its own words."""
        return self.encoder.read(MaskedText(plain_words(text))).purposes

    def hear(
        self,
        messages: Sequence[Message],
        earlier: Mapping[Space, Sequence[Message]] | None = None,
        me: Names | Mapping[Space, Names] = (),
        expected: Mapping[Space, Iterable[Message]] | None = None,
    ) -> list[Reading]:
        """Read messages, already addressed, from any mix of spaces.

        `earlier` is what came before them, and is used where the space is not in memory.
        `expected` is what will probably follow. It is read in the same pass, for `as_expected`.
        """
        unheard: dict[Space, list[Message]] = {}
        memories: dict[Space, Memory] = {}
        for message in messages:
            if (space := message.space) not in memories:
                # A failure must not leave a memory that lacks a message: it is rebuilt next time.
                memory, before = self._memories.pop(space, None), (earlier or {}).get(space, ())
                unheard[space] = (
                    [] if memory else [replace(m, space=space) for m in before[-WINDOW:]]
                )
                memories[space] = memory = memory or Memory(self.encoder.rank, self._trusted)
                for alias in me[space] if isinstance(me, Mapping) else me:
                    memory.names.add_self(alias)
                memory.expect_nothing()
            unheard[space].append(message)
        counts = Counter(message.space for message in messages)
        readings = self._read(memories, unheard, expected or {})
        self._memories.update(memories)
        own = {space: iter(readings[space][-count:]) for space, count in counts.items()}
        return [next(own[message.space]) for message in messages]

    def as_expected(self, message: Message) -> Reading | None:
        """If it has been read ahead, and nothing has come in between. It is quick."""
        memory = self._memories.get(message.space)
        if not (memory and memory.expects(message)):
            return None
        memory.as_expected += 1
        return take_in(memory, memory.ahead.popleft())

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
            memory.put(row, self._runs([(memory, [message])])[0].track)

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
        memories: Mapping[Space, Memory],
        unheard: Mapping[Space, Sequence[Message]],
        expected: Mapping[Space, Iterable[Message]],
    ) -> dict[Space, list[Reading]]:
        readings: dict[Space, list[Reading]] = {space: [] for space in unheard}
        left = dict(unheard)
        while left:
            turn, room = dict[Space, Sequence[Message]](), _AT_ONCE
            for space, messages in list(left.items()):
                if room <= 0:
                    break
                some, left[space] = messages[:room], messages[room:]
                if not left[space]:
                    del left[space]
                    # Where the bot often speaks, little is read ahead, as it would be wasted.
                    ahead = min(_FEWEST_AHEAD + 2 * memories[space].as_expected, _AT_ONCE - 1)
                    some = [*some, *islice(expected.get(space, ()), ahead)]
                turn[space], room = some, room - len(some)
            runs = self._runs([(memories[space], some) for space, some in turn.items()])
            for space, judged in zip(turn, judge(self._network, runs), strict=True):
                memory, due = memories[space], len(unheard[space]) - len(readings[space])
                readings[space] += [take_in(memory, each) for each in judged[:due]]
                memory.ahead.extend(judged[due:])
        return readings

    def _runs(self, said: Sequence[tuple[Memory, Sequence[Message]]]) -> list[Run]:
        wordings, every, me = list[MaskedText](), list[Message](), list[Person]()
        for memory, messages in said:
            names = memory.names.copy() if len(messages) > 1 else memory.names
            wordings.append(names.wording(messages[0]))
            for before, message in pairwise(messages):
                names.add(before.author)
                wordings.append(names.wording(message))
            every += messages
            me += (message.author for message in messages if names.is_self(message.author))
        lines = self.encoder.read_all(wordings)
        track = track_of(every, lines, self.encoder.rank, me)
        ends = pairwise(accumulate((len(messages) for _, messages in said), initial=0))
        return [
            Run(memory, messages, lines[start:end], track.rows(slice(start, end)))
            for (memory, messages), (start, end) in zip(said, ends, strict=True)
        ]
