"""The messages that a log is about to bring, so that they can be read and stored many at a time."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence

from core.conversation.addressing import address
from core.conversation.context import Context
from core.conversation.events import Message, Person, Space
from core.conversation.roster import Roster


class Upcoming:
    """It only guesses. A guess is used if the very same message then comes, and else is dropped."""

    def __init__(self) -> None:
        self._by_space: dict[Space, deque[Message]] = {}

    def __bool__(self) -> bool:
        return bool(self._by_space)

    def expect(self, messages: Iterable[Message]) -> None:
        self._by_space = by_space = defaultdict[Space, deque[Message]](deque)
        for message in messages:
            by_space[message.space].append(message)

    def after(self, message: Message, context: Context, me: Sequence[Person]) -> Iterator[Message]:
        """Addressed, and up to the first that the bot will answer. `context` holds the message."""
        waiting = self._by_space.get(message.space) or deque()
        if any(each.id == message.id for each in waiting):
            while waiting.popleft().id != message.id:
                pass
            return _addressed(list(waiting), context.messages, context.roster.copy(), me)
        return iter(())


def _addressed(
    waiting: Sequence[Message], earlier: Sequence[Message], roster: Roster, me: Sequence[Person]
) -> Iterator[Message]:
    said, rosters = {each.id: each for each in earlier}, [Roster(me), roster]
    for each in waiting:
        target = None if each.reply_to_author else said.get(each.reply_to or "")
        yield (addressed := address(each, rosters, target))
        if me and me[0] in addressed.addressees:
            return
        said[each.id] = each
        roster.add(each.author)
