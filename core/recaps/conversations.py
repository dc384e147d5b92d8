"""The conversations of a stretch: what was asked or proposed, and how it ended."""

from collections import defaultdict
from collections.abc import Sequence

from core.listening.purposes import LIKELY, Purpose
from core.search.message_records import StoredMessage
from core.search.revisions import revisions_of, terms_held

_STEPS_BACK, _LEAST_TERMS, _LEAST_TERMS_OF_A_QUESTION = 3, 2, 3
_MOST_REVISING = 30


class Conversations:
    """Lines are given by their places."""

    def __init__(self, lines: Sequence[StoredMessage], revising: Sequence[float] = ()) -> None:
        """`revising` is as `revising_scores` gives it."""
        self._lines = lines
        self._revising = {place: score for place, score in enumerate(revising) if score}
        self._wholes: dict[int, list[int]] = {}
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
        if place not in self._wholes:
            opening = self._opening_of(place)
            ending = self._ending_of(place) if opening is None else self._later_fix_of(place)
            solution = self._solution_of(place if opening is None else opening)
            own = [n for n in (opening, place, *(solution or (ending,))) if n is not None]
            self._wholes[place] = list(dict.fromkeys([*own, *self._revisions_of(place)]))
        return self._wholes[place]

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

    def _solution_of(self, place: int) -> list[int]:
        """For a question, the answer that its asker confirmed, and their confirmation."""
        asker = self._lines[place].message.author
        for each in reversed(self._later(place) if asks(self._lines[place]) else []):
            message, record = self._lines[each]
            if message.author == asker and record.chance(Purpose.CONFIRMS) >= LIKELY:
                answers = [
                    n
                    for n in range(max(place + 1, each - _STEPS_BACK), each)
                    if self._lines[n].message.author != asker
                    and self._lines[n].message.author.name.casefold() in message.text.casefold()
                ]
                above = self._parents[each]
                if above and place < above and self._lines[above].message.author != asker:
                    answers.insert(0, above)
                return [*answers[-1:], each]
        return []

    def _revisions_of(self, place: int) -> list[int]:
        later = [n for n in self._revising if n > place][:_MOST_REVISING]
        revising = ((self._lines[n], self._revising[n]) for n in later)
        found = [each.message for each in revisions_of(self._lines[place], revising)]
        return [n for n in later if self._lines[n].message in found] if found else []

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
        line, own = self._lines[place], terms_held(self._lines[place])
        for each in reversed(self._later(place)):
            later = self._lines[each]
            settles = (Purpose.DECIDES, Purpose.DISPUTES, Purpose.WITHDRAWS, Purpose.CONFIRMS)
            is_about_it = (
                self._parents[each] == place
                or (later.message.space.thread and self.key(each) == self.key(place))
                or (
                    later.message.author == line.message.author and len(own & terms_held(later)) > 1
                )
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
