"""Rows that wait in memory, to be written together just before the database is next used.

Only a scratch database has any, since a crash would lose them. Whatever reads or changes a row
finds it there, so nothing else needs to know.
"""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy.ext.asyncio import AsyncConnection

from storage.schema import decisions, messages

Key = tuple[str, ...]
"""The values of MESSAGE_KEY."""
Values = dict[str, Any]


@dataclass
class Unwritten:
    known_to_be_new: set[Key] = field(default_factory=set)
    """Messages that are expected, and have been neither stored nor deleted."""
    messages: dict[Key, Values] = field(default_factory=dict)
    decisions: dict[Key, Values] = field(default_factory=dict)
    """On those messages."""

    async def write(self, connection: AsyncConnection) -> None:
        held = ((messages, self.messages), (decisions, self.decisions))
        self.messages, self.decisions = {}, {}
        for table, rows in held:
            if rows:
                await connection.execute(table.insert(), [*rows.values()])
