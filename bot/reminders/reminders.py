"""Posting a reminder, or the answer to a standing request, once it is due."""

import logging
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from bot.errors import DeliveryError, PassingError
from bot.outlet import Button, Outlet, Reply
from bot.reminders.sending import Sender
from bot.rules import ChannelRules
from core.clock import Clock
from core.conversation.events import Message
from core.evidence import Post
from core.policy.decisions import Reason
from core.policy.rules import Mode, Rules
from core.reminders.notes import SCHEDULED, Note
from core.reminders.wording import reminder_text
from storage.store import Store

_log = logging.getLogger(__name__)

TRY_AGAIN_AFTER = timedelta(minutes=1)
_GIVE_UP_AFTER = timedelta(days=7)
_SNOOZES = (Button("10 min", "me snooze 10 min"), Button("1 hour", "me snooze 1 hour"))
_STOP = Button("Stop", "me stop")


@dataclass(frozen=True, kw_only=True)
class Reminders:
    outlet: Outlet
    clock: Clock
    store: Store
    rules: ChannelRules
    sender: Sender
    confirm: Callable[[Iterable[Post]], Awaitable[None]]
    answer: Callable[[Message], Awaitable[Reply | None]]
    """It takes a standing request the ordinary way to an answer, and does not post it."""

    async def post(self, due: Note) -> None:
        """It is marked before it is posted. After a crash, the platform says whether it was."""
        notes = self.store.notes
        if not due.message.id.startswith(SCHEDULED):
            # Its request may have been edited or deleted while the bot was down.
            await self.confirm([Post.of(due.message)])
        note, now = await notes.as_it_is(due), self.clock.now()
        if not note or not note.due_at or next_try(note) > now:
            return
        rules = await self.rules.at(note.message.space, note.message.visibility)
        if not await self._may_be_posted(note, rules):
            await notes.drop([note])
        elif rules.muted_until and rules.is_muted(now):
            await notes.revise(replace(note, due_at=min(rules.muted_until, now + TRY_AGAIN_AFTER)))
        else:
            try:
                await self._send(note, note.due_at, now)
            except (DeliveryError, PassingError) as error:
                _log.warning("A reminder is tried again later. %s", error)
                await notes.begin_sending(note, now)

    async def _send(self, note: Note, due: datetime, now: datetime) -> None:
        reply, is_to_all = self._reply_for(note, due, now), note.details.is_for_the_channel
        if not (note.sending_at and await self.sender.was_sent(reply, is_to_all, due)):
            if not await self.store.notes.begin_sending(note, now):
                return
            if note.details.is_a_request:
                if not (answer := await self.answer(reply.to)):
                    raise DeliveryError("A standing request could not be answered just now.")
                reply = replace(
                    answer, text=f"{reply.text}\n{answer.text}", occasion=reply.occasion
                )
            await self.sender.send(reply, is_to_all)
        # Times that passed while the bot was down are not made up for.
        repeat = note.details.repeat
        next_due = repeat.after(max(self.clock.now(), due)) if repeat else None
        await self.store.notes.end_sending(note, next_due, self.clock.now())

    def _reply_for(self, note: Note, due: datetime, now: datetime) -> Reply:
        asked, details = note.message, note.details
        occasion = f"{asked.id}/{note.number}/{due.timestamp():.0f}"
        link = self.outlet.link_to(asked.space, details.about) if details.about else None
        text = reminder_text(note, link)
        if details.is_a_request:
            request = replace(
                asked, id=f"{SCHEDULED}{occasion}#{now.timestamp():.0f}", time=now, reply_to=None
            )
            return Reply(request, Reason.SCHEDULED, text, occasion=occasion)
        buttons = [] if details.whom else list(_SNOOZES)
        buttons += [_STOP] if details.repeat else []
        return Reply(
            asked,
            Reason.REMINDER,
            text,
            quoted=[Post.of(asked)],
            buttons=buttons,
            for_another=details.whom,
            occasion=occasion,
        )

    async def _may_be_posted(self, note: Note, rules: Rules) -> bool:
        assert note.due_at
        members, details = self.store.members, note.details
        if details.whom:
            status = await members.status(note.message.space.home, details.whom.id)
            if status.refuses_reminders or status.opted_out:
                return False
        has_failed = note.sending_at and note.sending_at - note.due_at > _GIVE_UP_AFTER
        return (
            not has_failed and rules.mode is not Mode.OFF and await members.may_keep(note.message)
        )


def next_try(note: Note) -> datetime:
    """The longer a reminder has been failing, the longer the next try waits."""
    assert note.due_at
    if note.sending_at is None:
        return note.due_at
    return note.sending_at + max(TRY_AGAIN_AFTER, (note.sending_at - note.due_at) / 2)
