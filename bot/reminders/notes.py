"""Carrying out what members ask to be done with their notes and reminders, and the receipts."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from bot.history.scope import RecallScope
from bot.reminders.scheduler import Scheduler
from core.answering.message_quotes import MessageQuoter
from core.clock import Clock
from core.conversation.addressing import without_address
from core.conversation.events import Content, Edit, Message, Person, Space, Visibility
from core.evidence import Destination, Evidence, Post, may_see
from core.guard.inert import inert
from core.policy.rules import Rules
from core.reminders.notes import (
    FURTHEST,
    LONGEST_NOTE,
    MOST_NOTES,
    MOST_REMINDERS,
    Action,
    Add,
    Drop,
    Move,
    Note,
    UndoLast,
)
from core.reminders.times import UnclearTimeError, future_moment
from core.text.phrases import Phrase
from core.text.words import subject_words
from storage.notes import NoteRepository

RECEIPT_MARK = "✅"


@dataclass(frozen=True)
class Receipt:
    text: str
    can_be_undone: bool = False


@dataclass(frozen=True, kw_only=True)
class Notes:
    me: Person
    clock: Clock
    repository: NoteRepository
    scope: RecallScope
    scheduler: Scheduler
    confirm: Callable[[Iterable[Post]], Awaitable[None]]
    is_confirmed: Callable[[Post], bool]

    async def of(self, person: Person, here: Destination) -> tuple[list[Note], Destination]:
        """Those of theirs that may be shown there, and that place with what it may recall."""
        held = await self.repository.of(here.space.home, person.id)
        now = await self.scope.widened(here, {note.message.space.channel for note in held})
        usable = [note for note in held if _may_use(note, now)]
        for note in usable:
            await self.confirm([Post.of(note.message)])
        usable = [note for note in usable if self.is_confirmed(Post.of(note.message))]
        return usable, replace(here, recalls={**here.recalls, **now.recalls})

    async def count(self, person: Person, space: Space) -> int:
        return len(await self.repository.of(space.home, person.id))

    async def still_held(self, post: Post, text: str, here: Destination) -> Message | None:
        notes = await self.repository.asked_in(post.space, post.id)
        return next((n.message for n in notes if n.text == text and _may_use(n, here)), None)

    async def carry_out(
        self, asked: Message, actions: Sequence[Action], quoter: MessageQuoter
    ) -> list[Receipt]:
        """Each receipt is written from what happened, and not from what was planned."""
        receipts = [await self._do(asked, *each, quoter) for each in enumerate(actions)]
        if receipts:
            await self.scheduler.refresh(asked.space.home)
        return receipts

    async def undo(self, space: Space, person: Person, request_id: str = "") -> Phrase:
        is_undone = await self.repository.undo(space, person.id, self.clock.now(), request_id)
        await self.scheduler.refresh(space.home)
        return Phrase.UNDONE if is_undone else Phrase.NOTHING_TO_UNDO

    async def revise(self, edit: Edit, before: Message | None, rules: Rules) -> None:
        """An edit of the request rewords its notes, and moves a reminder if it has a new time."""
        notes = await self.repository.asked_in(edit.space, edit.id)
        if not notes or edit.time <= notes[0].message.time:
            return
        asked = replace(notes[0].message, content=edit.content, addressees=(self.me,))
        text, then = without_address(asked), asked.time.astimezone(ZoneInfo(rules.time_zone))
        for note in notes:
            old, due = without_address(before) if before else note.text, note.due_at
            if due and sum(bool(each.due_at) for each in notes) == 1:
                due = await asyncio.to_thread(_moved_by_edit, old, text, then) or due
            is_reworded = note.text == old or not subject_words(note.text).isdisjoint(
                subject_words(old) - subject_words(text)
            )
            kept = _as_kept(asked, text[:LONGEST_NOTE] if is_reworded else note.text)
            await self.repository.revise(replace(note, message=kept, due_at=due))
        await self.scheduler.refresh(edit.space.home)

    async def _do(
        self, asked: Message, number: int, action: Action, quoter: MessageQuoter
    ) -> Receipt:
        now = self.clock.now()
        match action:
            case UndoLast():
                return Receipt(quoter.phrase(await self.undo(asked.space, asked.author)))
            case Add(text, due):
                if refusal := await self._refusal(asked, action, quoter):
                    return Receipt(refusal)
                note = Note(_as_kept(asked, text), due, number=number)
                is_done = await self.repository.add(note, now)
                phrase = Phrase.REMINDER_SET if due else Phrase.NOTE_KEPT
            case Move(note, due):
                is_done = await self.repository.move(note, due, asked, now)
                note, phrase = replace(note, due_at=due), Phrase.REMINDER_MOVED
            case Drop(note):
                is_done = await self.repository.hide(note, asked, now)
                phrase = Phrase.REMINDER_CANCELLED if note.due_at else Phrase.NOTE_DROPPED
        if not is_done:
            return Receipt(quoter.phrase(Phrase.NOTHING_CHANGED))
        time = quoter.in_full(note.due_at) if note.due_at else ""
        done = quoter.phrase(phrase, time=time, text=inert(note.text))
        return Receipt(f"{RECEIPT_MARK} {done}", can_be_undone=True)

    async def _refusal(self, asked: Message, added: Add, quoter: MessageQuoter) -> str | None:
        if len(added.text) > LONGEST_NOTE:
            return quoter.phrase(Phrase.TOO_LONG, most=LONGEST_NOTE)
        held = await self.repository.of(asked.space.home, asked.author.id)
        most = MOST_REMINDERS if added.due_at else MOST_NOTES
        alike = sum(bool(note.due_at) == bool(added.due_at) for note in held)
        return quoter.phrase(Phrase.TOO_MANY, most=most) if alike >= most else None


def _as_kept(asked: Message, text: str) -> Message:
    """Its words alone, and nobody's name but its author's."""
    return replace(asked, content=Content(text), addressees=(), reply_to_author=None, title="")


def _may_use(note: Note, here: Destination) -> bool:
    """Only its owner can read their DM, and they can always read what they wrote."""
    return here.visibility is Visibility.DM or may_see(here, Evidence.of(note.message).audience)


def _moved_by_edit(old: str, new: str, then: datetime) -> datetime | None:
    moments = dict[str, datetime]()
    for text in (old, new):
        with suppress(UnclearTimeError):
            moments[text] = future_moment(text, then)
    due = moments.get(new)
    return due if due and due != moments.get(old) and due - then <= FURTHEST else None
