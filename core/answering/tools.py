"""The bot's own tools, as a large model is told of them. Every word here is in each prompt."""

import re
from typing import Any, ClassVar, get_args

from pydantic import BaseModel, Field

from core.prompts.request import Tool

_JSON_TYPES: dict[object, str] = {str: "string", int: "integer", bool: "boolean"}


class Call(BaseModel):
    """The arguments of one call. A subclass's name and docstring are its tool's."""

    changes: ClassVar[str] = ""
    """If it changes something, what the member must have asked for."""

    @classmethod
    def tool(cls) -> Tool:
        properties: dict[str, Any] = {}
        for name, field in cls.model_fields.items():
            kind = _JSON_TYPES[next(iter(get_args(field.annotation)), field.annotation)]
            about = {"description": field.description} if field.description else {}
            properties[name] = {"type": kind, **about}
        required = [name for name, field in cls.model_fields.items() if field.is_required()]
        schema = {"type": "object", "properties": properties, "required": required}
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", cls.__name__).lower()
        return Tool(name, " ".join((cls.__doc__ or "").split()), schema)


class SearchDocuments(Call):
    """Search the group's documents, in their own language and terms."""

    query: str
    page: int | None = None


class ReadSection(Call):
    """Read the whole of a document's section."""

    number: int
    page: int | None = None


class MessageFilter(Call):
    person: str | None = None
    channel: str | None = None
    since: str | None = Field(None, description="YYYY-MM-DD [HH:MM]")
    until: str | None = Field(None, description="inclusive")
    page: int | None = None


class SearchMessages(MessageFilter):
    """Find the earlier messages that best match some words."""

    query: str


class ReadMessages(MessageFilter):
    """Read or count all messages that pass the filters, threads included."""

    contains: str | None = Field(None, description="exact text; a|b for either")
    around: int | None = Field(None, description="a message's number: its thread or surroundings")
    count_only: bool | None = None


class Change(Call):
    then_reply: bool = Field(description="true only if the message also asks for something else")


class Timed(Change):
    at: str | None = Field(None, description="YYYY-MM-DD HH:MM, on the asker's clock")
    zone: str | None = Field(None, description="IANA name. Only if they gave one")
    in_minutes: int | None = None


class SetReminder(Timed):
    """Set a reminder. If the time is missing or could be read two ways, ask instead."""

    changes = "set a reminder, or post something on a schedule"
    text: str = Field(description="its subject")
    repeat: str | None = Field(None, description="day, week, month, 2 weeks, 3 hours, or mon,thu")
    until: str | None = Field(None, description="YYYY-MM-DD")
    whom: str | None = Field(None, description="if not the asker: a name, or channel")
    is_task: bool | None = Field(None, description="text is a request that you answer each time")


class ChangeReminder(Timed):
    """Move, snooze or reword one of the asker's reminders."""

    changes = "change a reminder"
    id: str
    text: str | None = None


class KeepNote(Change):
    """Keep a note that the asker wants you to remember."""

    changes = "remember something, or change what it remembers"
    text: str
    replaces: str | None = Field(None, description="an older note's id")
    for_channel: bool | None = Field(None, description="a fact for everybody here")


class SetTimeZone(Change):
    """Record the time zone that the asker says they are in."""

    changes = "use their time zone"
    zone: str = Field(description="IANA name")


class Cancel(Change):
    """Cancel a reminder, or forget a note."""

    changes = "cancel a reminder or forget something"
    id: str = Field(description="or all, for every reminder")


class ListRemindersAndNotes(Call):
    """List the asker's reminders and notes, if they are not shown."""


class Undo(Change):
    """Take back the last change to the asker's reminders or notes."""

    changes = "undo something"


class MarkWrong(Change):
    """Record that the asker says your last answer was wrong."""

    changes = "accept that its last answer was wrong"
