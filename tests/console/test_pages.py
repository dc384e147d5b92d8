"""The console in a real browser."""

import re
from pathlib import Path

from playwright.async_api import expect

from core.conversation.events import Server
from tests.support.browser import HOSTILE, chromium, fits, stayed_text
from tests.support.communities import Discord
from tests.support.console import SURE, UNKNOWN, UNSURE, left_alone, link_for, supported
from tests.support.web_room import message, room, say

PHONE = {"viewport": {"width": 360, "height": 700}, "has_touch": True, "is_mobile": True}
TABS = ("Overview", "Gaps", "Sources", "Replies", "Settings", "Inbox")


def card(page, text):
    return page.locator("article", has_text=text)


async def open_tab(page, name):
    await page.locator("#tabs").get_by_role("link", name=name).click()
    await expect(page.locator("#title")).to_have_text(name)
    await expect(page.locator("#progress")).to_be_empty()


async def tab_to(page, name, most=25):
    for _ in range(most):
        await page.keyboard.press("Tab")
        if await page.evaluate("document.activeElement.textContent") == name:
            return
    raise AssertionError(f"{name} is more than {most} presses of Tab away.")


async def test_two_admins_settle_one_draft_by_keyboard_and_by_phone(place):
    for who in (place.ann, place.bo):
        place.make_admin(who)
    async with supported(place, staff_channel=""), chromium() as visit:
        await left_alone(place, place.bo, UNSURE)
        desk = await visit(await link_for(place, place.ann))
        phone = await visit(await link_for(place, place.bo), **PHONE)
        for page in (desk, phone):
            await expect(card(page, "office network")).to_contain_text("Sync is stuck")
            assert "key=" not in page.url
        await tab_to(desk, "Edit")
        await desk.keyboard.press("Enter")
        await desk.keyboard.press("Control+a")
        await desk.keyboard.type("Ask IT to open port 8443.")
        await tab_to(desk, "Post", 1)
        await desk.keyboard.press("Enter")
        await expect(desk.locator("#toast")).to_contain_text("Posted in #general")
        await expect(desk.locator("h3:focus")).to_have_text("Drafts (0)")

        await phone.get_by_role("button", name="Post").tap()
        await expect(phone.locator("#toast")).to_contain_text("lapsed")
        await expect(phone.locator("article")).to_have_count(0)
        assert len(place.said) == 1 and "Ask IT to open port 8443." in place.said[0]
        for name in TABS:
            await open_tab(phone, name)
            assert await fits(phone), name
        await phone.go_back()
        await expect(phone.locator("#title")).to_have_text("Settings")
        await phone.get_by_role("button", name="Show the latest changes").tap()
        await expect(phone.locator("#page")).to_contain_text("wrote an answer to a question")
        await phone.get_by_role("button", name="Sign out").tap()
        await expect(phone.locator("#title")).to_have_text("Signed out")


async def test_what_was_typed_for_one_draft_outlasts_settling_another(place):
    place.make_admin(place.ann)
    async with supported(place, staff_channel="", review="all"), chromium() as visit:
        await left_alone(place, place.bo, UNSURE)
        await left_alone(place, place.bo, SURE, place.faq)
        page = await visit(await link_for(place, place.ann))
        await card(page, "office network").get_by_role("button", name="Edit").click()
        await page.get_by_label("The answer").fill("Half a thought")
        await card(page, "#faq").get_by_role("button", name="Dismiss").click()
        await expect(page.locator("article")).to_have_count(1)
        await expect(page.get_by_label("The answer")).to_have_value("Half a thought")


async def test_each_page_shows_what_happened_and_changes_it(discord_server):
    (place := Discord(discord_server)).make_admin(place.ann)
    async with supported(place, staff_channel="") as services, chromium() as visit:
        await left_alone(place, place.bo, SURE)
        await place.run(place.bo, "wrong")
        await place.ask(place.bo, "how do I reset my key?")
        page = await visit(await link_for(place, place.ann))
        await expect(card(page, "deleted file")).to_contain_text("lantern restore")
        await card(page, "deleted file").get_by_role("button", name="Answer").click()
        await page.get_by_label("The answer").fill("Only on a team account.")
        await page.get_by_role("button", name="Post").click()
        await expect(page.locator("h3", has_text="Marked wrong")).to_have_text("Marked wrong (0)")
        assert "Only on a team account." in place.said[-1]

        await open_tab(page, "Overview")
        await expect(page.locator(".figures b")).to_have_text(["2", "0", "2", "0"])
        await expect(page.locator("section", has_text="Marks")).to_contain_text("and 1 wrong")

        await open_tab(page, "Replies")
        await expect(reply := card(page, "reset my key")).to_contain_text(
            re.compile("mentioned.*account.md", re.DOTALL)
        )
        for _ in range(2):
            await reply.get_by_role("button", name="Retract").click()
        await expect(reply).to_have_count(0)
        assert not any("key reset" in text for text in place.on_screen)

        await open_tab(page, "Sources")
        Path("wifi.md").write_text("# Wi-Fi\n\nThe guest network is called Lighthouse.")
        await page.get_by_label("A document", exact=True).set_input_files("wifi.md")
        await page.get_by_role("button", name="Add the file").click()
        await expect(added := page.locator("li", has_text="wifi.md")).to_contain_text("1 section")
        await page.get_by_label("A question").fill("what is the guest network called?")
        await page.get_by_role("button", name="Try").click()
        await expect(page.locator(".choice")).to_contain_text("Lighthouse")
        for _ in range(2):
            await added.get_by_role("button", name="Remove").click()
        await expect(added).to_have_count(0)
        await page.get_by_label("The address").fill(f"http://{discord_server.address}/docs/")
        await page.get_by_role("button", name="Add the site").click()
        libraries = services.sources.libraries
        while not any(each.fault for each in await libraries.sites_of(Server("discord", "100"))):
            await page.wait_for_timeout(50)
        await page.get_by_role("button", name="Refresh").click()
        await expect(page.locator(".fault")).to_contain_text("private_link_hosts")

        await open_tab(page, "Settings")
        row = page.locator("li", has=page.get_by_label("chattiness", exact=True))
        for value, shown in (("7", "0.5 default"), ("0.9", "0.9 from this server")):
            await page.get_by_label("chattiness", exact=True).fill(value)
            await page.get_by_label("Save chattiness").click()
            await expect(page.locator("#toast")).to_contain_text(
                "not fit" if value == "7" else "now"
            )
            await expect(row).to_contain_text(shown)
        await page.get_by_label("Channel", exact=True).select_option(label="#general")
        await expect(page.get_by_label("Unset chattiness")).to_have_count(0)
        await page.get_by_label("mode", exact=True).select_option("follow")
        await page.get_by_label("Save mode").click()
        await expect(page.locator("li", has_text="mode:")).to_contain_text(
            "follow from this channel"
        )
        assert "follow (from this channel)" in await place.run(place.ann, "status")


async def test_a_gap_is_answered_and_staffs_replies_make_an_faq(place):
    place.make_admin(place.ann)
    async with supported(place, staff_channel="", mode="mentions"), chromium() as visit:
        asked = await place.say(place.bo, "does anyone know who prints our invoices?")
        tag = "<b>" if isinstance(place, Discord) else "&lt;b&gt;"  # As each platform sends it.
        await place.say(place.ann, f"Dana prints them {tag}on Fridays.", reply_to=asked)
        asked = await place.say(place.ann, "does anyone know where to park a bicycle?", place.faq)
        await place.say(place.bo, "Behind the canteen.", place.faq, reply_to=asked)
        for text in (UNKNOWN, SURE):
            await place.say(place.bo, text)
        page = await visit(await link_for(place, place.ann))
        await open_tab(page, "Gaps")
        gaps = page.locator("section").first
        await expect(gaps.locator("article")).to_have_text([re.compile("router")])
        await expect(gaps).to_contain_text("may answer 1 other open question")

        async with page.expect_download() as download:
            await page.get_by_role("button", name="Export a draft FAQ").click()
        faq = (await (await download.value).path()).read_text()
        assert "## does anyone know who prints our invoices?\n\nDana prints them \\<b>" in faq
        assert "canteen" not in faq

        await gaps.get_by_role("button", name="Write an answer").click()
        await page.get_by_label("The answer").fill("Hold its reset button for ten seconds.")
        await page.get_by_role("button", name="Save", exact=True).click()
        await expect(gaps).to_contain_text("No gaps")
        await card(page, "invoices").get_by_role("button", name="Save this reply").click()
        await expect(card(page, "invoices")).to_have_count(0)
        await place.run(place.ann, "me forgetme")
        assert "Dana" not in await place.run(place.ann, "answers list")


async def test_it_is_a_tab_of_the_room_and_keeps_text_as_text():
    settings = {"mode": "help", "generator": "none", "patience_seconds": 0, "review": "all"}
    async with room(with_docs=True, **settings) as address, chromium() as visit:
        page = await visit(address)
        await say(page, f"@chime how do I reset my key? {HOSTILE[0]} {HOSTILE[2]}")
        await expect(message(page, "lantern key reset")).to_be_visible()
        await page.locator("#names").get_by_role("button", name="bo").click()
        await say(page, f"{SURE} {HOSTILE[1]}")
        await expect(page.locator("#console")).to_have_text("Console (1)")
        await page.click("#console")
        await expect(card(page, "deleted file")).to_contain_text("onerror")
        assert await stayed_text(page, "#page")
        await page.get_by_role("button", name="Post").click()
        await open_tab(page, "Replies")
        await expect(card(page, "reset my key")).to_contain_text("<script>")
        assert await stayed_text(page, "#page")
        assert all(url.startswith(address) for url in page.requested)
        await page.get_by_role("link", name="Room").click()
        await expect(page.locator(".message.own")).to_have_count(2)
