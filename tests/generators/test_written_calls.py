"""Tool calls that reach the bot as text."""

import asyncio
import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.errors import GeneratorError
from core.generators.endpoint import EndpointGenerator
from core.generators.options import EndpointOptions
from core.generators.written_calls import calls_in, split_at_calls
from core.guard.own_turn import own_turn
from core.prompts.request import Progress, Tool
from tests.support.requests import request

CALL = '<tool_call>\n{"name": "find", "arguments": {"words": "van"}}\n</tool_call>'


@given(st.lists(st.dictionaries(st.text(), st.text() | st.integers()), min_size=1, max_size=3))
def test_every_call_comes_back_with_its_arguments(arguments):
    written = (json.dumps({"name": "find", "arguments": each}) for each in arguments)
    calls = calls_in("".join(f"<tool_call>{each}</tool_call> and so " for each in written))
    assert [json.loads(call.arguments) for call in calls] == arguments
    assert len({call.id for call in calls}) == len(arguments)


@pytest.mark.parametrize(
    "text", [f"<think>Maybe {CALL}</think>No.", f"Like so:\n```\n{CALL}\n```", "Use `<tool_call>`."]
)
def test_a_call_that_is_only_thought_or_talked_about_is_not_made(text):
    assert split_at_calls(text) == (text, "")


@pytest.mark.parametrize("inside", ["find(van)", "[]", '{"name": 3}', "[" * 5000])
def test_a_call_that_cannot_be_read_names_the_cure(inside):
    with pytest.raises(GeneratorError, match="turn on the server's tool parser"):
        calls_in(f"<tool_call>{inside}</tool_call>")


@pytest.mark.parametrize("tools", [[Tool("find", "Find a thing.", {})], []])
async def test_a_stream_holds_a_call_back_only_if_tools_were_offered(model_server, tools):
    model_server.faults, shown = [["One moment.\n", *CALL.splitlines(True)]], []
    asked = replace(request("ann: where is the van?"), tools=tools, progress=Progress(shown.append))
    generator = EndpointGenerator(EndpointOptions(model_server.url, "big"))
    (written,) = await asyncio.to_thread(generator.generate, [asked])
    assert [call.name for call in written.tool_calls] == [tool.name for tool in tools]
    assert (CALL in shown[-1]) is (CALL in written.text) is (not tools)


@pytest.mark.parametrize("key", ["arguments", "parameters"])
def test_a_call_without_its_marks_is_made_too_unless_it_is_shown_as_code(key):
    bare = json.dumps({"name": "find", key: {"words": "van"}})
    said, written = split_at_calls(f"One moment.\n{bare}\n\nI have found the van.")
    (call,) = calls_in(written)
    assert (said, call.name, call.arguments) == ("One moment.\n", "find", '{"words": "van"}')
    assert not split_at_calls(f"Like so:\n```\n{bare}\n```")[1]


def test_a_copy_of_the_request_is_no_reply():
    asked = request("ann: where is the van?")
    assert own_turn("09:00 ann to you:\nwhere is the van?", asked) == ""
    assert own_turn("09:00 is when it leaves.", asked) == "09:00 is when it leaves."
