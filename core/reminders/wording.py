"""What the bot writes about a reminder: its time, its receipt, and the reminder itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo

from core.guard.inert import inert
from core.reminders.moments import Moment
from core.reminders.notes import Details, Note
from core.text.excerpts import plain_name
from core.text.language import language_of
from core.text.phrases import RECEIPT_MARK, Phrase


@dataclass(frozen=True)
class NoteWriter:
    """For one member."""

    now: datetime
    """In their zone."""
    is_own_zone: bool
    language: str = "en"
    shows_local_times: bool = False
    """Whether the platform shows each reader a time in their own zone."""

    @property
    def zone(self) -> tzinfo | None:
        return self.now.tzinfo

    def phrase(self, phrase: Phrase, **values: object) -> str:
        return phrase.in_language(self.language, **values)

    def in_words(self, time: datetime) -> str:
        """With its weekday and its zone, so that a misread time stands out."""
        time = time.astimezone(self.zone)
        if self.language != "en":
            return f"{time:%Y-%m-%d %H:%M} {self.zone}"
        year = f" {time.year}" if time.year != self.now.year else ""
        return f"{time:%A} {time.day} {time:%B}{year} {time:%H:%M} {self.zone}"

    def when(self, moment: Moment) -> str:
        """A repeat is shown by its first two times, which anybody can check."""
        (due, repeat), first = moment, self._time(moment.due)
        if not (repeat and (then := repeat.after(due))):
            return first
        times = self.phrase(Phrase.REPEATS, time=first, then=self._time(then))
        if not repeat.until:
            return times
        return self.phrase(Phrase.REPEATS_UNTIL, times=times, time=self._time(repeat.until))

    def receipt(self, phrase: Phrase, note: Note) -> str:
        details = note.details
        time = self.when(Moment(note.due_at, details.repeat)) if note.due_at else ""
        lines = [f"{RECEIPT_MARK} {self.phrase(phrase, time=time, text=inert(note.text))}"]
        if phrase is Phrase.REMINDER_SET and details.whom:
            lines.append(self.phrase(Phrase.GOES_TO, name=plain_name(details.whom.name)))
        elif phrase is Phrase.REMINDER_SET and details.is_for_the_channel:
            lines.append(self.phrase(Phrase.GOES_TO_THE_CHANNEL))
        return "\n".join(lines)

    def question(self, text: str, details: Details) -> str:
        """It ends with its question mark, so that the member's next line is taken as the answer."""
        lead = Phrase.TWO_READINGS if details.choices else Phrase.NO_TIME_YET
        choices = (f"{n}. {self.when(each)}" for n, each in enumerate(details.choices, 1))
        lines = (self.phrase(lead, text=inert(text)), *choices, "" if details.choices else None)
        return "\n".join(
            (*(line for line in lines if line is not None), self.phrase(Phrase.ASK_WHEN))
        )

    def listed(self, notes: Sequence[Note]) -> list[str]:
        rows = []
        for note in notes:
            due = f"{self.when(Moment(note.due_at, note.details.repeat))}: " if note.due_at else ""
            whom = f" → {plain_name(note.details.whom.name)}" if note.details.whom else ""
            rows.append(f"{due}“{inert(note.text)}”{whom}")
        return rows

    def _time(self, time: datetime) -> str:
        return f"<t:{int(time.timestamp())}:F>" if self.shows_local_times else self.in_words(time)


def reminder_text(note: Note, link: str | None) -> str:
    """`link` leads to the message that it points at."""
    details, name = note.details, plain_name(note.message.author.name)
    phrase = Phrase.REMINDER_FROM if details.whom or details.is_for_the_channel else Phrase.REMINDER
    phrase = Phrase.SCHEDULED_BY if details.is_a_request else phrase
    language = details.language or language_of(note.text) or "en"
    text = phrase.in_language(language, name=name, text=inert(note.text))
    return f"{text}\n↪ {link or details.about}" if details.about else text
