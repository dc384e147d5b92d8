"""A stream for any platform that can edit a message."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace

from bot.errors import DeliveryError
from core.conversation.events import Content, Message


@dataclass(kw_only=True)
class EditedStream:
    split: Callable[[str], Sequence[str]]
    send: Callable[[int, str], Awaitable[Message]]
    """It is given the part's place in the reply, and its text."""
    edit: Callable[[int, Message], Awaitable[None]]
    seconds_between: float
    parts: list[Message] = field(default_factory=list)
    _is_in_doubt: bool = False

    async def show(self, text: str, is_final: bool) -> None:
        if self._is_in_doubt:
            raise DeliveryError("A part of a reply may have arrived, so it is not sent again.")
        texts = self.split(text)
        for index, part in enumerate(texts):
            if index == len(self.parts):
                self._is_in_doubt = True
                self.parts.append(await self.send(index, part))
                self._is_in_doubt = False
            elif part != self.parts[index].text:
                await self.edit(index, edited := replace(self.parts[index], content=Content(part)))
                self.parts[index] = edited
        if is_final:
            del self.parts[len(texts) :]
