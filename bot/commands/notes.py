"""`me notes`, `me discard` and `undo`"""

from zoneinfo import ZoneInfo

from bot.commands.call import Call
from bot.commands.spec import ROOT, Command, Parameter, Refusal
from bot.commands.values import counted, whole_number
from core.reminders.notes import Note
from core.text.excerpts import excerpt


async def notes_of(call: Call) -> list[Note]:
    return [
        note
        for server in call.own_servers
        for note in await call.store.notes.of(server, call.caller.id)
    ]


async def _list(call: Call) -> str:
    if not (notes := await notes_of(call)):
        return 'I hold no note or reminder of yours. Tell me "remember that …" or "remind me at …".'
    zone, lines = ZoneInfo((await call.rules()).time_zone), []
    for number, note in enumerate(notes, 1):
        due = note.due_at and note.due_at.astimezone(zone)
        when = f", due {due.day} {due:%b %H:%M} {zone}" if due else ""
        lines.append(f"{number}. {excerpt(note.message.text, 300)}{when}")
    return "\n".join((*lines, f"`/{ROOT} me discard NUMBER` drops one."))


async def _discard(call: Call, number: str) -> str:
    notes = await notes_of(call)
    if number.lower() != "all":
        if not 0 < (place := whole_number(number)) <= len(notes):
            raise Refusal(f"You have no note of that number; `/{ROOT} me notes` lists them.")
        notes = [notes[place - 1]]
    await call.store.notes.drop(notes)
    await call.store.erasure.scrub()
    dropped = excerpt(notes[0].message.text) if len(notes) == 1 else counted(len(notes), "note")
    return f"I dropped {dropped}."


async def _undo(call: Call) -> str:
    """From a receipt's button or menu it undoes that one, and otherwise the latest here."""
    request_id = ""
    if call.target:
        reply = await call.store.posts.reply_holding(call.target.space, call.target.id)
        request_id = reply[0].answers_id if reply else call.target.id
    return (await call.pipeline.notes.undo(call.space, call.caller, request_id)).in_language("en")


COMMANDS = [
    Command(
        "undo",
        "Take back your last change to a reminder or a note",
        _undo,
        for_admins=False,
    ),
    Command("me notes", "List your notes and reminders", _list, for_admins=False),
    Command(
        "me discard",
        "Drop a note or a reminder",
        _discard,
        [Parameter("number", "Its number in the list, or all", required=True)],
        for_admins=False,
    ),
]
