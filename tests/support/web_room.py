"""The web room, on a port of its own."""

from contextlib import asynccontextmanager

from playwright.async_api import expect

from bot.adapters.demo import eased, for_a_room
from bot.adapters.web.server import listening_socket, serving
from bot.runtime.services import open_services
from bot.settings import Settings
from storage.database import scratch_database

expect.set_options(timeout=30_000)


@asynccontextmanager
async def room(token=None, with_docs=False, **changes):
    settings = Settings(web={"port": 0, "token": token}, **{"burst_seconds": 0.05} | changes)
    with listening_socket(settings.web) as listener:
        async with (
            open_services(
                eased(for_a_room(settings)) if with_docs else settings, scratch_database()
            ) as services,
            serving(services, listener) as address,
        ):
            yield address


async def say(page, text):
    await expect(page.locator("#sample")).to_be_enabled()
    await page.fill("#text", text)
    await page.press("#text", "Enter")


def message(page, text):
    return page.locator(".message", has=page.locator("> .text", has_text=text))
