"""The conversations of a stretch: what was asked or proposed, and how it ended."""

from collections import defaultdict
from collections.abc import Sequence

from core.listening.purposes import LIKELY, Purpose
from core.recaps.scoring import terms_of
from core.search.message_records import StoredMessage

_STEPS_BACK, _LEAST_TERMS, _LEAST_TERMS_OF_A_QUESTION = 3, 2, 3


class Conversations:
    """Lines are given by their places."""

    def __init__(self, lines: Sequence[StoredMessage]) -> None:
        self._lines = lines
        places = {(m.space.channel, m.id): place for place, (m, _) in enumerate(lines)}
        self._parents = [
            places.get((m.space.channel, record.parent))
            if record.parent
            else places.get((m.space.channel, m.space.thread))
            for m, record in lines
        ]
        self._threads = {line.message.space.thread for line in lines}
        self._members: defaultdict[object, list[int]] = defaultdict(list)
        for place in range(len(lines)):
            self._members[self.key(place)].append(place)

    def key(self, place: int) -> tuple[str, str]:
        """A thread is one conversation with the message that opens it."""
        message, record = self._lines[place]
        opens = message.id in self._threads
        return message.space.channel, message.id if opens else record.conversation

    def whole(self, place: int) -> list[int]:
        """The line, with what it cannot be understood without, and with how it ended."""
        opening = self._opening_of(place)
        ending = self._ending_of(place) if opening is None else self._later_fix_of(place)
        return [each for each in (opening, place, ending) if each is not None]

    def is_adrift(self, place: int) -> bool:
        message = self._lines[place].message
        return bool(message.addressees or message.reply_to) and self._opening_of(place) is None

    def grouped(self, chosen: Sequence[int]) -> list[list[int]]:
        """The listener's conversations drift from subject to subject, so only close links join."""
        groups: list[list[int]] = []
        for place in chosen:
            own = (g for g in groups if any(self._belong(each, place) for each in g))
            if group := next(own, None):
                group.append(place)
            else:
                groups.append([place])
        return groups

    def people(self, group: Sequence[int]) -> list[str]:
        """The names of its authors, and of those who replied to it or joined its thread."""
        joined = (
            self._lines[each].message.author
            for each in self._members[self.key(group[0])]
            if each in group
            or self._parents[each] in group
            or self._lines[each].message.space.thread
        )
        return [person.name for person in dict.fromkeys(joined)]

    def _belong(self, earlier: int, later: int) -> bool:
        is_in_a_thread = bool(self._lines[later].message.space.thread)
        return (
            (is_in_a_thread and self.key(earlier) == self.key(later))
            or self._parents[later] == earlier
            or earlier in self.whole(later)
            or later in self.whole(earlier)
        )

    def _opening_of(self, place: int) -> int | None:
        """Somebody else's question that it answers, or the message whose thread it is in."""
        message, above = self._lines[place].message, self._parents[place]
        for _ in range(_STEPS_BACK):
            if above is None or above >= place:
                break
            line = self._lines[above]
            is_answered = asks(line) or line.message.author in message.addressees
            is_put = is_answered and _size(line) >= _LEAST_TERMS_OF_A_QUESTION
            if line.message.id == message.space.thread:
                return above
            if line.message.author != message.author:
                return above if is_put else None
            above = self._parents[above]
        return None

    def _ending_of(self, place: int) -> int | None:
        """A later decision or fix. For a question or a thread, else its most telling reply."""
        line = self._lines[place]
        replies = [
            each
            for each in self._later(place)
            if self._lines[each].message.author != line.message.author
            and not asks(self._lines[each])
            and (
                self._lines[each].message.space.thread == line.message.id
                or (asks(line) and self._parents[each] == place)
            )
        ]
        best = max(replies, key=lambda each: _size(self._lines[each]), default=None)
        fix = self._later_fix_of(place)
        return fix if fix is not None else best

    def _later_fix_of(self, place: int) -> int | None:
        """The last line that settles, corrects or withdraws it."""
        line, own = self._lines[place], terms_of(self._lines[place])
        for each in reversed(self._later(place)):
            later = self._lines[each]
            settles = (Purpose.DECIDES, Purpose.DISPUTES, Purpose.WITHDRAWS, Purpose.CONFIRMS)
            is_about_it = (
                self._parents[each] == place
                or (later.message.space.thread and self.key(each) == self.key(place))
                or (later.message.author == line.message.author and len(own & terms_of(later)) > 1)
            )
            if is_about_it and max(map(later.record.chance, settles)) >= LIKELY:
                return each
        return None

    def _later(self, place: int) -> list[int]:
        members = self._members[self.key(place)]
        return [n for n in members if n > place and _size(self._lines[n]) >= _LEAST_TERMS]


def asks(line: StoredMessage) -> bool:
    return max(line.record.chance(p) for p in (Purpose.ASKS, Purpose.INVITES)) >= LIKELY


def _size(line: StoredMessage) -> int:
    return len(line.record.terms) // 4
