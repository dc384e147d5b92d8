"""How soon each page of the console opens, in a browser, with much history in one channel.

    python -m benchmarks.console_pages TRANSCRIPT [MESSAGES]

It needs Chromium. The pages are timed after a restart, and again once every question is known.
"""

import asyncio
import shutil
import socket
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.async_api import async_playwright

from benchmarks.large_history import ME, ROOM, fill
from bot.adapters.local import LocalOutlet
from bot.adapters.local_commands import person_called, run_in_room
from bot.cli.research.readers.log_folders import load_log
from bot.console.server import console_served
from bot.runtime.pipeline import Pipeline
from bot.runtime.services import live_database, open_services
from bot.settings import Settings
from core.clock import SystemClock

TABS = ("overview", "gaps", "sources", "replies", "settings", "inbox")


async def opened(page, address):
    started = time.perf_counter()
    await page.goto(address)
    await page.wait_for_selector("#page > *")
    return time.perf_counter() - started


async def each_page(page, address):
    seconds = {}
    for tab in TABS:
        await page.goto("about:blank")
        seconds[tab] = await opened(page, f"{address}#{tab}")
    return ", ".join(f"{tab} {taken:.2f} s" for tab, taken in seconds.items())


async def measure(settings):
    async with (
        open_services(settings, live_database(settings)) as services,
        console_served(services),
        async_playwright() as playwright,
    ):
        pipeline = Pipeline(services, LocalOutlet(ME, SystemClock(), print), SystemClock())
        answer = await run_in_room(pipeline, person_called("ann"), ROOM, "console", None)
        link = answer.text.partition("(")[2].partition(")")[0]
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, address, started = await browser.new_page(), link.partition("#")[0], time.monotonic()
        print(f"the link: {await opened(page, link):.2f} s")
        print("after a restart:", await each_page(page, address), flush=True)
        await page.wait_for_selector("#progress:empty", state="attached", timeout=0)
        print(f"every question is known after {time.monotonic() - started:.0f} s")
        print("then:", await each_page(page, address))
        await pipeline.close()


def main(transcript, count=1_000_000):
    said = load_log(Path(transcript), None).messages[:5000]
    with socket.create_server(("127.0.0.1", 0)) as free:
        console = {"port": free.getsockname()[1]}
    with TemporaryDirectory() as folder:
        settings = Settings(data_dir=folder, generator="none", console=console)
        asyncio.run(fill(settings, said, int(count)))
        asyncio.run(measure(settings))


if __name__ == "__main__":
    main(*sys.argv[1:])
