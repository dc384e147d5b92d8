"""`schedule ...`: standing requests."""

import asyncio

from bot.commands.call import Call
from bot.commands.notes import as_a_message, carried_out, writer_for
from bot.commands.spec import ROOT, Command, Kind, Parameter, Refusal, UsageError
from bot.commands.values import whole_number
from core.reminders.moments import Setting
from core.reminders.notes import FURTHEST, Add, Details, Note
from core.reminders.times import read_reminder
from core.text.excerpts import excerpt, plain_name
from core.text.secrets import without_secrets


async def _add(call: Call, when: str, request: str) -> str:
    writer = await writer_for(call)
    setting = Setting(writer.now, is_own_zone=writer.is_own_zone)
    found = (await asyncio.to_thread(read_reminder, when, setting)).moments
    if len(found) != 1 or found[0].due - call.now > FURTHEST:
        raise UsageError("I cannot tell one time from that; write it like every Friday at 16:00.")
    details = Details(repeat=found[0].repeat, is_for_the_channel=True, is_a_request=True)
    await call.audit("scheduled a request", call.space.channel)
    added = Add(without_secrets(request), found[0].due, details)
    return await carried_out(call, as_a_message(call), [added])


async def _scheduled(call: Call) -> list[Note]:
    """Also the reminders that members have set for a whole channel."""
    notes = await call.store.notes.reminders(call.server)
    return [n for n in notes if n.details.is_for_the_channel and await call.can_see(n.message)]


async def _list(call: Call) -> str:
    notes, writer, lines = await _scheduled(call), await writer_for(call), []
    for number, (note, row) in enumerate(zip(notes, writer.listed(notes), strict=True), 1):
        place = await call.name_of(note.message.space.channel)
        lines.append(f"{number}. {row}, in {place}, by {plain_name(note.message.author.name)}")
    return "\n".join(lines) or f"Nothing is scheduled. `/{ROOT} schedule add` adds a request."


async def _remove(call: Call, number: str) -> str:
    notes = await _scheduled(call)
    if not 0 < (place := whole_number(number)) <= len(notes):
        raise Refusal(f"Nothing has that number; `/{ROOT} schedule list` shows them.")
    await call.store.notes.drop([note := notes[place - 1]])
    await call.pipeline.scheduler.refresh(call.server)
    await call.audit("removed a scheduled request", note.message.space.channel)
    return f"I dropped {excerpt(note.text)}."


COMMANDS = [
    Command(
        "schedule add",
        "Have a request answered here on a schedule",
        _add,
        [
            Parameter("when", "Such as every Friday at 16:00", Kind.TEXT, required=True),
            Parameter(
                "request", "Such as: what did we decide this week?", Kind.TEXT, required=True
            ),
        ],
    ),
    Command("schedule list", "List what is scheduled", _list),
    Command(
        "schedule remove",
        "Stop one",
        _remove,
        [Parameter("number", "Its number in the list", required=True)],
    ),
]
