"""Serving the room: its files, which hold no data, and one socket for each page."""

import asyncio
import errno
import logging
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from aiohttp import WSCloseCode, WSMsgType, web
from pydantic import ValidationError

from bot.adapters.web.access import Access
from bot.adapters.web.board import Visitor
from bot.adapters.web.requests import LARGEST_FILE, LONGEST_TEXT, REQUEST
from bot.adapters.web.room import Room
from bot.commands.spec import Refusal
from bot.concurrency import first_of
from bot.console.server import FOLDER, LARGEST_REQUEST, console_routes
from bot.errors import SettingsError
from bot.pages.serving import address_of, file_routes, guard
from bot.runtime.services import Services
from bot.settings.model import WebSettings

_log = logging.getLogger(__name__)

_NEEDS_TOKEN = 4401
_SECONDS_FOR_TOKEN = 10
_MOST_PAGES = 200


def listening_socket(settings: WebSettings) -> socket.socket:
    """If the default port is taken, any free one will do."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE and "port" not in settings.model_fields_set:
            return socket.create_server((settings.host, 0), family=family)
        why = (error.strerror or "").partition(" (")[0]
        raise SettingsError(
            f"Cannot serve the room on {settings.host}, port {settings.port} ({why}); "
            "choose another --host or --port."
        ) from None


@asynccontextmanager
async def serving(services: Services, listener: socket.socket) -> AsyncIterator[str]:
    """Yields the room's address."""
    room = Room(services)
    access = Access(services.settings.web)
    check = guard(access.knows_host, "add it to names in [web]")
    app = web.Application(middlewares=[check], client_max_size=LARGEST_REQUEST)
    app.add_routes([web.get("/socket", _Site(room, access).connect)])
    app.add_routes(file_routes("/", "room.html", "room.css", "composer.js", "room.js"))
    app.add_routes(console_routes(services.shared.console, has_a_room=True))
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
    await runner.setup()
    try:
        async with room.open():
            await web.SockSite(runner, listener).start()
            address = address_of(*listener.getsockname()[:2])
            services.shared.console.address = f"{address}{FOLDER}"
            yield address
    finally:
        await runner.cleanup()


class _Site:
    def __init__(self, room: Room, access: Access) -> None:
        self._room = room
        self._access = access

    async def connect(self, request: web.Request) -> web.WebSocketResponse:
        """The first frame is the access token, which so stays out of addresses and their logs."""
        page = web.WebSocketResponse(heartbeat=30, max_msg_size=2 * LARGEST_FILE, compress=False)
        await page.prepare(request)
        token = None
        with suppress(TimeoutError, TypeError):
            token = await page.receive_str(timeout=_SECONDS_FOR_TOKEN)
        if token is None or not self._access.admits(token):
            await page.close(code=_NEEDS_TOKEN)
        elif len(self._room.board.visitors) >= _MOST_PAGES:
            await page.close(code=WSCloseCode.TRY_AGAIN_LATER)
        else:
            await self._attend(page)
        return page

    async def _attend(self, page: web.WebSocketResponse) -> None:
        visitor = Visitor()

        async def write() -> None:
            with suppress(ConnectionError):
                while True:
                    await page.send_json(await visitor.frames.get())

        async def read() -> None:
            async for frame in page:
                if frame.type is WSMsgType.TEXT:
                    # A page that closes must not cut short what it has begun.
                    await asyncio.shield(self._act(visitor, frame.data))

        try:
            await self._room.enter(visitor)
            await first_of(write(), read(), visitor.fell_behind.wait())
        finally:
            self._room.leave(visitor)

    async def _act(self, visitor: Visitor, frame: str) -> None:
        try:
            await self._room.act(visitor, REQUEST.validate_json(frame))
        except ValidationError as error:
            visitor.send("refused", text=_complaint(error))
        except Refusal as refusal:
            visitor.send("refused", text=str(refusal))
        except Exception:
            _log.exception("A request from the web room failed.")
            visitor.send("refused", text="Something went wrong. The bot's log says what.")


def _complaint(error: ValidationError) -> str:
    first = error.errors()[0]
    if first["type"] == "value_error":
        return first["msg"].removeprefix("Value error, ")
    if first["type"] == "string_too_long":
        return f"A message may hold {LONGEST_TEXT:,} characters; shorten it."
    return "The room did not understand that; reload the page."
