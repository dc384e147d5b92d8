"""Tool calls, with a real MCP server and the real clients' buttons."""

import asyncio
import os
import socket
from pathlib import Path

import discord
import pytest
from aiohttp.test_utils import unused_port

from bot.reply import outside_tools
from core.conversation.events import Person, Visibility
from core.generators.base import NoGenerator
from tests.support.communities import Discord
from tests.support.discord_server import ME
from tests.support.messages import ANN, BO, CY, QUESTIONS
from tests.support.model_server import calling, completion
from tests.support.running import connected, is_caught_up, rows, until
from tests.support.stage import endpoint_stage
from tests.support.tickets import CLOSE, COMMAND, SEARCH, calls, tools


def offered(body):
    return [name for t in body["tools"] if (name := t["function"]["name"]).startswith("tickets")]


async def test_a_read_only_tool_runs_at_once_and_is_on_record(place, model_server):
    model_server.faults = [calling(SEARCH)]
    async with connected(place.server, None, **model_server.settings(), **tools()):
        await place.ask(place.bo, "is there a ticket for the printer?")
        why, audit = await place.run(place.bo, "why"), await place.run(place.ann, "audit")
    assert offered(model_server.posts[0]) == ["tickets_search", "tickets_close", "tickets_slow"]
    assert calls() == ["search printer"] and not place.approvals
    assert "Ticket 41" in model_server.prompt and "hunter2" not in model_server.prompt
    assert "tickets/search" in why and "tickets/search" in audit and "printer" not in audit


async def test_a_call_that_the_server_passes_on_as_text_is_run_and_never_shown(place, model_server):
    written = '<tool_call>\n{"name": "tickets_search", "arguments": {"words": "printer"}}\n'
    model_server.faults = [["I will look. ", *written.splitlines(True), "</tool_call>\n", "Done. "]]
    async with connected(place.server, None, **model_server.settings(), **tools()):
        await place.ask(place.bo, "is there a ticket for the printer?")
    assert calls() == ["search printer"] and "Ticket 41" in model_server.prompt
    assert "tool_call" not in repr([place.said, place.on_screen])


async def test_a_call_written_as_text_needs_the_button_like_any_other(model_server):
    written = '<tool_call>{"name": "tickets_close", "arguments": {"number": 41}}</tool_call>'
    model_server.faults = [completion(written)]
    async with endpoint_stage(model_server, **tools()) as room:
        await room.ask(ANN, "close ticket 41")
    assert not calls() and "did not allow" in model_server.prompt


@pytest.mark.parametrize("label", ["Run it", "Don't"])
async def test_any_other_tool_waits_for_the_askers_own_button(place, model_server, label):
    model_server.faults = [calling(CLOSE)]
    async with connected(place.server, None, **model_server.settings(), **tools()):
        await place.say(place.bo, f"{place.bot} close ticket 41")
        (shown,) = await until(lambda: place.approvals)
        await place.press(place.ann, "Run it")
        await asyncio.sleep(0.2)
        assert not calls() and '{"number": 41}' in shown
        await place.press(place.bo, label)
        await until(lambda: rows("SELECT 1 FROM replies WHERE state = 'sent'"))
    assert calls() == ["close 41"] * (label == "Run it") and len(place.on_screen) == 1


async def test_a_question_that_is_deleted_before_the_button_runs_nothing(place, model_server):
    model_server.faults = [calling(CLOSE)]
    async with connected(place.server, None, **model_server.settings(), **tools()):
        asked = await place.say(place.bo, f"{place.bot} close ticket 41")
        await until(lambda: place.approvals)
        await place.delete(asked)
        await place.say(place.ann, "(a later line)")
        await place.press(place.bo, "Run it")
    assert not calls() and not place.on_screen


@pytest.mark.parametrize("stays_inside", [False, True])
async def test_after_outside_text_a_call_that_could_leak_needs_the_button(
    model_server, stays_inside
):
    model_server.faults = [calling(SEARCH), calling(("tickets_search", {"words": "secrets"}))]
    async with endpoint_stage(model_server, **tools(keeps_data_inside=stays_inside)) as room:
        await room.ask(ANN, "any tickets?")
    assert calls() == ["search printer", "search secrets"][: 1 + stays_inside]


async def test_in_private_a_call_that_could_leak_needs_the_button(model_server):
    model_server.faults = [calling(SEARCH)]
    async with endpoint_stage(model_server, **tools(dms=True)) as room:
        await room.ask(ANN, "any tickets?", visibility=Visibility.DM)
    assert not calls() and "did not allow" in model_server.prompt


@pytest.mark.parametrize(
    "limit", [{"roles": ["77"]}, {"servers": ["other"]}, {"channels": ["ops"]}]
)
async def test_tools_are_offered_only_where_and_to_whom_they_are_allowed(model_server, limit):
    model_server.faults = [calling(SEARCH)]
    async with endpoint_stage(model_server, **tools(**limit)) as room:
        await room.ask(ANN, "any tickets?")
    assert not calls() and not offered(model_server.posts[0])


async def test_a_reply_that_nobody_asked_for_by_name_has_no_tools(model_server):
    async with endpoint_stage(model_server, mode="social", chattiness=1, **tools()) as room:
        for person, question in zip((ANN, BO, CY), QUESTIONS, strict=True):
            await room.say(Person("dee", "dee"), "@eve see you later", after=400)
            await room.say(person, question, after=100)
        await room.wait()
    assert room.replies and not any("tools" in body for body in model_server.posts)


async def test_calls_are_bounded_in_number_time_and_size(model_server):
    first = [("tickets_slow", {}), ("tickets_wipe", {}), ("tickets_search", {"words": "all"})]
    model_server.faults = [calling(*first), calling(*[SEARCH] * 9)]
    async with endpoint_stage(model_server, **tools(keeps_data_inside=True)) as room:
        (server,) = room.services.tools
        await server.tools()
        server.settings = server.settings.model_copy(update={"timeout_seconds": 1})
        reply = await room.ask(ANN, "do everything")
    assert len(calls()) == outside_tools.MOST_CALLS - 2 and "wipe" not in calls()
    assert "no answer within 1 s" in model_server.prompt and len(model_server.prompt) < 20_000
    assert model_server.posts[-1]["tool_choice"] == "none" and reply.text == "Answer number 3."


async def test_a_server_is_reached_over_http(model_server):
    port, env = unused_port(), os.environ | {"CALLS": str(Path("calls").absolute())}
    process = await asyncio.create_subprocess_exec(*COMMAND, str(port), env=env)

    def is_up():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    try:
        await until(is_up)
        model_server.faults = [calling(SEARCH)]
        settings = tools(command=[], url=f"http://127.0.0.1:{port}/mcp")
        async with endpoint_stage(model_server, **settings) as room:
            await room.ask(ANN, "any tickets?")
    finally:
        process.kill()
        await process.wait()
    assert calls() == ["search printer"]


async def test_a_server_that_is_down_costs_the_tools_and_not_the_reply(model_server, caplog):
    async with endpoint_stage(model_server, **tools(command=["no-such-program"])) as room:
        assert (await room.ask(ANN, "any tickets?")).text == "Answer number 1."
    assert "[tools.tickets]" in caplog.text


async def test_a_button_that_a_crash_left_says_so_and_goes(discord_server):
    place = Discord(discord_server)
    button = {"type": 2, "style": 1, "label": "Run it", "custom_id": "0123abcd"}
    left = discord_server.build(ME, "May I?", components=[{"type": 1, "components": [button]}])
    async with connected(discord_server, NoGenerator()) as services:
        await is_caught_up(services)
        await discord_server.interactions.press(
            discord_server.place(place.bo, place.general), left, "Run it"
        )
        await until(lambda: discord_server.retracted == [left["id"]])
    assert discord_server.intents & discord.Intents(dm_reactions=True).value
