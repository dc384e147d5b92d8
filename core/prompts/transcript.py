"""The conversation's other turns, as lines of a prompt."""

from collections.abc import Mapping

from core.prompts.escaping import escaped, labels_for, quoted
from core.prompts.focus import distracting_turns
from core.prompts.pastes import Count, reduced
from core.prompts.request import Request
from core.prompts.selection import relevant_turns

Line = tuple[str, str]
"""A role and its text."""

TURN_TOKENS = 6
"""What a chat template adds to each turn, about."""
_LINE_SHARE, _PARENT_SHARE = 0.3, 0.7
_BYSTANDERS_TOKENS = 200
_MISSES_BEFORE_STOPPING = 10


class Transcript:
    def __init__(
        self, request: Request, budget: int, count: Count, numbers: Mapping[int, int] | None = None
    ) -> None:
        """A large model gets each turn with its time, and with the number that it may cite."""
        self._request, self._budget, self._count, self._numbers = request, budget, count, numbers
        self._labels = labels_for(request.names, request.speaker)
        self._unshown = {request.focus, *(distracting_turns(request) if numbers is None else ())}
        self.ranked = [
            n for n, turn in enumerate(request.context) if turn.text and n not in self._unshown
        ]
        self._cast = {request.context[n].speaker for n in self.ranked} - {request.speaker}
        self.cut: set[int] = set()
        """The members' turns that are shown only in part."""

    def all_within(self, room: int) -> dict[int, Line] | None:
        found = {}
        for index in reversed(self.ranked):
            found[index] = self._line(index, self._request.context[index].text)
            if (room := room - self._cost(found[index], room)) < 0:
                break
        return found if room >= 0 else None

    def best_within(self, room: int) -> dict[int, Line]:
        request, found, misses = self._request, {}, 0
        for index in (n for n in relevant_turns(request) if n not in self._unshown):
            turn = request.context[index]
            # What the question replies to may be the very paste that it is about.
            is_parent = index == request.parents.get(request.focus)
            most = max(int(_LINE_SHARE * self._budget), int(_PARENT_SHARE * room) * is_parent)
            most = min(most, room - 4 * TURN_TOKENS) if is_parent else most
            if not (is_parent or turn.speaker in (request.speaker, request.addressee)):
                most = min(most, _BYSTANDERS_TOKENS)
            text = reduced(turn.text, most, self._count, request.question)
            line = self._line(index, text)
            if text and (cost := self._cost(line, room)) <= room:
                found[index], room = line, room - cost
                self.cut |= (
                    {index} if text != turn.text and turn.speaker != request.speaker else set()
                )
            elif (misses := misses + 1) > _MISSES_BEFORE_STOPPING:
                break
        return found

    def _cost(self, line: Line, room: int) -> int:
        return size_of(line[1], room, self._count) + 2 * TURN_TOKENS * (line[0] == "assistant")

    def _line(self, index: int, text: str) -> Line:
        request, turn = self._request, self._request.context[index]
        me, asker, labels = request.speaker, request.addressee, self._labels
        if self._numbers is not None:  # Indented, so that no member can write a line of it.
            number = f"[{self._numbers[index]}] " if index in self._numbers else ""
            return "user", f"{number}{self.label(index)}: " + escaped(text).replace("\n", "\n    ")
        if turn.speaker == me and asker in turn.addressees:
            return "assistant", escaped(text)
        if turn.speaker == asker:
            # The name of somebody who does not speak in the prompt would only distract.
            named = (p for p in turn.addressees[:3] if p in self._cast and p in labels)
            return "user", "".join(f"@{labels[p]} " for p in named) + escaped(text)
        objects = {**labels, me: "you", asker: "me"}
        whom = " and ".join(objects.get(person, "someone") for person in turn.addressees[:3])
        who = objects.get(turn.speaker, "someone")
        return "user", f"({who}{f' to {whom}' if whom else ''}: {quoted(text)})"

    def label(self, index: int) -> str:
        request, turn = self._request, self._request.context[index]
        names = {**self._labels, request.speaker: "you"}
        whom = " and ".join(names.get(person, "someone") for person in turn.addressees[:3])
        when = ""
        if time := request.time_of(index):
            is_today = not request.setting or time.date() == request.setting.now.date()
            when = f"{time:%H:%M} " if is_today else f"{time:%a %Y-%m-%d %H:%M} "
        return f"{when}{names.get(turn.speaker, 'someone')}{f' to {whom}' if whom else ''}"


def size_of(text: str, room: int, count: Count) -> int:
    """In tokens, with its line break. A text far too long for `room` is not counted to its end."""
    return count(text[: 12 * max(room, 0) + 12]) + 1 if len(text) <= 12 * room + 12 else room + 1
