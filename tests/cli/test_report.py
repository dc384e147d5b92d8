"""`replay --html`"""

import asyncio
import json
import re
from pathlib import Path

import pytest
from playwright.async_api import expect

from bot.adapters.demo import DEMO_DOCS
from bot.pages.views import Seen
from bot.report.page import write_page
from bot.report.simulation import Simulation
from core.errors import ChimeinError
from core.listening.reading import Reading
from tests.support.browser import HOSTILE, chromium, fits, stayed_text
from tests.support.logs import write_transcript
from tests.support.messages import ANN, BOT, message
from tests.support.running import run
from tests.support.stage import stage

ROWS = [
    (0, "ann", "@chime how do I install Lantern on Linux?"),
    (20, "ann", "and on Windows?"),
    (400, "dee", "does anyone know how I can get a deleted file back?"),
    (900, "eve", "hello, does anybody know how to flash the firmware of a router?"),
    (1500, "fay", "can someone tell me why my printer only prints blank pages?"),
    (1530, "bo", "fay: the cartridge may be dry"),
    (1600, "bo", "my password is hunter2hunter2", {"id": "gone"}),
    (1601, "bo", "", {"id": "gone", "event": "delete"}),
    *((2000 + n, "<b>mal</b>", text, {"channel": "<i>x</i>"}) for n, text in enumerate(HOSTILE)),
]


def findings_of(*options):
    log = write_transcript(Path("log.jsonl"), *ROWS)
    printed = run("replay", log, "--html", "report.html", "--docs", DEMO_DOCS, "--json", *options)
    page = Path("report.html").read_text()
    data = re.search(r'type="application/json">(.*?)</script>', page, re.DOTALL)[1]
    return json.loads(data), [json.loads(line) for line in printed.splitlines()]


async def test_the_report_shows_what_the_replay_did_and_keeps_text_as_text(monkeypatch):
    monkeypatch.setenv("CHIMEIN_SHARE_OF_MESSAGES", "1")
    findings, replies = await asyncio.to_thread(findings_of, "--mode", "help")
    assert [reply["reason"] for reply in replies] == ["mention", "follow_up", "unanswered"]
    rehearsed = {each["chattiness"]: each["replies"] for each in findings["otherSettings"]}
    assert rehearsed[0.5] == {"mention": 1, "follow_up": 1, "unanswered": 1}
    assert [findings["messages"][n]["author"] for n in findings["unanswered"]][:2] == ["dee", "eve"]
    assert "fay" not in [findings["messages"][n]["author"] for n in findings["unanswered"]]
    assert findings["peers"]["mentions only"] == 1 and "hunter2" not in str(findings)

    async with chromium() as visit:
        page = await visit(
            Path("report.html").absolute().as_uri(), viewport={"width": 360, "height": 700}
        )
        await expect(page.locator("article")).to_have_count(3)
        await expect(page.locator("article").last).to_contain_text(
            re.compile("deleted file.*restore", re.DOTALL)
        )
        await page.get_by_role("button", name="Unanswered (").click()
        await page.locator("article", has_text="router").get_by_role("button", name="Why").click()
        await expect(page.locator(".why:visible")).to_contain_text("None of my sources")
        await page.locator("#timeline button").last.click()
        await expect(page.locator(".marked .text")).to_have_text(HOSTILE[0])
        assert await stayed_text(page, ":is(#page, #channel)") and await fits(page)
        assert [url for url in page.requested if not url.startswith("data:")] == [
            page.url.partition("#")[0]
        ]


async def test_filters_hold_together_and_back_undoes_each(monkeypatch):
    more = [
        (2600, "gus", "does anyone know when the café in the lobby opens?"),
        (3500, "hal", "anyone know the opening hours of the lobby café?", {"channel": "other"}),
    ]
    monkeypatch.setattr(f"{__name__}.ROWS", [*ROWS, *more])
    findings, _ = await asyncio.to_thread(findings_of, "--mode", "mentions")
    assert [len(each["questions"]) for each in findings["gaps"]["named"]][:2] == [2, 1]
    assert findings["covered"] == 1  # The documents answer dee, though the bot never looked.
    async with chromium() as visit:
        page = await visit(Path("report.html").absolute().as_uri())
        for key in ("Tab", "Tab", "Enter"):
            await page.keyboard.press(key)
        await expect(page.locator("#views [aria-pressed=true]")).to_contain_text("Unanswered")
        await expect(page.locator(":focus")).to_be_in_viewport()
        await page.locator("#gaps button", has_text="café").click()
        await expect(page.locator("article")).to_have_count(2)
        await page.fill("#search", "CAFE anyone")
        await expect(page.locator("article")).to_have_count(2)
        await page.select_option("#channel", label="#other")
        await expect(page.locator("article")).to_have_text([re.compile("opening hours")])
        await page.get_by_role("button", name="Show in the log").click()
        await expect(page.locator(".marked:focus")).to_be_in_viewport()
        for count in (1, 2):
            await page.go_back()
            await expect(page.locator("article")).to_have_count(count)
        await expect(page.locator("#search")).to_have_value("CAFE anyone")
        await expect(page.locator("#narrowed")).to_contain_text("café")


async def test_a_report_of_50000_messages_draws_a_page_at_a_time():
    findings, _ = await asyncio.to_thread(findings_of, "--mode", "mentions")
    assert findings["unanswered"]
    one = findings["messages"][0]
    findings["messages"] = [
        one | {"id": str(n), "time": one["time"] + 60_000 * n, "text": f"line {n}."}
        for n in range(50_000)
    ]
    write_page(path := Path("large.html").absolute(), findings)
    async with chromium() as visit:
        page = await visit(path.as_uri())
        await page.click("#later")
        await expect(page.locator("#position")).to_have_text("101 to 200 of 50,000")
        assert await page.locator("*").count() < 3000
        await page.fill("#search", "LINE 49999.")
        await expect(page.locator(".message")).to_have_count(1)


async def test_a_doubtful_follow_up_counts_only_at_a_chatty_setting():
    reading = Reading("1", addressee=BOT, addressees={BOT: 0.45}, wants_reply=0.9)
    recorded = [Seen(message(ANN, "and mine?"), reading)]
    async with stage(mode="follow") as room:
        rehearsals = (Simulation(room.driver.pipeline, chattiness, {}) for chattiness in (0.5, 1))
        assert [await each.replies_to(recorded, False) for each in rehearsals] == [
            {},
            {"follow_up": 1},
        ]


def test_the_report_never_takes_the_place_of_the_log():
    log = write_transcript(Path("log.jsonl"), *ROWS)
    with pytest.raises(ChimeinError, match="the log itself"):
        run("replay", log, "--html", "./log.jsonl")
