"""Reading a request about reminders or notes, for when no large model calls a tool for it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from core.reminders.notes import FURTHEST, Action, Add, Drop, Move, Note
from core.reminders.times import RepeatsError, UnclearTimeError, future_moment, moved_moment
from core.text.phrases import Phrase
from core.text.words import subject_words

_JUST_NOW = timedelta(minutes=10)


@dataclass(frozen=True)
class NoteRequest:
    """Each method gives what to do, or else why nothing is done."""

    text: str
    now: datetime
    """When it was asked, in the server's zone."""
    held: Sequence[Note]
    asking_words: Collection[str]
    """Keywords that any such request may hold, whatever its subject."""

    def set_reminder(self) -> Action | Phrase:
        try:
            due = future_moment(self.text, self.now)
        except RepeatsError:
            return Phrase.ONLY_ONCE
        except UnclearTimeError:
            return Phrase.REMINDER_WHEN
        return Add(self.text, due) if due - self.now <= FURTHEST else Phrase.REMINDER_WHEN

    def move_reminder(self) -> Action | Phrase:
        note = self._meant([note for note in self.held if note.due_at])
        if isinstance(note, Phrase):
            return note
        assert note.due_at
        try:
            due = moved_moment(self.text, note.due_at.astimezone(self.now.tzinfo), self.now)
        except UnclearTimeError:
            return Phrase.MOVE_WHEN
        return Move(note, due) if due - self.now <= FURTHEST else Phrase.MOVE_WHEN

    def drop(self, is_reminder: bool) -> Action | Phrase:
        """People say "forget" of both kinds, so the other kind is tried if none is of this one."""
        alike = [note for note in self.held if bool(note.due_at) == is_reminder]
        note = self._meant(alike or self.held)
        return note if isinstance(note, Phrase) else Drop(note)

    def _meant(self, notes: Sequence[Note]) -> Note | Phrase:
        """The one that shares most of the request's words, or else one that was just made."""
        if not notes:
            return Phrase.I_HOLD_NOTHING
        subject = {w for w in subject_words(self.text) if not any(map(str.isdigit, w))}
        subject -= set(self.asking_words)
        shared = [len(subject & subject_words(note.text)) for note in notes]
        if max(shared):
            is_clear = shared.count(max(shared)) == 1
            return notes[shared.index(max(shared))] if is_clear else Phrase.WHICH_ONE
        recent = [note for note in notes if self.now - note.message.time <= _JUST_NOW]
        if len(recent) == 1 or (recent and not subject):
            return recent[-1]
        return notes[0] if len(notes) == 1 and not subject else Phrase.WHICH_ONE
