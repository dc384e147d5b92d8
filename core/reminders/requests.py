"""Reading a request about reminders or notes, for when no large model calls a tool for it."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from core.conversation.events import Person
from core.reminders.choices import choice_in
from core.reminders.moments import Moment, Setting, moments_for
from core.reminders.notes import (
    FURTHEST,
    JUST_NOW,
    JUST_POSTED,
    Action,
    Add,
    AskWhen,
    Details,
    Drop,
    GiveTime,
    Move,
    Note,
    SetZone,
    State,
)
from core.reminders.time_phrases import EVERYBODY, Wording
from core.reminders.times import read_answer, read_move, read_reminder
from core.reminders.zones import as_zone, zones_in
from core.text.phrases import Phrase
from core.text.words import subject_words, words

_MOST_CHOICES, _LONGEST_LEAD = 3, 40
_MINE = frozenset(words("my mine mein meine mi mis mon ma mio mia mijn meu minha мой моя"))

Plan = list[Action] | Phrase
"""What to do, or else why nothing is done."""


@dataclass(frozen=True)
class NoteRequest:
    text: str
    setting: Setting
    """With the time at which it was asked."""
    notes: Sequence[Note]
    """The asker's, oldest first, with those that are untimed or just over."""
    asking_words: Collection[str] = ()
    """Keywords that any such request may hold, whatever its subject."""
    people: Sequence[Person] = ()
    """Those whom a reminder might be for."""
    points_at: str = ""
    """The id of the message that it replies to."""
    follows: str = ""
    """The id of the message before it, which a bare "this" means."""

    def set_reminder(self, is_a_request: bool = False) -> Plan:
        plan: list[Action] = [Drop(self.untimed, is_replaced=True)] if self.untimed else []
        for text in Wording(self.text, [person.name for person in self.people]).requests():
            if isinstance(action := replace(self, text=text)._reminder(is_a_request), Phrase):
                return action
            plan.append(action)
        return plan

    def _reminder(self, is_a_request: bool) -> Action | Phrase:
        read = read_reminder(self.text, self.setting, [person.name for person in self.people])
        is_a_request &= read.whom != EVERYBODY  # "Ask everyone…" is to be said, and not answered.
        whom = next((person for person in self.people if person.name == read.whom), None)
        if read.whom not in ("", EVERYBODY) and not whom:
            return Phrase.REMINDER_WHOM
        is_bare = not subject_words(read.subject)
        details = Details(
            request=self.text,
            language=read.language,
            zone=str(self.setting.now.tzinfo),
            is_by_the_clock=bool(read.said.clock and not read.said.zone),
            whom=None if is_a_request else whom,
            is_for_the_channel=is_a_request or read.whom == EVERYBODY,
            is_a_request=is_a_request,
            about=self.points_at or (self.follows if is_bare and read.subject else ""),
        )
        return self._timed(read.subject or self.text, details, read.moments)

    def give_time(self) -> Plan | None:
        """None if the bot is waiting for no time, or this is not one."""
        if not (untimed := self.untimed):
            return None
        choices, details = untimed.details.choices, untimed.details
        if choice := choice_in(self.text, choices, self.setting.now.tzinfo):
            return [GiveTime(untimed, choice)]
        moved = next((note for note in self.notes if note.key == details.moves), None)
        setting = replace(self.setting, due=moved.due_at if moved else None)
        found = read_answer(self.text, setting, read_reminder(details.request, self.setting).said)
        if found is None:
            return None
        found = [each for each in found if each in choices] or self._within_reach(found)
        if len(found) == 1:
            return [GiveTime(untimed, found[0])]
        again = replace(details, choices=tuple(found[:_MOST_CHOICES]))
        return [Drop(untimed, is_replaced=True), AskWhen(untimed.text, again)]

    def move_reminder(self) -> Plan:
        reminders = [note for note in self.notes if note.due_at and self._is_in_play(note)]
        if isinstance(note := self._meant(reminders, may_go_by_time=False), Phrase):
            return note
        has_fired = note.posted_at is not None and self.setting.now - note.posted_at < JUST_POSTED
        return self.moved(note, has_fired)

    def moved(self, note: Note, has_fired: bool) -> list[Action]:
        was = read_reminder(note.details.request or note.text, self.setting).said
        setting = replace(self.setting, due=note.due_at)
        found = self._within_reach(read_move(self.text, setting, was, has_fired))
        if len(found) != 1:
            details = Details(self.text, choices=tuple(found[:_MOST_CHOICES]), moves=note.key)
            return [AskWhen(note.text, details)]
        return moving(note, found[0], is_a_snooze=has_fired)

    def drop(self, is_reminder: bool) -> Plan:
        """People say "forget" of both kinds, so the other kind is tried if this one fails."""
        held = [note for note in self.notes if note.state is State.HELD]
        subject = self._subject
        if self.untimed and not any(subject & subject_words(note.text) for note in held):
            return [Drop(self.untimed)]
        alike = [note for note in held if bool(note.due_at) == is_reminder]
        note = self._meant(alike if subject or not self._latest(held) else held)
        note = self._meant(held) if isinstance(note, Phrase) else note
        return note if isinstance(note, Phrase) else [Drop(note)]

    def drop_all_reminders(self) -> Plan:
        held = [note for note in self.notes if note.due_at and note.state is State.HELD]
        return [*map(Drop, held)] or Phrase.I_HOLD_NOTHING

    def keep_note(self, is_for_the_channel: bool) -> Plan:
        lead, colon, rest = re.split(r"(: |：|$)", self.text, maxsplit=1)
        text = rest if is_for_the_channel and colon and len(lead) < _LONGEST_LEAD else self.text
        return [Add(text, None, Details(self.text, is_for_the_channel=is_for_the_channel))]

    def set_zone(self) -> Plan:
        if len(zones := zones_in(self.text)) != 1:
            return Phrase.WHICH_ZONE
        return [SetZone(zones[0]), *self.read_again_in(zones[0])]

    def read_again_in(self, zone: str) -> list[Action]:
        """A reminder that was only just set was meant in that zone too."""
        note = self._latest([n for n in self.notes if n.due_at and n.state is State.HELD])
        if not note or note.posted_at or note.touched_at - note.message.time > timedelta(minutes=2):
            return []
        then = Setting(note.message.time.astimezone(as_zone(zone)), is_own_zone=True)
        found = read_reminder(note.details.request, then).moments
        is_new = len(found) == 1 and self.setting.now < found[0].due != note.due_at
        return moving(note, found[0]) if is_new else []

    def notes_on_it(self) -> list[Note]:
        """For a question: their notes that hold most of its subject, or some if it says "my"."""
        wanted = subject_words(self.text)
        least = len(wanted) / 3 if _MINE & set(words(self.text)) else (len(wanted) + 1) / 2
        held = (note for note in self.notes if note.state is State.HELD and not note.due_at)
        return [n for n in held if len(wanted & subject_words(n.text)) >= least > 0]

    @property
    def untimed(self) -> Note | None:
        return self._latest([note for note in self.notes if note.state is State.UNTIMED])

    @property
    def has_a_reminder_in_mind(self) -> bool:
        """One was only just set, moved or posted."""
        return self._latest([note for note in self.notes if note.due_at]) is not None

    @property
    def has_just_changed(self) -> bool:
        return self._latest([note for note in self.notes if note.state is State.HELD]) is not None

    def _timed(self, subject: str, details: Details, found: Sequence[Moment]) -> Action:
        found = self._within_reach(found)
        if len(found) == 1:
            return Add(subject, found[0].due, replace(details, repeat=found[0].repeat))
        return AskWhen(subject, replace(details, choices=tuple(found[:_MOST_CHOICES])))

    def _within_reach(self, found: Sequence[Moment]) -> list[Moment]:
        return [each for each in found if each.due - self.setting.now <= FURTHEST]

    def _is_in_play(self, note: Note) -> bool:
        return note.state is State.HELD or self.setting.now - note.touched_at < JUST_POSTED

    @property
    def _subject(self) -> set[str]:
        return subject_words(Wording(self.text).other_words()) - set(self.asking_words)

    def _latest(self, notes: Sequence[Note]) -> Note | None:
        recent = [note for note in notes if self.setting.now - note.touched_at <= JUST_NOW]
        return max(recent, key=lambda note: note.touched_at, default=None)

    def _meant(self, notes: Sequence[Note], may_go_by_time: bool = True) -> Note | Phrase:
        """The one that shares most of its words, that has its time, or that was just touched."""
        if not notes:
            return Phrase.I_HOLD_NOTHING
        subject, wording = self._subject, Wording(self.text)
        shared = [len(subject & subject_words(note.text)) for note in notes]
        best = [note for note, count in zip(notes, shared, strict=True) if count == max(shared) > 0]
        names_a_time = wording.chains and (may_go_by_time or len(wording.chains) > 1)
        if len(best) != 1 and names_a_time:
            timed = [note for note in best or notes if self._has_the_time(note, wording)]
            return timed[0] if len(timed) == 1 else Phrase.WHICH_ONE
        if best:
            return best[0] if len(best) == 1 else Phrase.WHICH_ONE
        recent = [note for note in notes if self.setting.now - note.touched_at <= JUST_NOW]
        if (latest := self._latest(notes)) and (len(recent) == 1 or not subject):
            return latest
        return notes[0] if len(notes) == 1 and not subject else Phrase.WHICH_ONE

    def _has_the_time(self, note: Note, wording: Wording) -> bool:
        """As "the 5pm one" and "tomorrow's" do, with what they leave unsaid taken from the note."""
        if not note.due_at:
            return False
        said = replace(wording.phrase_of(wording.chains[0]).said, part=None)
        setting = replace(self.setting, language=wording.language, due=note.due_at)
        found = moments_for(replace(said, repeats=None, every=None), setting)
        return any(abs(each.due - note.due_at) < timedelta(minutes=1) for each in found)


def moving(note: Note, moment: Moment, is_a_snooze: bool = False) -> list[Action]:
    """A snooze puts off one posting. Any other move takes the whole series with it."""
    repeat = moment.repeat or (note.details.repeat and note.details.repeat.from_then(moment.due))
    if not repeat or (is_a_snooze and not moment.repeat):
        return [Move(note, moment.due)]
    again = Add(note.text, moment.due, replace(note.details, repeat=repeat))
    return [Drop(note, is_replaced=True), again]


def reread(note: Note, text: str, now: datetime) -> Note:
    """The note as an edit of its request to `text` leaves it. The rest stays."""
    details, old = note.details, note.details.request or note.text
    gone = subject_words(old) - subject_words(text)
    subject = text if note.text == old or gone & subject_words(note.text) else note.text
    if note.due_at:
        then = Setting(note.message.time.astimezone(as_zone(details.zone)), is_own_zone=True)
        names = [details.whom.name] if details.whom else []
        before, after = (read_reminder(each, then, names) for each in (old, text))
        subject = (
            (after.subject or text) if subject == text or note.text == before.subject else subject
        )
        if len(after.moments) == 1 and after.moments != before.moments:
            due, repeat = after.moments[0]
            if due - now <= FURTHEST:
                note, details = replace(note, due_at=due), replace(details, repeat=repeat)
    message = replace(note.message, content=replace(note.message.content, text=subject))
    return replace(note, message=message, details=replace(details, request=text))
