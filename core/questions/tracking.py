"""Following a channel's questions, to tell who answered each: a person, the bot, or nobody.

The console, `/chimein report`, catch-ups, digests and the report of a replay all ask this.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from enum import StrEnum
from itertools import takewhile

from core.conversation.events import Message, Person, Space
from core.evidence import Post
from core.listening.purposes import LIKELY, Purpose
from core.policy.phrases import is_command
from core.questions.signals import (
    Member,
    Said,
    answering_signals,
    asking_signals,
    chance_from,
    shipped_weights,
)
from core.search.message_records import StoredMessage
from core.search.results import Signals
from core.text.phrases import Phrase

# These were chosen on the dev rooms.
ASKS, ANSWERS, _MAY_ANSWER, _WORTH_WEIGHING = 0.55, 0.45, 0.08, 0.05
_ASKS_ON_ARRIVAL, _IN_DOUBT = 0.2, 0.15
_ONE_BREATH_SECONDS, _ONE_SITTING_SECONDS, _MOST_PARTS = 180, 1200, 5
_STILL_ABOUT_IT_SECONDS, _WAITS_SECONDS = 3600, 7 * 86_400
_LINES_WEIGHED, _MOST_WAITING, _MOST_MEMBERS = 30, 200, 5000
"""After the first so many lines, only one that is for the asker can answer."""
_ANOTHER_SUBJECT = 0.35
_NO_ANSWERS = (
    Phrase.CLOSEST,
    Phrase.DONT_KNOW,
    Phrase.NOTHING_FOUND,
    Phrase.NO_GOOD_ANSWER,
    Phrase.APOLOGY,
)


class Fate(StrEnum):
    BY_A_PERSON = "people"
    BY_THE_BOT = "bot"
    DROPPED = "dropped"
    """Its asker solved it, or took it back."""
    OPEN = "open"


@dataclass(eq=False, slots=True)
class Question:
    """It holds ids, and no text."""

    post: Post
    parts: list[str]
    """The ids of the asker's lines that make it up, in order."""
    is_for_the_bot: bool = False
    by_a_person: Post | None = None
    by_the_bot: Post | None = None
    is_dropped: bool = False
    may_be_answered: bool = False
    """Somebody said something that might be an answer, though it is not likely."""

    @property
    def answer(self) -> Post | None:
        """The first."""
        person, bot = self.by_a_person, self.by_the_bot
        return bot if bot and not (person and person.time <= bot.time) else person

    @property
    def fate(self) -> Fate:
        if answer := self.answer:
            return Fate.BY_A_PERSON if answer is self.by_a_person else Fate.BY_THE_BOT
        return Fate.DROPPED if self.is_dropped else Fate.OPEN

    @property
    def is_left_by_people(self) -> bool:
        return not (self.by_a_person or self.is_dropped or self.is_for_the_bot)


@dataclass(eq=False, slots=True)
class _Waiting:
    question: Question
    parts: list[Said]
    line_number: int
    question_number: int
    best: Post | None = None
    """The likeliest answer so far, which the asker's thanks would confirm."""
    chance: float = _MAY_ANSWER


Observer = Callable[[Said, Question | None, Signals], None]
"""For training. It is told each line's signals: of asking, or of answering that question."""


@dataclass
class QuestionTracker:
    """Of one channel with its threads. It is given each line in turn."""

    me: Person
    weights: Mapping[str, Signals] = field(default_factory=shipped_weights)
    observer: Observer | None = None
    questions: list[Question] = field(default_factory=list)
    _waiting: deque[_Waiting] = field(default_factory=lambda: deque(maxlen=_MOST_WAITING))
    _members: dict[str, Member] = field(default_factory=dict)
    _latest: deque[Said] = field(default_factory=lambda: deque(maxlen=_MOST_PARTS))
    _lines: int = 0
    _asked: int = 0

    def take(self, stored: StoredMessage) -> None:
        message = stored.message
        if message.author == self.me:
            self._take_own(message)
        if message.author.is_bot or message.author == self.me or is_command(message.text):
            return
        line, self._lines = Said.of(stored), self._lines + 1
        while self._waiting and line.seconds - self._waiting[0].parts[0].seconds > _WAITS_SECONDS:
            self._waiting.popleft()
        if len(self._members) > _MOST_MEMBERS:
            self._members.clear()
        member = self._members.setdefault(line.author, Member())
        own = [each for each in self._waiting if each.parts[0].author == line.author]
        if not self._settles(line, own) and self._asks(line, message, member, own):
            member.asked = line.seconds
        else:
            self._weigh_as_an_answer(line, message)
        member.spoke = line.seconds
        if line.addressee:
            member.spoke_to_somebody = line.seconds
            self._members.setdefault(line.addressee, Member()).was_spoken_to = line.seconds
        self._latest.append(line)

    def forget_before(self, time: datetime) -> None:
        del self.questions[
            : sum(1 for _ in takewhile(lambda q: q.post.time < time, self.questions))
        ]

    def _take_own(self, message: Message) -> None:
        self._latest.clear()
        if any(phrase.opens(message.text) for phrase in _NO_ANSWERS):
            return
        for each in reversed(self._waiting):
            if _is_under(message.reply_to or message.space.thread, each):
                each.question.by_the_bot = each.question.by_the_bot or _post_of(message)
                return

    def _settles(self, line: Said, own: list[_Waiting]) -> bool:
        """The asker's thanks confirm a likely answer, and their "never mind" ends a question."""
        chance = line.chances
        if not own or chance[Purpose.WANTS_REPLY] >= LIKELY:
            return False
        is_glad = max(chance[Purpose.THANKS], chance[Purpose.CONFIRMS]) >= LIKELY
        last, helper = own[-1], own[-1].best
        if is_glad and helper and (not line.named or helper.author.id in line.named):
            if line.seconds - helper.time.timestamp() <= _STILL_ABOUT_IT_SECONDS or line.named:
                self._answer(last, helper)
                return True
        elif chance[Purpose.WITHDRAWS] >= LIKELY:
            on_it = [each for each in own if line.terms & each.parts[0].terms]
            is_soon = line.seconds - last.parts[0].seconds <= _STILL_ABOUT_IT_SECONDS
            for each in (on_it or [last] * is_soon)[-1:]:
                each.question.is_dropped = True
                self._waiting.remove(each)
                return True
        return False

    def _asks(self, line: Said, message: Message, member: Member, own: list[_Waiting]) -> bool:
        """Whether it opens a question, or goes on with one."""
        is_for_the_bot = self.me.id in (line.addressee, *line.named)
        if (line.named and not is_for_the_bot) or line.space.thread not in ("", line.id):
            return False
        lead_in = self._lead_in(line)
        going_on = next((w for w in own[-1:] if lead_in and lead_in[-1] in w.parts), None)
        if is_for_the_bot:
            is_one = line.chances[Purpose.ASKS] >= LIKELY
        elif max(line.chances[Purpose.ASKS], line.chances[Purpose.WANTS_REPLY]) < _WORTH_WEIGHING:
            is_one = False
        else:
            signals = asking_signals(line, member, self._latest[-1] if self._latest else None)
            if self.observer and not going_on:
                self.observer(line, None, signals)
            chance = chance_from(signals, self.weights["asking"])
            # Whoever comes in with a whole question, and names nobody, is asking the room.
            is_one = chance >= (_ASKS_ON_ARRIVAL if signals["is_plain_and_new"] else ASKS)
        if not going_on and is_one and not is_for_the_bot:
            going_on = next((each for each in own[-1:] if _asks_again(line, each)), None)
        if going_on and not _opens_another_subject(line, going_on):
            if len(going_on.parts) < _MOST_PARTS:
                going_on.parts.append(line)
                going_on.question.parts.append(line.id)
            return True
        if is_one or going_on:
            lead_in = [] if going_on else lead_in
            question = Question(_post_of(message), [e.id for e in (*lead_in, line)], is_for_the_bot)
            self.questions.append(question)
            self._asked += 1
            self._waiting.append(_Waiting(question, [line, *lead_in], self._lines, self._asked))
        return bool(is_one or going_on)

    def _lead_in(self, line: Said) -> list[Said]:
        """What its author had just been saying to the room, with nobody in between."""
        found, later = [], line
        for each in reversed(self._latest):
            is_theirs = each.author == line.author and each.space == line.space and not each.named
            if not is_theirs or later.seconds - each.seconds > _ONE_BREATH_SECONDS:
                break
            found.append(later := each)
        return found[::-1]

    def _weigh_as_an_answer(self, line: Said, message: Message) -> None:
        askers = set[str]()
        for each in reversed(list(self._waiting)):
            asker, between = each.parts[0].author, self._lines - each.line_number - 1
            has_newer_own, is_for_them = asker in askers, asker == line.addressee
            askers.add(asker)
            if asker == line.author or not (
                between < _LINES_WEIGHED or is_for_them or _is_to(line, each)
            ):
                continue
            if _is_to(line, each):  # The platform says so. Only a question back is no answer.
                chance = float(not line.has_a_mark or line.chances[Purpose.WANTS_REPLY] < LIKELY)
            elif line.space != each.parts[0].space or line.reply_to or self.me.id in line.named:
                continue
            else:
                newer = self._asked - each.question_number
                signals = answering_signals(line, each.parts, between, newer, has_newer_own)
                if self.observer:
                    self.observer(line, each.question, signals)
                chance = chance_from(signals, self.weights["answering"])
            if chance >= ANSWERS:
                self._answer(each, _post_of(message))
            elif chance > each.chance:
                each.best, each.chance = _post_of(message), chance
                each.question.may_be_answered |= chance >= _IN_DOUBT

    def _answer(self, waiting: _Waiting, answer: Post) -> None:
        waiting.question.by_a_person = answer
        self._waiting.remove(waiting)


def questions_in(lines: Iterable[StoredMessage], me: Person) -> list[Question]:
    """`lines` are oldest first, from any channels. So are the questions."""
    trackers: defaultdict[Space, QuestionTracker] = defaultdict(lambda: QuestionTracker(me))
    for line in lines:
        trackers[line.message.space.parent].take(line)
    found = (question for tracker in trackers.values() for question in tracker.questions)
    return sorted(found, key=asked_at)


def asked_at(question: Question) -> datetime:
    return question.post.time


def _post_of(message: Message) -> Post:
    return Post(message.space, message.id, Person(message.author.id, ""), message.time)


def _is_under(message_id: str, waiting: _Waiting) -> bool:
    return bool(message_id) and message_id in waiting.question.parts


def _is_to(line: Said, waiting: _Waiting) -> bool:
    return _is_under(line.reply_to, waiting) or _is_under(line.space.thread, waiting)


def _opens_another_subject(line: Said, waiting: _Waiting) -> bool:
    """Two whole questions in one breath are two."""
    first = waiting.parts[0]
    return (
        min(line.chances[Purpose.ASKS], first.chances[Purpose.ASKS]) >= 0.8
        and min(len(line.terms), len(first.terms)) >= 3
        and not line.terms & first.terms
        and float(line.meaning @ first.meaning) < _ANOTHER_SUBJECT
    )


def _asks_again(line: Said, waiting: _Waiting) -> bool:
    """Somebody who is still waiting adds to their question more often than they ask another."""
    is_soon = line.seconds - waiting.parts[-1].seconds <= _ONE_SITTING_SECONDS
    is_with_the_bot = waiting.question.is_for_the_bot or waiting.question.by_the_bot
    return is_soon and line.space == waiting.parts[0].space and not is_with_the_bot
