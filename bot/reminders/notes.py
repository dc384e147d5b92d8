"""Carrying out what members ask to be done with their notes and reminders, and the receipts."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from bot.history.scope import RecallScope
from bot.outlet import UNDO, Button, Outlet
from bot.reminders.scheduler import Scheduler
from bot.reminders.shared_notes import mirror_shared_notes
from bot.reminders.zones import MemberZones
from core.clock import Clock
from core.conversation.addressing import without_address
from core.conversation.events import Content, Edit, Message, Person, Space, Visibility
from core.evidence import Destination, Evidence, Post, may_see
from core.policy.rules import Rules
from core.reminders.notes import (
    LONGEST_NOTE,
    MOST_NOTES,
    MOST_REMINDERS,
    SCHEDULED,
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
    UndoLast,
)
from core.reminders.requests import moving, reread
from core.reminders.time_phrases import Wording
from core.reminders.wording import NoteWriter
from core.reminders.zones import as_zone
from core.sources.answers import may_teach
from core.text.excerpts import plain_name
from core.text.phrases import RECEIPT_MARK, Phrase
from storage.store import Store


@dataclass(frozen=True)
class Receipt:
    text: str
    buttons: Sequence[Button] = ()


@dataclass(frozen=True, kw_only=True)
class Notes:
    outlet: Outlet
    clock: Clock
    store: Store
    zones: MemberZones
    scope: RecallScope
    scheduler: Scheduler
    confirm: Callable[[Iterable[Post]], Awaitable[None]]
    is_confirmed: Callable[[Post], bool]

    async def of(self, person: Person, here: Destination) -> list[Note]:
        """Those of theirs that may be shown there, in any state."""
        held = await self.store.notes.of(here.space.home, person.id, only_held=False)
        now = await self.scope.widened(here, {note.message.space.channel for note in held})
        usable = []
        for note in (note for note in held if _may_use(note, now)):
            posts = [] if note.message.id.startswith(SCHEDULED) else [Post.of(note.message)]
            await self.confirm(posts)
            usable += [note] if all(map(self.is_confirmed, posts)) else []
        return usable

    async def count(self, person: Person, space: Space) -> int:
        return len(await self.store.notes.of(space.home, person.id))

    async def still_held(self, post: Post, text: str, here: Destination) -> Message | None:
        notes = await self.store.notes.asked_in(post.space, post.id)
        return next((n.message for n in notes if n.text == text and _may_use(n, here)), None)

    async def carry_out(
        self, asked: Message, actions: Sequence[Action], writer: NoteWriter, rules: Rules
    ) -> list[Receipt]:
        """Each receipt is written from what happened, and not from what was planned."""
        receipts = []
        for action in actions:
            if isinstance(action, Add | AskWhen) and (
                why := await self._refusal(asked, action, actions, writer, rules)
            ):
                return [Receipt(why)]
        for number, action in enumerate(actions):
            if isinstance(action, SetZone):
                writer = replace(
                    writer, now=writer.now.astimezone(as_zone(action.zone)), is_own_zone=True
                )
            receipts += await self._do(asked, number, action, writer, rules)
        if actions:
            await self.changed(asked.space, asked.author)
        return receipts

    async def undo(self, space: Space, person: Person, request_id: str = "") -> Phrase:
        is_undone = await self.store.notes.undo(space, person.id, self.clock.now(), request_id)
        await self.changed(space, person)
        return Phrase.UNDONE if is_undone else Phrase.NOTHING_TO_UNDO

    async def changed(self, space: Space, person: Person) -> None:
        await mirror_shared_notes(self.store, space.home, person.id)
        await self.scheduler.refresh(space.home)

    async def revise(self, edit: Edit, rules: Rules) -> None:
        """An edit of the request rewords its notes, and moves a reminder if it has a new time."""
        notes = await self.store.notes.asked_in(edit.space, edit.id)
        if not notes or edit.time <= notes[0].message.time:
            return
        asked = replace(notes[0].message, content=edit.content, addressees=(self.outlet.me,))
        text = without_address(asked)
        names = [note.details.whom.name for note in notes if note.details.whom]
        parts = await asyncio.to_thread(lambda: Wording(text, names).requests())
        has_one_time = len(parts) == len(notes) or sum(bool(note.due_at) for note in notes) == 1
        parts = parts if len(parts) == len(notes) else [text] * len(notes)
        for note, part in zip(notes, parts, strict=True):
            zoned = replace(note.details, zone=note.details.zone or rules.time_zone)
            new = await asyncio.to_thread(
                reread, replace(note, details=zoned), part, self.clock.now()
            )
            new = replace(new, message=_as_kept(asked, new.text[:LONGEST_NOTE]))
            kept = replace(
                new, due_at=note.due_at, details=replace(new.details, repeat=zoned.repeat)
            )
            await self.store.notes.revise(new if has_one_time else kept)
        await self.changed(edit.space, asked.author)

    async def _do(
        self, asked: Message, number: int, action: Action, writer: NoteWriter, rules: Rules
    ) -> list[Receipt]:
        notes, now = self.store.notes, self.clock.now()
        match action:
            case UndoLast():
                return [Receipt(writer.phrase(await self.undo(asked.space, asked.author)))]
            case SetZone(zone):
                await self.zones.set(asked.author, asked.space.home, zone)
                return [Receipt(f"{RECEIPT_MARK} {writer.phrase(Phrase.ZONE_SET, zone=zone)}")]
            case AskWhen(text, details):
                untimed = Note(_as_kept(asked, text), None, None, number, details, State.UNTIMED)
                await notes.add(untimed, now)
                labels = (writer.in_words(each.due) for each in details.choices)
                buttons = [Button(label, f"me choose {n}") for n, label in enumerate(labels, 1)]
                return [Receipt(writer.question(text, details), buttons)]
            case GiveTime(untimed):
                await notes.drop([untimed])
                return await self._give_time(asked, action, writer, rules)
            case Add(text, due, details):
                note = Note(_as_kept(asked, text), due, number=number, details=details)
                is_done, phrase = await notes.add(note, now), _phrase_for_adding(note)
            case Move(note, due):
                is_done, phrase = await notes.move(note, due, asked, now), Phrase.REMINDER_MOVED
                note = replace(note, due_at=due)
            case Drop(note) if note.state is State.UNTIMED:
                await notes.drop([note])
                return (
                    [] if action.is_replaced else [Receipt(writer.phrase(Phrase.NOTHING_CHANGED))]
                )
            case Drop(note, is_replaced):
                is_done = await notes.hide(note, asked, now)
                phrase = Phrase.REMINDER_CANCELLED if note.due_at else Phrase.NOTE_DROPPED
                if is_replaced:
                    return []
        if not is_done:
            return [Receipt(writer.phrase(Phrase.NOTHING_CHANGED))]
        return [Receipt(_with_its_zone(writer.receipt(phrase, note), phrase, note, writer), [UNDO])]

    async def _give_time(
        self, asked: Message, given: GiveTime, writer: NoteWriter, rules: Rules
    ) -> list[Receipt]:
        untimed, (due, repeat) = given.untimed, given.moment
        if untimed.details.moves:
            held = await self.store.notes.of(asked.space.home, asked.author.id, only_held=False)
            for note in (note for note in held if note.key == untimed.details.moves):
                moves = moving(note, given.moment, is_a_snooze=note.posted_at is not None)
                return await self.carry_out(asked, moves, writer, rules)
            return [Receipt(writer.phrase(Phrase.NOTHING_CHANGED))]
        details = replace(untimed.details, repeat=repeat, choices=())
        if why := await self._refusal(asked, Add(untimed.text, due, details), (), writer, rules):
            return [Receipt(why)]
        note = replace(untimed, due_at=due, details=details, state=State.HELD)
        if not await self.store.notes.add(note, self.clock.now(), asked):
            return [Receipt(writer.phrase(Phrase.NOTHING_CHANGED))]
        return [Receipt(writer.receipt(_phrase_for_adding(note), note), [UNDO])]

    async def _refusal(
        self,
        asked: Message,
        added: Add | AskWhen,
        beside: Sequence[Action],
        writer: NoteWriter,
        rules: Rules,
    ) -> str | None:
        if len(added.text) > LONGEST_NOTE:
            return writer.phrase(Phrase.TOO_LONG, most=LONGEST_NOTE)
        is_timed = isinstance(added, AskWhen) or added.due_at is not None
        if is_timed and (
            why := await self._why_not_for_others(asked, added.details, writer, rules)
        ):
            return why
        if (
            not is_timed
            and added.details.is_for_the_channel
            and not may_teach(asked, self.outlet.me)
        ):
            return writer.phrase(Phrase.NOT_SHARED)
        going = [each.note.key for each in beside if isinstance(each, Drop)]
        held = await self.store.notes.of(asked.space.home, asked.author.id)
        alike = sum(bool(note.due_at) == is_timed and note.key not in going for note in held)
        alike += sum(
            isinstance(e, Add) and bool(e.due_at) == is_timed and e is not added for e in beside
        )
        most = MOST_REMINDERS if is_timed else MOST_NOTES
        is_full = alike >= most and not added.details.moves
        return writer.phrase(Phrase.TOO_MANY, most=most) if is_full else None

    async def _why_not_for_others(
        self, asked: Message, details: Details, writer: NoteWriter, rules: Rules
    ) -> str | None:
        is_dm = asked.visibility is Visibility.DM
        if details.is_a_request:
            is_admin = asked.id.startswith(SCHEDULED) or await self.outlet.may_schedule(
                asked.space, asked.author
            )
            return None if is_admin and not is_dm else writer.phrase(Phrase.ONLY_ADMINS_SCHEDULE)
        if (details.whom or details.is_for_the_channel) and (
            is_dm or not rules.reminders_for_others
        ):
            return writer.phrase(Phrase.ONLY_FOR_YOURSELF)
        if whom := details.whom:
            status = await self.store.members.status(asked.space.home, whom.id)
            if status.refuses_reminders or status.opted_out or whom.is_bot:
                return writer.phrase(Phrase.THEY_REFUSE, name=plain_name(whom.name))
        return None


def _phrase_for_adding(note: Note) -> Phrase:
    if note.due_at:
        return Phrase.REQUEST_SET if note.details.is_a_request else Phrase.REMINDER_SET
    return Phrase.NOTE_SHARED if note.details.is_for_the_channel else Phrase.NOTE_KEPT


def _with_its_zone(text: str, phrase: Phrase, note: Note, writer: NoteWriter) -> str:
    """A platform's timestamp does not say which zone the words were read in."""
    is_guessed = (
        writer.shows_local_times and not writer.is_own_zone and note.details.is_by_the_clock
    )
    if phrase is Phrase.REMINDER_SET and is_guessed:
        return f"{text}\n{writer.phrase(Phrase.READ_IN_ZONE, zone=writer.zone)}"
    return text


def _as_kept(asked: Message, text: str) -> Message:
    """Its words alone, and nobody's name but its author's."""
    return replace(asked, content=Content(text), addressees=(), reply_to_author=None, title="")


def _may_use(note: Note, here: Destination) -> bool:
    """Only its owner can read their DM, and they can always read what they wrote."""
    return here.visibility is Visibility.DM or may_see(here, Evidence.of(note.message).audience)
