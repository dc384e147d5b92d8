"""What a newcomer does first in the web room, in a real browser."""

import asyncio

from playwright.async_api import expect

from bot.adapters.web import room as room_module
from tests.support.browser import chromium, fits
from tests.support.web_room import message, room, say

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


async def speak_as(page, name):
    await page.fill("#new-name", name)
    await page.press("#new-name", "Enter")
    await expect(page.locator("#names [aria-pressed=true]")).to_have_text(name)


async def answer_to(page, command):
    before = await page.locator(".private").count()
    await page.fill("#text", command)
    await page.press("#text", "Escape")  # Or Enter would take a suggestion.
    await page.press("#text", "Enter")
    await expect(page.locator(".private")).to_have_count(before + 1)
    return await page.locator(".private > .text").last.inner_text()


async def test_the_sample_shows_it_all_whatever_the_mode(monkeypatch):
    monkeypatch.setattr(room_module, "_SAMPLE_PAUSE_SECONDS", 0.3)
    async with room(with_docs=True, patience_seconds=2) as address, chromium() as visit:
        page = await visit(address)
        await page.click("#sample")
        await expect(page.locator(".notice").last).to_have_text(
            "The room is back in follow mode.", timeout=60_000
        )
        sourced, follow_up, open_question, past, catch_up = await page.locator(
            ".own > .text"
        ).all_inner_texts()
        assert "apt install" in sourced and "winget" in follow_up and "restore" in open_question
        assert "Thursday night" in past and "shared folder" in catch_up and "haha" not in catch_up
        await speak_as(page, "fay")
        await say(page, "does anyone know how to share a folder with my team?")
        await expect(message(page, "share a folder").locator(".verdict")).to_have_text(
            "not for the bot"
        )
        assert "not in follow mode" in await answer_to(page, "/chimein why")


async def test_a_forgotten_member_leaves_every_browser_with_the_quotations_of_them():
    async with room() as address, chromium() as visit:
        ann = await visit(address)
        await say(ann, "I'll book the village hall")
        bo = await visit(address)
        await say(bo, "@chime who was going to book the hall?")
        await expect(bo.locator(".own")).to_contain_text("village")
        assert "village" in await answer_to(bo, "/search hall")
        await answer_to(ann, "/chimein me forgetme")
        for page in (ann, bo, await visit(address)):
            await expect(page.locator(".message")).to_have_count(1)
            await expect(page.locator("body")).not_to_contain_text("village")


async def test_names_and_commands_as_people_type_them():
    async with room(mode="mentions") as address, chromium() as visit:
        page = await visit(address)
        for name in ("प्रिया", "สมศักดิ์", "O’Brien", "Mary Ann"):
            await speak_as(page, name)
            await say(page, "/boot is full")
            await expect(page.locator(".author").last).to_have_text(name)
        await speak_as(page, "ann")
        for typed, answer in {
            "/Chimein ignore @Mary": "not another member",
            "/chimien ignore @Mary Ann": "no longer read or answer Mary Ann",
            "/ignore @प्रिया": "answer प्रिया",
            "/chimein set mode off where:#nowhere": "no such channel",
            "/chimein help answers save": "/chimein answers save",
            "/chimein why #2": "in mentions mode",
            "/answers save where? | there": "Saved",
        }.items():
            assert answer in await answer_to(page, typed)
        assert "menu" not in await answer_to(page, "/help")
        await answer_to(page, "/mute 2s")
        await expect(page.locator("#status")).to_have_text("mentions mode · muted")
        await expect(page.locator("#status")).to_have_text("mentions mode")
        await expect(page.locator(".message")).to_have_count(4)


async def test_on_a_phone_one_tap_opens_a_label_and_the_list_keeps_following():
    async with room(mode="mentions") as address, chromium() as visit:
        phone, desk = await visit(address, **PHONE), await visit(address)
        for number in range(12):
            await say(desk, f"line {number}.")
        await expect(message(phone, "line 11.").locator(".verdict")).to_have_text("not mentioned")
        for text in ("line 9.", "line 11."):
            await message(phone, text).locator(".verdict").tap()
            await expect(message(phone, text).locator(".why")).to_be_in_viewport(ratio=0.9)
        await phone.tap("#show-panel")
        await say(desk, "meanwhile")
        await phone.tap("#show-panel")
        await say(desk, "the latest")
        await expect(message(phone, "the latest")).to_be_in_viewport()
        assert await fits(phone)

        await desk.focus("#sample")
        presses = 0
        while await desk.evaluate("document.activeElement.id") != "text":
            await desk.keyboard.press("Tab")
            presses += 1
        assert presses < 14

        for text in ("meanwhile", "the latest"):
            await message(desk, text).hover()
            await message(desk, text).get_by_role("button", name="Delete").click()
        await desk.get_by_role("button", name="Undo").first.click()
        await expect(message(phone, "the latest")).to_have_count(0)
        await asyncio.sleep(0.2)
        await expect(message(phone, "meanwhile")).to_have_count(1)


async def test_the_room_has_one_clock_shows_a_hush_and_covers_no_text_on_a_phone():
    phone = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
    async with room(mode="follow", generator="none") as address, chromium() as visit:
        page = await visit(address, timezone_id="Asia/Kolkata", **phone)
        await say(
            page, "we have decided to move the team's shared folder to the new server on Friday"
        )
        said = message(page, "shared folder").first
        await say(page, "/chimein search shared folder")
        await expect(page.locator(".private")).to_contain_text(
            await said.locator("time").text_content()
        )
        await said.locator(".text").tap()
        text, actions = [await said.locator(part).bounding_box() for part in (".text", ".actions")]
        assert text["y"] + text["height"] <= actions["y"]
        await say(page, "/chimein hush")
        await expect(page.locator("#hush")).to_contain_text("Hushed for")


async def test_no_bar_stays_up_once_the_room_has_stopped():
    async with chromium(allowing="WebSocket") as visit:
        async with room(mode="help", generator="none") as address:
            page = await visit(address)
            await say(page, "does anybody know how to flash the firmware of a router?")
            await expect(page.locator("#questions progress")).to_have_count(1)
        await expect(page.locator("#status")).to_contain_text("cannot be reached")
        await expect(page.locator("#questions progress")).to_have_count(0)
