"""Who gets into the console, and what they see there."""

import json

import aiohttp

from bot.runtime.console_keys import LINK_MINUTES, ConsoleKeys
from tests.support.communities import Slack
from tests.support.console import (
    UNKNOWN,
    UNSURE,
    asked_of,
    left_alone,
    link_for,
    signed_in,
    supported,
)
from tests.support.generators import Scripted
from tests.support.running import connected, rows, until
from tests.support.slack_server import SlackServer

PAGES = ("visitor", "inbox", "overview", "gaps", "replies", "settings")


def test_a_link_works_once_and_for_minutes_and_a_session_for_hours():
    now = [0]
    keys = ConsoleKeys(lambda: now[0])
    used, late = (keys.link_for("ann").partition("=")[2] for _ in range(2))
    session = keys.session_from(used)
    assert keys.grant_of(session) == "ann" and not (keys.session_from(used) or keys.grant_of(late))
    now[0] = 60 * LINK_MINUTES
    assert keys.session_from(late) is None and keys.grant_of(session)
    now[0] = 8 * 3600
    assert keys.grant_of(session) is None


async def test_with_no_port_there_is_no_console(place):
    async with connected(place.server, Scripted()):
        assert "The console is off" in await place.run(place.ann, "console")


async def test_only_an_admin_gets_in_and_only_while_they_are_one(place, caplog):
    caplog.set_level("DEBUG", "bot")
    async with supported(place):
        assert "Only this server's admins" in await place.run(place.bo, "console")
        place.make_admin(place.bo)
        key = (link := await link_for(place, place.bo)).partition("=")[2]
        assert (await asked_of(link, "inbox", key))[0] == 401
        session = (await asked_of(link, "enter", key))[1]["session"]
        assert (await asked_of(link, "enter", key))[0] == 401
        assert (await asked_of(link, "visitor", session))[1]["name"] == "bo"
        place.make_admin(place.bo, False)
        assert "no longer an admin" in (await asked_of(link, "inbox", session))[1]["shutOut"]
        place.make_admin(place.bo)
        assert (await asked_of(link, "inbox", session))[0] == 401
    assert key not in caplog.text and session not in caplog.text


async def test_other_sites_can_neither_use_it_nor_frame_it(place):
    place.make_admin(place.ann)
    async with supported(place):
        link = await link_for(place, place.ann)
        session = (await asked_of(link, "enter", link.partition("=")[2]))[1]["session"]
        change = {"channel": place.general, "command": "set mode", "arguments": {"value": "off"}}
        rebound = {"Host": "evil.example", "Origin": "http://evil.example"}
        for headers in (
            {"Origin": "http://evil.example"},
            {"Origin": "null"},
            {"Origin": ""},
            rebound,
        ):
            assert (await asked_of(link, "run", session, headers, **change))[0] == 403
        for command in ("me forgetme", "console", "reset"):
            _, answer = await asked_of(link, "run", session, **change | {"command": command})
            assert "does not run" in answer["refused"]
        async with aiohttp.request("GET", link) as page:
            assert "frame-ancestors 'none'" in page.headers["Content-Security-Policy"]
            assert not page.cookies
        await asked_of(link, "leave", session)
        assert (await asked_of(link, "run", session, **change))[0] == 401
    assert not rows("SELECT 1 FROM overrides")


async def test_it_works_behind_a_proxy(place):
    place.make_admin(place.ann)
    async with supported(place, {"url": "https://bot.example/chimein"}) as services:
        link = await link_for(place, place.ann)
        assert link.startswith("https://bot.example/chimein/console/#key=")
        local = f"http://127.0.0.1:{services.settings.console.port}/console/"
        from_there = {"Origin": "https://bot.example"}
        assert (await asked_of(local, "enter", link.partition("=")[2], from_there))[0] == 200


async def test_each_admin_sees_only_the_channels_that_they_can_read_just_now(place):
    for who in (place.ann, place.bo):
        place.make_admin(who)
    place.let_into_staff(place.bo)
    async with supported(place, private_mode="help", staff_channel=""):
        secret = await left_alone(place, place.bo, UNSURE, place.staff)
        await place.ask(place.bo, "how do I reset my key?", place.staff)
        await left_alone(place, place.ann, UNKNOWN, place.staff)
        ann, bo = [await signed_in(place, who) for who in (place.ann, place.bo)]

        async def seen_by(ask):
            shown = json.dumps([await ask(page) for page in PAGES])
            found = [word in shown for word in ("office", "router", "key reset", "#staff")]
            return found, (await ask("overview"))["total"]["asked"]

        assert await seen_by(bo) == ([True] * 4, 3)
        assert await seen_by(ann) == ([False] * 4, 0)
        there = {"channel": place.staff, "message": place.id_of(secret), "text": "An answer."}
        for page in ("settings", "sources", "trial", "settle"):
            assert "refused" in await ann(page, **there)
        for command, arguments in (
            ("answers post-draft", {"number": "1"}),
            ("set mode", {"value": "off"}),
        ):
            assert "refused" in await ann(
                "run", channel=place.staff, command=command, arguments=arguments
            )
        assert "refused" in await ann(
            "run", channel=place.general, command="answers show-draft", arguments={"number": "1"}
        )
        place.shut_out_of_staff(place.bo)
        assert await seen_by(bo) == ([False] * 4, 0)


async def test_an_admin_of_another_server_sees_and_changes_nothing_here(slack_server):
    """The two workspaces use the same ids."""
    async with SlackServer("T2") as other:
        here, there = Slack(slack_server), Slack(other)
        second = {"workspaces": {"other": other.settings}}
        async with supported(here, slack=second, staff_channel=""):
            await until(lambda: other.is_connected)
            asked = await left_alone(here, here.bo, UNSURE)
            assert (await (await signed_in(here, here.ann))("inbox"))["drafts"]["count"] == 1
            ask = await signed_in(there, there.ann)
            assert "office" not in json.dumps([await ask(page) for page in PAGES])
            post = {"command": "answers post-draft", "arguments": {"number": "1"}}
            assert "lapsed" in (await ask("run", channel=there.general, **post))["refused"]
            assert "refused" in await ask("settle", channel=here.general, message=here.id_of(asked))
    assert not slack_server.posts and not other.posts
