"""The web room, through real browsers and real sockets."""

import asyncio
import json
import signal
import socket
import subprocess
from pathlib import Path

import aiohttp
import pytest
from playwright.async_api import expect

from bot.adapters.web import room as room_module
from bot.adapters.web.access import Access
from bot.adapters.web.server import listening_socket
from bot.errors import SettingsError
from bot.settings import Settings
from bot.settings.model import WebSettings
from tests.support.browser import HOSTILE, chromium, fits, stayed_text
from tests.support.model_server import calling
from tests.support.running import CHIMEIN, environment
from tests.support.tickets import CLOSE, calls, tools
from tests.support.web_room import message, room, say

TOKEN = "a-token-of-some-length"


async def test_two_browsers_share_one_room_with_the_bot():
    async with room() as address, chromium() as visit:
        ann = await visit(address)
        await expect(ann.locator("#present")).to_have_text("chime, ann")
        bo = await visit(address)
        await expect(ann.locator("#present")).to_have_text("chime, ann, bo")

        await ann.keyboard.type("@ch")
        await expect(bo.locator("#typing")).to_have_text("ann is typing…")
        await ann.keyboard.press("Tab")
        await ann.keyboard.type("my wifi is broken, what now?\n")
        reply = bo.locator(".message.own")
        await expect(reply.locator(".to")).to_have_text("→ ann")
        await reply.get_by_role("button", name="Why: mentioned").click()
        await expect(reply.locator(".why")).to_contain_text("it named me")

        await message(bo, "my wifi").hover()
        await message(bo, "my wifi").get_by_role("button", name="Reply", exact=True).click()
        await say(bo, "try another cable")
        await expect(message(ann, "another cable").locator(".verdict")).to_have_text(
            "for somebody else"
        )
        await say(bo, "/chimein why")
        await expect(bo.locator(".private")).to_contain_text("it was for somebody else")
        await expect(ann.locator(".private")).to_have_count(0)

        await bo.check("#modes [value=mentions]")
        await bo.locator("#chattiness").fill("0.8")
        await expect(ann.locator("#modes [value=mentions]")).to_be_checked()
        await expect(ann.locator("#chattiness-value")).to_have_text("0.8")

        for text in HOSTILE:
            await say(ann, text)
        await bo.reload()
        await expect(bo.locator(".message")).to_have_count(6)
        await expect(bo.locator("#names [aria-pressed=true]")).to_have_text("bo")
        await expect(message(bo, HOSTILE[0]).locator(".to.guessed")).to_be_visible()
        for page in (ann, bo):
            await expect(message(page, HOSTILE[2])).to_be_visible()
            assert await stayed_text(page, ".message")
            assert all(url.startswith(address) for url in page.requested)


async def test_the_sample_plays_through_the_pipeline_and_a_question_counts_down(monkeypatch):
    monkeypatch.setattr(room_module, "_SAMPLE_PAUSE_SECONDS", 0.3)
    async with (
        room(with_docs=True, mode="help", patience_seconds=4) as address,
        chromium() as visit,
    ):
        page = await visit(address, viewport={"width": 360, "height": 700}, color_scheme="dark")
        await page.click("#sample")
        await expect(message(page, "deleted file").locator(".verdict")).to_contain_text("waiting")
        assert await fits(page)
        await page.click("#show-panel")
        await expect(page.locator("#questions li", has_text="deleted file")).to_contain_text(
            " s for"
        )
        await page.click("#show-panel")
        await expect(message(page, "lantern restore").locator(".verdict")).to_have_text(
            "nobody answered"
        )
        colours = [
            await message(page, text).evaluate("item => getComputedStyle(item).borderLeftColor")
            for text in ("how do I install", "apt install", "new installer")
        ]
        assert colours[0] == colours[1] != colours[2]


async def test_one_person_does_it_all_by_keyboard_after_giving_the_token():
    Path("notes.md").write_text("# Parking\n\nVisitors park behind the north gate.")
    async with room(TOKEN, mode="mentions") as address, chromium() as visit:
        page = await visit(address)
        await page.get_by_label("Access token", exact=True).fill("a guess")
        await page.keyboard.press("Enter")
        await expect(page.locator("#door-hint")).to_contain_text("not the token")
        await page.get_by_label("Access token", exact=True).fill(TOKEN)
        await page.keyboard.press("Enter")
        await say(page, "first")
        await expect(message(page, "first").locator(".verdict")).to_have_text("not mentioned")
        await page.keyboard.press("Shift+Tab")
        await page.keyboard.type("Zoë K\n")
        for key in ("ArrowUp", "Tab", "Tab", "Enter"):
            await page.keyboard.press(key)
        await expect(page.locator(".why")).to_be_visible()
        for key in ("Tab", "Enter"):
            await page.keyboard.press(key)
        await page.keyboard.type("second\n")
        await expect(message(page, "second").locator(".heading")).to_contain_text("Zoë K→ ann")

        await say(page, f"/chimein sources add-file {Path('notes.md').absolute()}")
        await expect(page.locator(".private")).to_contain_text("then choose the file")
        async with page.expect_file_chooser() as chooser:
            await say(page, "/chimein sources add-file")
        await (await chooser.value).set_files("notes.md")
        await expect(page.locator(".private").nth(1)).to_contain_text("notes.md")
        await say(page, "/chimein me mydata")
        async with page.expect_download() as download:
            await page.get_by_role("link", name="Download").click()
        assert "second" in Path(await (await download.value).path()).read_text()


async def test_another_site_or_name_is_refused_and_a_bad_request_is_explained():
    async with room(mode="mentions") as address, aiohttp.ClientSession() as session:
        rebound = {"Host": "evil.example", "Origin": "http://evil.example"}
        for headers in ({}, {"Origin": "null"}, {"Origin": "http://127.0.0.1:1"}, rebound):
            with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
                await session.ws_connect(f"{address}socket", headers=headers)
        assert (await session.get(address, headers={"Host": "evil.example"})).status == 403
        assert (
            "default-src 'none'" in (await session.get(address)).headers["Content-Security-Policy"]
        )

        page = await session.ws_connect(f"{address}socket", origin=address.rstrip("/"))
        await page.send_str("")
        assert (await page.receive_json())["type"] == "welcome"
        said = {"type": "say", "name": "ann", "text": "hi"}
        for request, error_message in (
            ([], "did not understand"),
            (said | {"name": "Chime"}, "the bot's name"),
            (said | {"name": "<b>"}, "Choose a name"),
            (said | {"text": "x" * 9000}, "8,000 characters"),
            ({"type": "delete", "name": "ann", "id": "7"}, "is gone"),
        ):
            await page.send_str(json.dumps(request))
            assert error_message in (await page.receive_json())["text"]


def test_beyond_loopback_the_room_needs_a_token_and_still_checks_names():
    for exposed in ({"host": "0.0.0.0"}, {"host": "192.0.2.7"}, {"names": ["chat.example.org"]}):
        with pytest.raises(SettingsError, match="CHIMEIN_WEB__TOKEN"):
            Access(WebSettings(**exposed))
    access = Access(WebSettings(host="0.0.0.0", token=TOKEN, names=["chat.example.org"]))
    assert all(map(access.knows_host, ("192.0.2.7:8484", "Chat.example.org", "[::1]:80")))
    assert not any(map(access.knows_host, ("evil.example", "", "a:b")))


def test_a_port_that_was_asked_for_and_is_taken_is_an_error():
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(SettingsError, match="--port"),
    ):
        listening_socket(WebSettings(port=taken.getsockname()[1]))


async def test_with_no_tokens_run_opens_the_room_and_keeps_nothing():
    variables = environment(CHIMEIN_WEB__PORT="0")
    options = {"env": variables, "stdout": subprocess.PIPE}
    process = await asyncio.create_subprocess_exec(*CHIMEIN, "run", **options)
    try:
        said = (await process.stdout.readuntil(b"Ctrl-C")).decode()
        async with aiohttp.ClientSession() as session, session.get(said.split()[-2]) as response:
            assert "Play a sample" in await response.text() and "DISCORD_TOKEN" in said
    finally:
        process.send_signal(signal.SIGINT)
    assert await process.wait() == 0 and not Settings().data_dir.exists()


async def test_a_tool_is_allowed_by_a_button_and_the_reply_grows_in_place(model_server):
    go = asyncio.Event()
    model_server.faults = [calling(CLOSE), ["It is closed. ", "An", go, "ything else?"]]
    async with room(**model_server.settings(), **tools()) as address, chromium() as visit:
        page = await visit(address)
        await say(page, "@chime close ticket 41")
        await page.get_by_role("button", name="Run it").click()
        await expect(page.locator(".message.own > .text")).to_have_text("It is closed.")
        go.set()
        await expect(page.locator(".message.own > .text")).to_have_text(
            "It is closed. Anything else?"
        )
        await expect(page.get_by_role("button", name="Run it")).to_have_count(0)
    assert calls() == ["close 41"]
