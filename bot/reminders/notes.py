"""Keeping the notes and the reminders that members ask for."""

import asyncio
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from bot.history.messages import MessageHistory
from bot.history.scope import RecallScope
from bot.intake.reconcile import Reconciler
from bot.reminders.scheduler import Scheduler
from bot.reply.found import Found
from bot.reply.recall import asked_in
from core.answering.message_quotes import MessageQuoter
from core.answering.wishes import Wish
from core.conversation.addressing import without_address
from core.conversation.events import Content, Edit, Message, Visibility
from core.evidence import Destination, Evidence, Post, may_see
from core.policy.agenda import Intent
from core.policy.rules import Rules
from core.prompts.instructions import ROOMY_TOKENS
from core.text.language import language_of
from core.text.times import future_moment
from storage.notes import Note, NoteRepository

MOST_NOTES, MOST_REMINDERS, LONGEST_NOTE = 20, 10, 300
"""For each member of a server. The last is in characters."""
_FURTHEST = timedelta(days=366)
_NOTES_FOR_A_SMALL_MODEL = 3


@dataclass(frozen=True, kw_only=True)
class Errands:
    notes: NoteRepository
    desk: MessageHistory
    reach: RecallScope
    reconciler: Reconciler
    scheduler: Scheduler

    async def run(self, intent: Intent, wish: Wish, rules: Rules) -> str:
        """Keep it, unless the reply is only in shadow, and return what to say."""
        asked, text, now = intent.message, asked_in(intent), self.desk.now(rules)
        wording = await self.desk.wording(intent.space, now, language_of(text) or "en")
        if wish is Wish.DROP_NOTE:  # A misread request must not cost anybody a note.
            return wording.phrase("how_to_drop")
        is_reminder, due = wish is Wish.REMINDER, None
        most = MOST_REMINDERS if is_reminder else MOST_NOTES
        held = await self.notes.of(asked.space.home, asked.author.id)
        if sum(bool(n.due_at) == is_reminder and n.message.id != asked.id for n in held) >= most:
            return wording.phrase("too_many", most=most)
        if len(text) > LONGEST_NOTE:
            return wording.phrase("too_long", most=LONGEST_NOTE)
        if is_reminder and (due := await _due(text, asked, rules)) is None:
            return wording.phrase("reminder_when")
        if intent.reason.is_explicit or not rules.shadow:
            await self.notes.add(Note(_as_kept(asked, text), due))
            await self.scheduler.refresh(asked.space.home)
        return (
            wording.phrase("reminder_set", time=_in_full(due, wording))
            if due
            else wording.phrase("noted")
        )

    async def revise(self, edit: Edit, rules: Rules) -> None:
        """An edit changes the note, and may move the reminder."""
        if (note := await self.notes.get(edit.space, edit.id)) and edit.time > note.message.time:
            edited = replace(note.message, content=edit.content, addressees=(self.desk.outlet.me,))
            text = without_address(edited)[:LONGEST_NOTE]
            due = note.due_at and (await _due(text, edited, rules) or note.due_at)
            await self.notes.revise(Note(_as_kept(edited, text), due))
            await self.scheduler.refresh(edit.space.home)

    async def notes_for(self, intent: Intent, found: Found) -> list[Message]:
        """The asker's own. A small model gets only those nearest to the question."""
        held = await self.notes.of(intent.space.home, intent.addressee.id)
        notes = [n.message for n in held if not (n.due_at or intent.covers(n.message.id))]
        here = await self.reach.widened(found.destination, {note.space.channel for note in notes})
        notes = [note for note in notes if _may_use(note, here)]
        if (found.abilities.prompt_tokens or 0) < ROOMY_TOKENS:
            notes = (await self._nearest_first(notes, asked_in(intent)))[:_NOTES_FOR_A_SMALL_MODEL]
        for note in notes:
            await self.reconciler.confirm([Post.of(note)])
        return [note for note in notes if self.reconciler.is_confirmed(Post.of(note))]

    async def note_if_usable(self, post: Post, here: Destination) -> Message | None:
        note = await self.notes.get(post.space, post.id)
        return note.message if note and _may_use(note.message, here) else None

    async def _nearest_first(self, notes: list[Message], asked: str) -> list[Message]:
        if len(notes) <= _NOTES_FOR_A_SMALL_MODEL or not (
            encoder := await self.desk.listener.encoder()
        ):
            return notes[::-1]
        wanted = encoder.meaning_of(asked)
        return sorted(notes, key=lambda note: -float(encoder.meaning_of(note.text) @ wanted))


def _as_kept(asked: Message, text: str) -> Message:
    """Its words alone, and nobody's name but its author's."""
    return replace(asked, content=Content(text), addressees=(), reply_to_author=None, title="")


def _may_use(note: Message, here: Destination) -> bool:
    """Only its owner can read their DM, and they can always read what they wrote."""
    return here.visibility is Visibility.DM or may_see(here, Evidence.of(note).audience)


async def _due(text: str, asked: Message, rules: Rules) -> datetime | None:
    then = asked.time.astimezone(ZoneInfo(rules.time_zone))
    due = await asyncio.to_thread(future_moment, text, then)
    return due if due and due - then <= _FURTHEST else None


def _in_full(due: datetime, wording: MessageQuoter) -> str:
    day = f"{due:%A} " * (wording.language == "en")
    return f"{day}{wording.moment(due)} {due.tzinfo}"
