"""The commands of `me` for notes and reminders."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from bot.commands.call import Call
from bot.commands.spec import ROOT, Command, Kind, Parameter, Refusal, UsageError
from bot.commands.values import counted, whole_number
from core.conversation.events import Content, Message
from core.reminders.moments import Setting
from core.reminders.notes import SCHEDULED, Action, GiveTime, Move, Note, State
from core.reminders.requests import NoteRequest
from core.reminders.wording import NoteWriter
from core.reminders.zones import zones_in
from core.text.excerpts import excerpt, plain_name
from core.text.phrases import Phrase

_NO_SUCH = f"You have no note of that number; `/{ROOT} me notes` lists them."


async def notes_of(call: Call) -> list[Note]:
    return [
        note
        for server in call.own_servers
        for note in await call.store.notes.of(server, call.caller.id)
    ]


async def writer_for(call: Call) -> NoteWriter:
    return await call.pipeline.notes.zones.writer_for(call.caller, call.server, await call.rules())


async def carried_out(call: Call, asked: Message, actions: Sequence[Action]) -> str:
    notes, writer = call.pipeline.notes, await writer_for(call)
    receipts = await notes.carry_out(asked, actions, writer, await call.rules())
    return "\n".join(receipt.text for receipt in receipts)


def as_a_message(call: Call, text: str = "") -> Message:
    """It stands for the command, which is no message on the platform."""
    key = f"{SCHEDULED}{call.now.timestamp():.3f}"
    return Message(call.space, key, call.now, call.caller, Content(text), call.visibility)


async def _listed(call: Call) -> list[Note]:
    """Their own, and then those that others have set for them."""
    every = await call.store.notes.reminders(call.server)
    theirs = [n for n in every if n.details.whom == call.caller and await call.can_see(n.message)]
    return [*await notes_of(call), *theirs]


async def _numbered(call: Call, number: str) -> Note:
    notes = await _listed(call)
    if not 0 < (place := whole_number(number)) <= len(notes):
        raise Refusal(_NO_SUCH)
    return notes[place - 1]


async def _list(call: Call) -> str:
    if not (notes := await _listed(call)):
        return 'I hold no note or reminder of yours. Tell me "remember that …" or "remind me at …".'
    lines, writer = [], await writer_for(call)
    for number, note in enumerate(notes, 1):
        owner = note.message.author
        row = writer.listed([note])[0] if note.due_at else excerpt(note.text, 300)
        lines.append(
            f"{number}. {row}" + f", from {plain_name(owner.name)}" * (owner != call.caller)
        )
    return "\n".join((*lines, f"`/{ROOT} me discard NUMBER` drops one, and `me move` moves one."))


async def _discard(call: Call, number: str) -> str:
    notes = await _listed(call) if number.lower() == "all" else [await _numbered(call, number)]
    return await _dropped(call, notes)


async def _dropped(call: Call, notes: Sequence[Note]) -> str:
    await call.store.notes.drop(notes)
    for note in notes:
        await call.pipeline.notes.changed(note.message.space, note.message.author)
    await call.store.erasure.scrub()
    dropped = excerpt(notes[0].message.text) if len(notes) == 1 else counted(len(notes), "note")
    return f"I dropped {dropped}."


async def _move(call: Call, number: str, when: str) -> str:
    note = await _numbered(call, number)
    if not note.due_at or note.message.author != call.caller:
        raise Refusal("That is no reminder of your own, so I cannot move it.")
    return await _moved(call, note, when)


async def _snooze(call: Call, length: str = "10 min") -> str:
    posted = [note for note in await _in_question(call) if note.posted_at]
    if not posted:
        raise Refusal("No reminder of yours has gone off here in the last day.")
    return await _moved(
        call, max(posted, key=lambda note: note.touched_at), length, is_a_snooze=True
    )


async def _moved(call: Call, note: Note, when: str, is_a_snooze: bool = False) -> str:
    writer = await writer_for(call)
    request = NoteRequest(when, Setting(writer.now, is_own_zone=writer.is_own_zone), [note])
    plan = await asyncio.to_thread(request.moved, note, is_a_snooze)
    if not isinstance(plan[0], Move) and len(plan) == 1:
        raise UsageError("I cannot tell one time from that; write it like 2 hours or Friday 15:00.")
    return await carried_out(call, note.message, plan)


async def _choose(call: Call, number: str) -> str:
    untimed = [note for note in await _in_question(call) if note.state is State.UNTIMED]
    if not untimed or not 0 < (place := whole_number(number)) <= len(untimed[-1].details.choices):
        raise Refusal("I am waiting for no such choice from you.")
    given = GiveTime(untimed[-1], untimed[-1].details.choices[place - 1])
    return await carried_out(call, untimed[-1].message, [given])


async def _stop(call: Call) -> str:
    """Whoever set it may stop it, and so may the member whom it is for."""
    request_id = await _request_behind(call)
    notes = [
        note
        for note in await _listed(call)
        if note.details.repeat and (note.message.id == request_id if request_id else note.posted_at)
    ]
    if not notes:
        raise Refusal(f"That is no repeating reminder of yours; `/{ROOT} me notes` lists them.")
    return await _dropped(call, [max(notes, key=lambda note: note.touched_at)])


async def _in_question(call: Call) -> list[Note]:
    """Their notes in this channel. From a button, those of the request that it is about."""
    notes = await call.store.notes.of(call.server, call.caller.id, only_held=False)
    here = (note for note in notes if note.message.space.parent == call.space.parent)
    request_id = await _request_behind(call)
    return [note for note in here if request_id in ("", note.message.id)]


async def _request_behind(call: Call) -> str:
    if not call.target:
        return ""
    return await call.store.posts.answered_by(call.target.space, call.target.id) or call.target.id


async def _undo(call: Call) -> str:
    """From a receipt's button or menu it undoes that one, and otherwise the latest here."""
    done = await call.pipeline.notes.undo(call.space, call.caller, await _request_behind(call))
    return done.in_language("en")


async def _time_zone(call: Call, zone: str = "") -> str:
    found = zones_in(zone)
    if zone and zone.lower() != "default" and len(found) != 1:
        raise UsageError(Phrase.WHICH_ZONE.in_language("en"))
    if zone:
        await call.pipeline.notes.zones.set(call.caller, call.server, "".join(found))
    return f"I read your times in {(await writer_for(call)).zone}."


async def _from_others(call: Call, value: str) -> str:
    await call.store.members.change(call.server, call.caller.id, refuses_reminders=value == "off")
    if value == "on":
        return "Others may set reminders for you, where an admin allows that."
    await call.store.notes.drop_those_for(call.server, call.caller.id)
    return "Nobody else can set a reminder for you now, and any that were set are dropped."


def _for_members(
    name: str, about: str, run: Callable[..., Awaitable[str]], *parameters: Parameter
) -> Command:
    return Command(name, about, run, parameters, for_admins=False)


_NUMBER = Parameter("number", "Its number in the list", required=True)
COMMANDS = [
    _for_members("me undo", "Take back your last change to a reminder or a note", _undo),
    _for_members("me notes", "List your notes and reminders", _list),
    _for_members(
        "me discard",
        "Drop a note or a reminder",
        _discard,
        Parameter("number", "Its number in the list, or all", required=True),
    ),
    _for_members(
        "me move",
        "Move a reminder",
        _move,
        _NUMBER,
        Parameter("when", "Its new time", Kind.TEXT, True),
    ),
    _for_members(
        "me snooze",
        "Have your last reminder again",
        _snooze,
        Parameter("length", "Such as 1 hour", Kind.TEXT),
    ),
    _for_members("me stop", "Stop the reminder that last repeated", _stop),
    _for_members("me choose", "Pick one of the times that I offered", _choose, _NUMBER),
    _for_members(
        "me zone",
        "Show or set your time zone",
        _time_zone,
        Parameter("zone", "Such as Asia/Tokyo, or default", Kind.TEXT),
    ),
    _for_members(
        "me from-others",
        "Take or refuse reminders from other members",
        _from_others,
        Parameter("value", "on or off", required=True, choices=["on", "off"]),
    ),
]
