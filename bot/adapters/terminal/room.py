"""What is typed in the terminal room, as events."""

import asyncio
import re
from collections.abc import Callable
from itertools import count
from pathlib import Path

from bot.adapters.local import LocalOutlet
from bot.adapters.local_commands import person_called, run_in_room
from bot.adapters.terminal.screen import line, printable
from bot.commands.spec import Refusal
from bot.runtime.pipeline import Pipeline
from core.clock import Clock
from core.conversation.events import (
    Content,
    Deletion,
    Edit,
    Event,
    Message,
    Person,
    Repinning,
    Space,
    Visibility,
)
from core.conversation.roster import name_key

HELP = """\
  @{bot} TEXT      talk to the bot
  NAME> TEXT       speak as somebody else from now on, as in: bo> hello
  /reply N TEXT    reply to message N
  /edit N TEXT     change message N
  /delete N        delete message N
  /pin N           pin message N, or unpin it
  /chimein ...     a slash command, as in: /chimein why
  /dm TEXT         write to the bot in private
  /quit            leave. Nothing said here is kept"""

_SPEAKER = re.compile(r"(\w[\w.-]{0,30}(?: \w[\w.-]{0,30})?)(?<!-)>(?:\s+|$)")
_ROOM = Space("terminal", "", "main")


class Room:
    def __init__(self, bot_name: str, clock: Clock, write: Callable[[str], None]) -> None:
        self.speaker = person_called("ann")
        self.is_open = True
        self._clock = clock
        self._write = write
        self._ids = map(str, count(1))
        self._messages: dict[str, Message] = {}
        me = Person(name_key(bot_name), bot_name, is_bot=True)
        self.outlet = LocalOutlet(
            me,
            clock,
            lambda reply, message: self._show(message),
            tell=lambda space, text: write(printable(text)),
            next_id=self._ids.__next__,
        )

    def show_help(self) -> None:
        self._write(HELP.format(bot=self.outlet.me.name))

    async def enter(self, typed: str, pipeline: Pipeline) -> Event | None:
        """Act on one typed line."""
        typed = typed.strip()
        if named := _SPEAKER.match(typed):
            self.speaker, typed = person_called(named[1]), typed[named.end() :]
        command, _, rest = typed.partition(" ")
        if not re.fullmatch("/[a-z]+", command):
            return self._say(typed) if typed else None
        if command == "/quit":
            self.is_open = False
        elif command == "/chimein":
            response = await run_in_room(pipeline, self.speaker, _ROOM, rest, _read_file)
            answer = response.text + (f"\n{response.file[1].decode()}" if response.file else "")
            self._write(printable(f"{self.speaker.name}, in private: {typed}\n{answer}"))
        elif command == "/dm" and rest:
            return self._say(rest, Space("terminal", "", f"dm-{self.speaker.id}"))
        elif command in ("/reply", "/edit", "/delete", "/pin"):
            return self._about_message(command, *rest.strip().partition(" ")[::2])
        else:
            self.show_help()
        return None

    def _about_message(self, command: str, number: str, text: str) -> Event | None:
        target = self._messages.get(number)
        if target is None:
            self._write(f"There is no message {number!r}; give a number shown in brackets.")
        elif command == "/delete":
            del self._messages[number]
            self.outlet.pinned = [m for m in self.outlet.pinned if m.id != number]
            self._write(f"[{number}] (deleted)")
            return Deletion(target.space, number, self._clock.now())
        elif command == "/pin":
            is_pinned = self.outlet.toggle_pin(target)
            self._write(f"[{number}] ({'pinned' if is_pinned else 'unpinned'})")
            return Repinning(target.space, self._clock.now())
        elif not text:
            self._write(f"Write the text after the number: {command} {number} TEXT")
        elif command == "/edit":
            self._write(f"[{number}] (edited)")
            return Edit(target.space, number, self._clock.now(), Content(text))
        else:
            return self._say(text, target.space, target)
        return None

    def _say(self, text: str, space: Space = _ROOM, target: Message | None = None) -> Message:
        message = Message(
            space=space,
            id=next(self._ids),
            time=self._clock.now(),
            author=self.speaker,
            content=Content(text),
            visibility=Visibility.PUBLIC if space == _ROOM else Visibility.DM,
            reply_to=target.id if target else None,
            reply_to_author=target.author if target else None,
        )
        self._show(message)
        return message

    def _show(self, message: Message) -> None:
        self._messages[message.id] = message
        self._write(f"[{message.id}] {line(message)}")


async def _read_file(reference: str) -> tuple[str, bytes]:
    path = Path(reference)
    try:
        return path.name, await asyncio.to_thread(path.read_bytes)
    except OSError as error:
        raise Refusal(f"Cannot read {path}: {error.strerror}; check the path.") from None
