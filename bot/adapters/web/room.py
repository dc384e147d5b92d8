"""What visitors do in the web room, as events and commands."""

import asyncio
import base64
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace

from pydantic import ValidationError

from bot.adapters.demo import has_demo_docs, sample_for
from bot.adapters.local_commands import person_called, run_in_room
from bot.adapters.web.board import Board, Visitor
from bot.adapters.web.requests import (
    LARGEST_FILE,
    LONGEST_TEXT,
    OnMessage,
    Press,
    Request,
    Say,
    Set,
    Upload,
)
from bot.commands.catalogue import catalogue
from bot.commands.spec import Kind, Refusal, Response
from bot.commands.typed import command_in
from bot.pages.views import Seen, View, milliseconds
from bot.runtime.live import LiveDriver
from bot.runtime.services import Services
from bot.settings.layers import SERVER
from core.conversation.events import (
    Content,
    Deletion,
    Message,
    Person,
    Repinning,
    Space,
    Visibility,
)
from core.evidence import Post
from core.policy.rules import Mode

_ROOM = Space("web", "", "main")
_SAMPLE_PAUSE_SECONDS = 2.5


class Room:
    def __init__(self, services: Services) -> None:
        self._settings, self._store, self._shared = (
            services.settings,
            services.store,
            services.shared,
        )
        self._commands = catalogue(self._settings.generators)
        self.board = Board(replace(person_called(self._settings.name), is_bot=True))
        self._driver = LiveDriver(services, self.board, watcher=self.board)
        self._pipeline = self._driver.pipeline
        self._has_a_zone = "time_zone" in self._settings.model_fields_set
        self._sample: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def open(self) -> AsyncIterator[None]:
        async with self._driver.running():
            updates = asyncio.create_task(self._send_changes())
            try:
                yield
            finally:
                tasks = [updates, *filter(None, [self._sample])]
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)

    async def enter(self, visitor: Visitor) -> None:
        state, board = await self._state(), self.board
        commands = [
            {"name": c.name, "usage": c.usage, "about": c.description}
            | {"takesFile": any(parameter.kind is Kind.FILE for parameter in c.parameters)}
            for c in self._commands
        ]
        board.visitors.add(visitor)
        visitor.send(
            "welcome",
            bot=board.me.name,
            hasDemoDocs=has_demo_docs(self._settings),
            limits={"text": LONGEST_TEXT, "file": LARGEST_FILE},
            commands=commands,
            messages=[board.view(seen) for seen in board.seen.values()],
            state=state,
        )

    def leave(self, visitor: Visitor) -> None:
        self.board.visitors.discard(visitor)
        self.board.changed.set()

    async def act(self, visitor: Visitor, request: Request) -> None:
        """Raises `Refusal`."""
        person = person_called(request.name)
        if person == self.board.me:
            raise Refusal(f"{person.name} is the bot's name; choose another.")
        visitor.name, self.board.zones[person.id] = person.name, request.zone
        await self._take_the_first_zone(request.zone)
        match request:
            case Say() if (line := command_in(self._commands, request.text)) is not None:
                response = await self._command(person, line, request.file)
                name, content = response.file or ("", b"")
                file = name and {"name": name, "content": base64.b64encode(content).decode()}
                visitor.send("private", asked=request.text, text=response.text, file=file)
            case Say() if request.text.strip():
                await self._say(person, request.text.strip(), request.reply_to)
            case Set():
                response = await self._command(person, f"set {request.setting} {request.value}")
                self.board.broadcast("notice", by=person.name, text=response.text)
            case OnMessage(type="allow" | "decline"):
                if (answer := self.board.approvals.get((person.id, request.id))) is None:
                    raise Refusal("Only the visitor who asked can decide this.")
                if not answer.done():
                    answer.set_result(request.type == "allow")
            case Press():
                seen = self.board.seen.get(request.id)
                if not seen or request.button >= len(seen.buttons):
                    raise Refusal("That message is gone.")
                button = seen.buttons[request.button]
                response = await self._command(person, button.command, target=seen.message)
                visitor.send("private", asked=button.label, text=response.text, file="")
            case OnMessage():
                await self._change(request)
            case _ if request.type == "typing":
                self.board.broadcast("typing", name=person.name, on=True)
                return
            case _ if request.type == "console":
                key = re.search("#key=\\w+", (await self._command(person, "console")).text)
                visitor.send("console", key=key[0] if key else "")
            case _ if request.type == "sample" and not self._sample:
                self._sample = asyncio.create_task(self._play_sample())
        self.board.changed.set()

    async def _take_the_first_zone(self, zone: str) -> None:
        """The room has one clock. Unless that is set, it is the first visitor's."""
        if zone and not self._has_a_zone:
            self._has_a_zone = True
            with suppress(ValidationError):
                await self._pipeline.services.rulebook.set(_ROOM.home, SERVER, "time_zone", zone)

    async def _say(self, person: Person, text: str, reply_to: str | None = None) -> None:
        target = seen.message if (seen := self.board.seen.get(reply_to or "")) else None
        async with self._driver.in_order(_ROOM.channel):
            message = Message(
                space=_ROOM,
                id=self.board.next_id(),
                time=self._pipeline.clock.now(),
                author=person,
                content=Content(text),
                reply_to=target.id if target else None,
                reply_to_author=target.author if target else None,
            )
            self.board.show(Seen(message))
            await self._driver.receive(message)

    async def _change(self, request: OnMessage) -> None:
        board, now = self.board, self._pipeline.clock.now()
        async with self._driver.in_order(_ROOM.channel):
            if (seen := board.seen.get(request.id)) is None:
                raise Refusal("That message is gone.")
            if request.type == "delete":
                board.remove(request.id)
                await self._driver.receive(Deletion(_ROOM, request.id, now))
            else:
                board.toggle_pin(seen.message)
                board.show(seen)
                await self._driver.receive(Repinning(_ROOM, now))

    async def _command(
        self, caller: Person, line: str, upload: Upload | None = None, target: Message | None = None
    ) -> Response:
        async def find_file(reference: str) -> tuple[str, bytes]:
            """Only what the browser sent. A visitor may not name a path on this machine."""
            if upload is None:
                raise Refusal("Send the command without a file name, and then choose the file.")
            return upload.name, upload.content

        board, members = self.board, self._store.members
        shown = [Post.of(seen.message) for seen in board.seen.values()]
        people = [
            *(post.author for post in shown),
            *(person_called(v.name) for v in board.visitors),
        ]
        stored, before = (
            await self._store.messages.get_all(shown),
            await members.status(_ROOM.home, caller.id),
        )
        response = await run_in_room(self._pipeline, caller, _ROOM, line, find_file, people, target)
        after = await members.status(_ROOM.home, caller.id)
        if after.forgotten_at != before.forgotten_at and after.opted_out >= before.opted_out:
            erased = stored.keys() - await self._store.messages.get_all(shown)
            board.erase(caller, {post.id for post in erased})
        return response

    async def _play_sample(self) -> None:
        """It shows most in `help` mode, so the room is in that mode meanwhile."""
        me, mode = self.board.me, (await self._pipeline.rules.at(_ROOM, Visibility.PUBLIC)).mode
        try:
            if mode is not Mode.HELP:
                await self._command(me, "set mode help")
                self.board.broadcast("notice", text="The sample plays in help mode.")
                self.board.changed.set()
            for speaker, text in sample_for(me.name):
                await self._replies_given(unprompted_too="@" in text)
                self.board.broadcast("typing", name=speaker, on=True)
                await asyncio.sleep(_SAMPLE_PAUSE_SECONDS)
                await self._say(person_called(speaker), text)
            await self._replies_given(unprompted_too=True)
            is_unchanged = (
                await self._pipeline.rules.at(_ROOM, Visibility.PUBLIC)
            ).mode is Mode.HELP
            if mode is not Mode.HELP and is_unchanged:
                await self._command(me, f"set mode {mode}")
                self.board.broadcast("notice", text=f"The room is back in {mode} mode.")
        finally:
            self._sample = None
            self.board.changed.set()

    async def _replies_given(self, unprompted_too: bool) -> None:
        await asyncio.sleep(0.1)
        while self._pipeline.agenda.select(lambda i: unprompted_too or not i.reason.is_unprompted):  # noqa: ASYNC110
            await asyncio.sleep(0.1)

    async def _send_changes(self) -> None:
        for loading in self._shared.loading.values():
            loading.add_done_callback(lambda _: self.board.changed.set())
        while await self.board.changed.wait():
            self.board.changed.clear()
            self.board.broadcast("state", state=await self._state())

    async def _state(self) -> View:
        rules = await self._pipeline.rules.at(_ROOM, Visibility.PUBLIC)
        now = self._pipeline.clock.now()
        waiting = self._pipeline.agenda.select(lambda intent: intent.reason.is_unprompted)
        hushed_until = await self._store.replies.hushed_until(_ROOM, now)
        return {
            "zone": rules.time_zone,
            "hushedUntil": hushed_until and milliseconds(hushed_until),
            "drafts": len(await self._store.reviews.waiting(_ROOM.home, now, 99)),
            "now": milliseconds(now),
            "mode": rules.mode,
            "chattiness": rules.chattiness,
            "isInShadow": rules.shadow,
            "mutedUntil": rules.muted_until and milliseconds(rules.muted_until),
            "loading": list(self._shared.loading),
            "isPlaying": self._sample is not None,
            "present": sorted({visitor.name for visitor in self.board.visitors if visitor.name}),
            "waiting": [
                {"id": i.message.id, "since": milliseconds(i.formed), "due": milliseconds(i.due)}
                for i in waiting
            ],
        }
