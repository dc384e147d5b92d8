"""A support server with the demo's manual, and its console."""

import re
import socket
from contextlib import asynccontextmanager

import aiohttp
from yarl import URL

from bot.adapters.demo import DEMO_DOCS
from bot.console.server import console_served
from tests.support.listening import shipped_listener
from tests.support.running import connected, rows, until

UNSURE = "does anyone know why nothing uploads from the office network?"
UNKNOWN = "does anybody know how to flash the firmware of a router?"
SURE = "does anyone know how I can get a deleted file back?"


@asynccontextmanager
async def supported(place, console=None, **settings):
    """With no model. Drafts go to the FAQ channel, which everybody can read."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    defaults = {
        "mode": "help",
        "generator": "none",
        "docs": [{"folder": DEMO_DOCS, "servers": ["*"]}],
        "staff_channel": place.faq,
        "patience_seconds": 0,
        "cooldown_seconds": 0,
        "unprompted_per_hour": 99,
        "share_of_messages": 1,
        "console": {"port": port} | (console or {}),
    }
    async with (
        connected(place.server, None, shipped_listener(), **defaults | settings) as services,
        console_served(services),
    ):
        yield services


async def left_alone(place, who, text, where=None):
    """Ask the room, and return once the bot has done what it does about that."""
    asked = await place.say(who, text, where)
    own = f"message_id = '{place.id_of(asked)}'"
    await until(lambda: rows(f"SELECT 1 FROM decisions WHERE {own} AND outcome != 'waiting'"))
    settled = f"SELECT 1 FROM decisions WHERE {own} AND outcome = 'replied'"
    await until(lambda: rows(f"{settled} UNION SELECT 1 FROM open_questions WHERE {own}"))
    return asked


async def notice_of(place, number=1, showing=""):
    def standing():
        posts = (p for p in place.server.posts if place.id_of(p) in place.server.messages)
        own = (p for p in posts if place.text_of(p).startswith(f"Draft {number} for"))
        return [p for p in own if showing in place.text_of(p)]

    await until(lambda: standing() and rows("SELECT 1 FROM reviews WHERE notice_id != ''"))
    return standing()[-1]


async def link_for(place, who):
    return re.search(r"https?://\S+?#key=\w+", await place.run(who, "console"))[0]


async def asked_of(link, name, key=None, headers=None, **body):
    """The status, and the answer."""
    address = URL(link)
    sent = {"Authorization": f"Bearer {key}", "Origin": str(address.origin())} | (headers or {})
    sent = {name: value for name, value in sent.items() if value}
    async with aiohttp.request("POST", address / "api" / name, headers=sent, json=body) as got:
        return got.status, await (got.json() if "json" in got.content_type else got.text())


async def signed_in(place, who):
    """Returns a function that asks for a page, again and again until it is whole."""
    link = await link_for(place, who)
    _, entered = await asked_of(link, "enter", link.partition("=")[2])

    async def ask(name, **body):
        while True:
            _, answer = await asked_of(link, name, entered["session"], **body)
            if answer.get("isWhole", True):
                return answer

    return ask
