"""Serving the console.

A page sends its session in a header, never in a cookie, so no other site can act with it.
"""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial

from aiohttp import web
from pydantic import ValidationError
from yarl import URL

from bot.commands.call import Call, LastingDesk
from bot.commands.spec import Refusal
from bot.console.actions import ACTIONS
from bot.console.gaps import gaps
from bot.console.inbox import inbox
from bot.console.overview import overview
from bot.console.replies import replies
from bot.console.requests import Asking, Page
from bot.console.settings import settings, visitor
from bot.console.sources import sources, trial
from bot.errors import SettingsError
from bot.pages.serving import HEADERS, address_of, file_routes, guard, is_known_host
from bot.pages.views import View
from bot.runtime.console_keys import ConsoleKeys
from bot.runtime.services import Services
from storage.documents.reading import LARGEST_UPLOAD

_log = logging.getLogger(__name__)

FOLDER = "console/"
LARGEST_REQUEST = LARGEST_UPLOAD * 3 // 2
"""A file grows by a third in JSON."""

_PAGES: dict[str, Page] = {
    page.__name__: page
    for page in (visitor, inbox, overview, gaps, sources, trial, replies, settings, *ACTIONS)
}
_FILES = ("console.css", "console-parts.js", "console-pages.js", "console.js")
_ENDED = "This link has been used, or its time is up. Run `/chimein console` for a new one."
_FROM_THE_ROOM = "Go to the room, and choose **Console** there."
_UNCHECKED = "I could not check your rights with the platform. Try again in a moment."


class _ShutOut(Refusal):
    """The session is over."""


@asynccontextmanager
async def console_served(services: Services) -> AsyncIterator[None]:
    """Serves nothing unless a port is set."""
    own, keys = services.settings.console, services.shared.console
    if not own.port:
        yield
        return
    names = {own.host.lower(), URL(own.url or "").host or own.host}
    knows_host = partial(is_known_host, names=names, by_address=True)
    check = guard(knows_host, "set url in [console]", own.url or "")
    app = web.Application(middlewares=[check], client_max_size=LARGEST_REQUEST)
    app.add_routes([web.get("/", _to_the_console), *console_routes(keys, has_a_room=False)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, own.host, own.port).start()
        except OSError as error:
            raise SettingsError(
                f"Cannot serve the console on {own.host}:{own.port} ({error.strerror}); "
                "set another host or port in [console]."
            ) from None
        keys.address = f"{(own.url or address_of(own.host, own.port)).rstrip('/')}/{FOLDER}"
        yield
    finally:
        keys.address = ""
        await runner.cleanup()


def console_routes(keys: ConsoleKeys, has_a_room: bool) -> list[web.RouteDef]:
    async def answer(request: web.Request) -> web.Response:
        name, key = request.match_info["name"], request.headers.get("Authorization", "")
        key = key.removeprefix("Bearer ")
        try:
            if name == "enter":
                if not (session := keys.session_from(key)):
                    raise _ShutOut(_ENDED)
                return _json({"session": session, "hasRoom": has_a_room})
            if name == "leave":
                keys.end(key)
                return _json({})
            call = await _as_they_now_stand(keys.grant_of(key))
            if name not in _PAGES:
                raise Refusal("The console has no such page; reload it.")
            return _json(await _PAGES[name](call, Asking.model_validate_json(await request.read())))
        except _ShutOut as refusal:
            keys.end(key)
            return _json(
                {"shutOut": _FROM_THE_ROOM if has_a_room else str(refusal), "hasRoom": has_a_room},
                401,
            )
        except web.HTTPRequestEntityTooLarge:
            return _json({"refused": f"That file is over {LARGEST_UPLOAD >> 20} MB; split it."})
        except ValidationError:
            return _json({"refused": "The console did not understand that; reload the page."})
        except Refusal as refusal:
            return _json({"refused": str(refusal)})
        except Exception:
            _log.exception("A request from the console failed.")
            return _json({"refused": "Something went wrong. The bot's log says what."})

    files = file_routes(f"/{FOLDER}", "console.html", *_FILES)
    return [*files, web.post(f"/{FOLDER}api/{{name}}", answer)]


async def _as_they_now_stand(granted: Call | None) -> Call:
    if not granted or granted.pipeline.is_closed or not isinstance(granted.desk, LastingDesk):
        raise _ShutOut(
            "Run `/chimein console` on your server, and open the link that it gives you."
        )
    try:
        desk = await granted.desk.afresh()
        is_admin = await desk.is_admin()
    except Refusal as refusal:
        raise _ShutOut(str(refusal)) from None
    except Exception as error:
        _log.warning("Could not check who is an admin (%s).", type(error).__name__)
        raise Refusal(_UNCHECKED) from None
    if not is_admin:
        raise _ShutOut("You are no longer an admin of that server.")
    return replace(granted, desk=desk, target=None, is_in_the_channel=False, _readable={})


async def _to_the_console(request: web.Request) -> web.Response:
    raise web.HTTPFound(FOLDER)


def _json(view: View, status: int = 200) -> web.Response:
    return web.json_response(view, status=status, headers=HEADERS | {"Cache-Control": "no-store"})
