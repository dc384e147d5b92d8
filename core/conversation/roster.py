"""The names that people in a room go by."""

from collections.abc import Iterable

from cachetools import LRUCache

from core.conversation.events import Person

LONGEST_NAME = 80


def name_key(name: str) -> str:
    return name.casefold()


class Roster:
    """Maps names to people, forgetting first those longest silent and unnamed.

    A former name keeps pointing at its owner until somebody else speaks under it.
    """

    def __init__(self, people: Iterable[Person] = (), limit: int = 1000) -> None:
        self._by_name: LRUCache[str, Person] = LRUCache(limit)
        for person in people:
            self.add(person)

    def add(self, person: Person) -> None:
        self._by_name[name_key(person.name)] = person

    def find(self, name: str) -> Person | None:
        return self._by_name.get(name_key(name))
