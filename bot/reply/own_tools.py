"""The bot's own tools, for one draft. They show only what `may_see` allows, and change nothing.

A call that would change something is checked and planned here. The plan is carried out only if the
reply is posted, and only if the member's own words asked for it.
"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

from pydantic import ValidationError

from bot.history.messages import MessageHistory
from bot.reply.briefer import Briefer
from bot.reply.reading_tools import ReadingTools, ToolRefusal
from bot.reply.search import Searcher
from bot.reply.usable import UsableEvidence
from core.answering import tools
from core.answering.briefing import id_at
from core.answering.request_kinds import RequestKind
from core.answering.timed_calls import BadTimeError, moment_in
from core.listening.purposes import LIKELY, Purpose, is_likely
from core.prompts.escaping import plain_label
from core.prompts.request import Tool, ToolCall
from core.reminders.moments import Moment
from core.reminders.notes import (
    LONGEST_NOTE,
    Action,
    Add,
    Details,
    Drop,
    Note,
    SetZone,
    State,
    UndoLast,
)
from core.reminders.requests import moving
from core.reminders.zones import zone_called

_PLANNED = "It will be done, and code will add the receipt. Do not mention it."
_MOST_ACTIONS = 5
_SOUNDS_LIKE: dict[type[tools.Call], Sequence[RequestKind]] = {
    tools.SetReminder: [RequestKind.SET_REMINDER, RequestKind.SCHEDULE],
    tools.ChangeReminder: [RequestKind.MOVE_REMINDER, RequestKind.SET_REMINDER],
    tools.KeepNote: [RequestKind.KEEP_NOTE, RequestKind.SHARE_NOTE],
    tools.SetTimeZone: [RequestKind.SET_ZONE],
    tools.Cancel: [RequestKind.CANCEL_REMINDER, RequestKind.DROP_NOTE, RequestKind.CANCEL_ALL],
    tools.Undo: [RequestKind.UNDO],
}


@dataclass(frozen=True, kw_only=True)
class ToolParts:
    """What the tools of every reply share."""

    searcher: Searcher
    history: MessageHistory
    usable: UsableEvidence


class OwnTools:
    def __init__(
        self, parts: ToolParts, briefer: Briefer, is_asked_to: Callable[[str], Awaitable[bool]]
    ) -> None:
        self.actions: list[Action] = []
        self.marks_wrong = False
        self._findings, self._is_asked_to = briefer.findings, is_asked_to
        self._reading = ReadingTools(parts.searcher, parts.history, parts.usable, briefer)
        self._kinds = {kind.tool().name: kind for kind in self._kinds_offered()}
        self._unsettled = 0

    @property
    def offered(self) -> list[Tool]:
        return [kind.tool() for kind in self._kinds.values()]

    @property
    def has_plans(self) -> bool:
        return bool(self.actions or self.marks_wrong)

    @property
    def is_round_settled(self) -> bool:
        """Every call was a change that needs no more words than its receipt."""
        return not self._unsettled

    def begin_round(self, calls: int) -> None:
        self._unsettled = calls
        self._reading.calls_in_round = calls

    async def run(self, call: ToolCall) -> str | None:
        """Its result, or None if it is no tool of the bot's own."""
        if call.name not in self._kinds:
            return None
        try:
            arguments = self._kinds[call.name].model_validate_json(call.arguments or "{}")
            if not isinstance(arguments, tools.Change):
                return await self._reading.run(arguments)
            await self._plan(arguments)
        except ValidationError as error:
            fault = error.errors()[0]
            return f"Bad arguments: {' '.join(map(str, fault['loc']))}: {fault['msg']}."
        except ToolRefusal as refusal:
            return str(refusal)
        self._unsettled -= not arguments.then_reply
        return _PLANNED

    def _kinds_offered(self) -> list[type[tools.Call]]:
        """Only those that could do something here, since each costs tokens."""
        findings = self._findings
        may_act, follows = findings.situation.is_own_request, bool(findings.last_answer_id)
        wanted: dict[type[tools.Call], object] = {
            tools.SearchDocuments: findings.situation.has_documents,
            tools.ReadSection: findings.situation.has_documents,
            tools.SearchMessages: findings.reader,
            tools.ReadMessages: findings.reader,
            tools.SetReminder: may_act,
            tools.KeepNote: may_act,
            tools.SetTimeZone: may_act,
            tools.ChangeReminder: may_act and any(note.due_at for note in findings.notes),
            tools.Cancel: may_act and findings.notes,
            tools.ListRemindersAndNotes: may_act and findings.notes,
            tools.Undo: may_act and (follows or findings.situation.asked.kind is RequestKind.UNDO),
            tools.MarkWrong: may_act and follows,
        }
        return [kind for kind, is_wanted in wanted.items() if is_wanted]

    async def _plan(self, call: tools.Change) -> None:
        actions = [action for action in self._actions_for(call) if action not in self.actions]
        if sum(not isinstance(each, Drop) for each in (*self.actions, *actions)) > _MOST_ACTIONS:
            raise ToolRefusal(f"Not done: one message may make {_MOST_ACTIONS} changes.")
        if not (self._sounds_asked_for(call) or await self._is_asked_to(call.changes)):
            raise ToolRefusal("Not done: the asker's own message does not seem to ask for it.")
        self.actions += actions
        self.marks_wrong |= isinstance(call, tools.MarkWrong)

    def _sounds_asked_for(self, call: tools.Change) -> bool:
        """The small reader sees only the asker's words, so no evidence can have swayed it."""
        situation = self._findings.situation
        if isinstance(call, tools.MarkWrong):
            return is_likely(Purpose.DISPUTES, situation.purposes)
        return (situation.action or situation.asked).chance(*_SOUNDS_LIKE[type(call)]) >= LIKELY

    def _actions_for(self, call: tools.Change) -> list[Action]:
        match call:
            case tools.SetReminder():
                due, repeat = self._moment(call)
                details = replace(
                    self._details(), repeat=repeat, is_by_the_clock=bool(call.at and not call.zone)
                )
                return [Add(_checked(call.text), due, self._for_whom(call, details))]
            case tools.ChangeReminder():
                if not (note := self._note(call.id)).due_at:
                    raise ToolRefusal("Not done: that is a note, and no reminder.")
                moment = self._moment(call) if call.at or call.in_minutes else Moment(note.due_at)
                if not call.text or call.text == note.text:
                    return moving(
                        note, moment, is_a_snooze=bool(note.posted_at and call.in_minutes)
                    )
                repeat = note.details.repeat and note.details.repeat.from_then(moment.due)
                details = replace(note.details, repeat=repeat, request=self._details().request)
                return [Drop(note), Add(_checked(call.text), moment.due, details)]
            case tools.KeepNote():
                replaced: list[Action] = [Drop(self._note(call.replaces))] if call.replaces else []
                details = replace(self._details(), is_for_the_channel=bool(call.for_channel))
                return [*replaced, Add(_checked(call.text), None, details)]
            case tools.SetTimeZone():
                if not (zone := zone_called(call.zone)):
                    raise ToolRefusal("Not done: write zone like Asia/Tokyo.")
                return [SetZone(zone)]
            case tools.Cancel(id="all"):
                held = (note for note in self._findings.notes if note.state is State.HELD)
                return [Drop(note) for note in held if note.due_at]
            case tools.Cancel():
                return [Drop(self._note(call.id))]
            case tools.Undo():
                return [UndoLast()]
        return []

    def _note(self, key: str) -> Note:
        for place, note in enumerate(self._findings.notes):
            if id_at(place) == key:
                return note
        raise ToolRefusal("Not done: the asker has no reminder or note with that id.")

    def _moment(self, call: tools.Timed) -> Moment:
        try:
            return moment_in(call, self._findings.writer.now)
        except BadTimeError as error:
            raise ToolRefusal(f"Not done: {error}.") from None

    def _details(self) -> Details:
        request, writer = self._findings.note_request, self._findings.writer
        return Details(request.text, writer.language, str(writer.zone), about=request.points_at)

    def _for_whom(self, call: tools.SetReminder, details: Details) -> Details:
        name = (call.whom or "").lstrip("@").casefold()
        if call.is_task or name == "channel":
            return replace(details, is_for_the_channel=True, is_a_request=bool(call.is_task))
        people = self._findings.note_request.people
        whom = next(
            (p for p in people if name in (p.name.casefold(), plain_label(p.name).casefold())), None
        )
        if name not in ("", "me", "asker") and not whom:
            raise ToolRefusal(
                "Not done: nobody of that name is here. For the asker, leave whom out."
            )
        return replace(details, whom=whom)


def _checked(text: str | None) -> str:
    if not 0 < len(text := " ".join((text or "").split())) <= LONGEST_NOTE:
        raise ToolRefusal(f"Not done: its text must have 1 to {LONGEST_NOTE} characters.")
    return text
