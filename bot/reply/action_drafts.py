"""Planning what a member plainly asks to be done with their reminders and notes."""

import asyncio
from dataclasses import dataclass, replace

from bot.reply.drafts import Draft
from bot.reply.findings import Findings
from bot.reply.usable import UsableEvidence
from core.answering.request_kinds import Asked, RequestKind
from core.answering.without_a_model import notes_listed
from core.reminders.notes import AskWhen, Drop, Move, Note, State, UndoLast
from core.reminders.requests import NoteRequest, Plan
from core.text.phrases import Phrase


@dataclass(frozen=True)
class ActionDrafter:
    usable: UsableEvidence

    async def draft(self, asked: Asked, findings: Findings) -> Draft:
        if asked.kind in (RequestKind.LIST_REMINDERS, RequestKind.LIST_NOTES):
            return await self._listing(findings, Phrase.WHAT_I_HOLD)
        request = replace(findings.note_request, text=asked.text)
        plan = await asyncio.to_thread(_plan_for, asked.kind, request)
        if plan in (Phrase.WHICH_ONE, Phrase.I_HOLD_NOTHING):
            return await self._listing(findings, Phrase.WHICH_ONE)
        if isinstance(plan, Phrase):
            return Draft(findings.quoter.phrase(plan))
        changed: list[Note] = [each.note for each in plan if isinstance(each, Move | Drop)]
        moves = [each.details.moves for each in plan if isinstance(each, AskWhen)]
        changed += [note for note in request.notes if note.key in moves]
        return Draft("", await self.usable.basis_of(changed, findings.destination), actions=plan)

    async def notes_on(self, asked: Asked, findings: Findings) -> Draft:
        notes = replace(findings.note_request, text=asked.text).notes_on_it()
        text = notes_listed(notes, Phrase.WHAT_I_HOLD, False, findings.writer)
        return Draft(text, await self.usable.basis_of(notes, findings.destination))

    async def _listing(self, findings: Findings, heading: Phrase) -> Draft:
        notes = [note for note in findings.notes if note.state is State.HELD]
        text = notes_listed(notes, heading, findings.has_notes_elsewhere, findings.writer)
        return Draft(text, await self.usable.basis_of(notes, findings.destination))


def _plan_for(kind: RequestKind, request: NoteRequest) -> Plan:
    match kind:
        case RequestKind.SET_REMINDER:
            return request.give_time() or request.set_reminder()
        case RequestKind.SCHEDULE:
            return request.set_reminder(is_a_request=True)
        case RequestKind.MOVE_REMINDER:
            return request.move_reminder()
        case RequestKind.CANCEL_REMINDER | RequestKind.DROP_NOTE:
            return request.drop(is_reminder=kind is RequestKind.CANCEL_REMINDER)
        case RequestKind.CANCEL_ALL:
            return request.drop_all_reminders()
        case RequestKind.KEEP_NOTE | RequestKind.SHARE_NOTE:
            return request.keep_note(is_for_the_channel=kind is RequestKind.SHARE_NOTE)
        case RequestKind.SET_ZONE:
            return request.set_zone()
        case RequestKind.FORGET_ME:
            return Phrase.HOW_TO_BE_FORGOTTEN
    return [UndoLast()]
