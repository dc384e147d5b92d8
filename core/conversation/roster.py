"""The names that people in a room go by."""

from collections.abc import Iterable

from core.conversation.events import Person

LONGEST_NAME = 80


def name_key(name: str) -> str:
    return name.casefold()


class Roster:
    """Maps names to people, forgetting first those longest silent.

    A former name keeps pointing at its owner until somebody else speaks under it.
    """

    def __init__(self, people: Iterable[Person] = (), limit: int = 1000) -> None:
        self._by_name: dict[str, Person] = {}
        self._limit = limit
        for person in people:
            self.add(person)

    def add(self, person: Person) -> None:
        self._by_name.pop(key := name_key(person.name), None)
        self._by_name[key] = person
        if len(self._by_name) > self._limit:
            del self._by_name[next(iter(self._by_name))]

    def find(self, name: str) -> Person | None:
        return self._by_name.get(name_key(name))

    def copy(self) -> "Roster":
        twin = Roster(limit=self._limit)
        twin._by_name = dict(self._by_name)
        return twin
