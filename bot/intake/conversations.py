"""What one connection holds of each conversation: the stored messages, the listener's memory,
the index of history, its questions, and what a local model has read ahead.

They must change together, under the channel's lock. Every method here expects it to be held,
unless it says otherwise.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from bot.history.indexes import MessageIndexes
from bot.history.questions import QuestionLedger
from bot.intake.upcoming import Upcoming
from bot.outlet import Outlet
from bot.workers.generator import GeneratorWorker
from bot.workers.listener import ListenerJob, ListenerWorker
from core.conversation.addressing import address
from core.conversation.context import Context
from core.conversation.events import Message, Person, Space
from core.conversation.roster import Roster
from core.evidence import Post
from core.listening.purposes import PurposeReader
from core.listening.reading import Heard, Reading
from storage.store import Store

_MOST_OF_A_THREAD = 1000


class Conversations:
    def __init__(
        self,
        store: Store,
        listener: ListenerWorker,
        history: MessageIndexes,
        questions: QuestionLedger,
        outlet: Outlet,
        own_name: str,
        generators: Mapping[str, GeneratorWorker],
    ) -> None:
        self._generators = generators
        self._contexts, self._messages = store.contexts, store.messages
        self._listener, self._history, self._questions = listener, history, questions
        self._outlet, self._own_name = outlet, own_name
        self._upcoming = Upcoming()

    def aliases(self, space: Space) -> list[Person]:
        """The bot, once for each name that it answers to there. It needs no lock."""
        me = self._outlet.me
        names = (self._own_name, *self._outlet.names_in(space), me.name)
        return [me if name == me.name else replace(me, name=name) for name in dict.fromkeys(names)]

    async def expect(self, messages: Sequence[Message]) -> None:
        """For a log, whose next messages are known. It needs no lock."""
        self._upcoming.expect(messages)
        await self._messages.expect(messages)

    async def context(self, space: Space, prompt_tokens: int = 0) -> Context:
        """With a budget for a prompt, it goes beyond what is held in memory."""
        if not prompt_tokens:
            return await self._contexts.context(space)
        return await self._contexts.at_length(space, min(prompt_tokens // 8, _MOST_OF_A_THREAD))

    async def find(self, space: Space, message_id: str) -> Message | None:
        return await self._contexts.find(space, message_id)

    async def stored(self, channel: Space, message_id: str) -> Message | None:
        """It needs no lock."""
        return await self._messages.get(channel, message_id)

    async def find_all(self, posts: Sequence[Post]) -> dict[Post, Message]:
        """It needs no lock."""
        return await self._messages.get_all(posts)

    async def addressed(self, message: Message) -> Message:
        """The bot's names come first, so that nobody diverts its mentions by taking one."""
        space, target = message.space, None
        context = await self.context(space)
        if message.reply_to and not message.reply_to_author:
            target = context.get(message.reply_to) or await self.find(space, message.reply_to)
        rosters = [Roster(self.aliases(space)), context.roster]
        if space.thread:
            rosters.append((await self.context(space.parent)).roster)
        return address(message, rosters, target)

    async def add(
        self, message: Message, earlier: Sequence[Message], listen: bool
    ) -> tuple[bool, Reading | None]:
        """Whether it is new, and what the listener makes of it."""
        if not await self._contexts.add(message):
            return False, None
        if reading := await self._hear(message, earlier) if listen else None:
            await self._history.note(message, reading)
        return True, reading

    async def _hear(self, message: Message, earlier: Sequence[Message]) -> Reading | None:
        if self._upcoming and (reading := self._listener.as_expected(message)):
            return reading
        me = self.aliases(message.space)
        expected = (
            self._upcoming.after(message, await self.context(message.space), me)
            if self._upcoming
            else ()
        )
        return await self._listener.hear(ListenerJob(message, earlier, me, expected))

    async def add_earlier(self, space: Space, earlier: Sequence[Message]) -> int:
        """Returns how many are new. They are of just that space, oldest first."""
        addressed, roster = [], Roster()
        for message in earlier:
            addressed.append(address(message, [Roster(self.aliases(space)), roster]))
            roster.add(message.author)
        if count := await self._contexts.add_earlier(space, addressed):
            self._history.evict(space)
            self._questions.evict(space)
            await self._listener.forget_space(space)
        return count

    async def links(self, context: Context) -> list[Heard]:
        """Who the listener thinks was replying to whom."""
        space = context.space
        return await self._listener.recall(space, context.messages, self.aliases(space))

    async def purpose_reader(self) -> PurposeReader:
        """It needs no lock."""
        return await self._listener.purpose_reader()

    async def revise(self, message: Message, edited_at: datetime) -> bool:
        """False for an edit that a later one has overtaken."""
        if is_latest := await self._contexts.revise(message, edited_at):
            self._unread(message.space)
            await self._listener.revise(message)
            await self._history.drop(message.space, message.id)
        return is_latest

    async def delete(self, space: Space, message_id: str, now: datetime) -> None:
        await self._contexts.delete(space, message_id, now)
        self._unread(space)
        await self._listener.forget(space, message_id)
        await self._history.drop(space, message_id)
        self._questions.drop(space, message_id)

    async def evict(self, space: Space, message_id: str) -> None:
        """For a message whose row has been erased already."""
        self._contexts.remove(space, message_id)
        self._unread(space)
        await self._listener.forget(space, message_id)
        await self._history.drop(space, message_id)
        self._questions.drop(space, message_id)

    async def purge(self, space: Space, now: datetime) -> None:
        await self._contexts.purge(space, now)
        self._unread(space)
        self._history.evict(space)
        self._questions.evict(space)
        await self._listener.forget_space(space)

    def _unread(self, space: Space) -> None:
        """A local model may have read the old words ahead, in the channel or in a thread."""
        for generator in self._generators.values():
            generator.forget(space.parent.holds)
