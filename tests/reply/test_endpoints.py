"""What an endpoint is shown and how it is chosen, through the whole pipeline."""

from dataclasses import replace

import pytest
from aiohttp import web

from core.generators.endpoint_requests import RequestShape
from core.generators.options import EndpointOptions
from core.generators.providers import Provider
from core.prompts.chat import chat_for
from core.prompts.request import Tool
from tests.support.messages import ANN, BO, CY, ROOM
from tests.support.model_server import ModelServer, completion
from tests.support.requests import request
from tests.support.running import connected
from tests.support.stage import endpoint_stage


def refusal(message, status=400):
    return web.json_response({"error": {"message": message}}, status=status)


async def test_a_whole_thread_is_shown_in_any_language_with_the_local_date(model_server):
    thread, lines = (
        replace(ROOM, thread="7"),
        [f"Punkt {n}: Regal {n * 3} prüfen" for n in range(130)],
    )
    async with endpoint_stage(model_server, time_zone="asia/tokyo") as room:
        for number, line in enumerate(lines):
            await room.say((ANN, BO, CY)[number % 3], line, 5, space=thread)
        await room.ask(ANN, "fass das bitte zusammen", space=thread)
    assert all(line in model_server.prompt for line in lines)
    assert "Asia/Tokyo" in model_server.prompt and "Today is" in model_server.prompt


@pytest.mark.parametrize(
    ("said", "is_mended"),
    [
        ("Unsupported value: 'temperature'", lambda body: "temperature" not in body),
        ("Use 'max_completion_tokens' instead", lambda body: "max_completion_tokens" in body),
        ("System role not supported", lambda body: body["messages"][0]["role"] == "user"),
        ("Unknown field reasoning_effort", lambda body: "reasoning_effort" not in body),
    ],
)
async def test_what_a_server_refuses_is_left_out_from_then_on(model_server, said, is_mended):
    model_server.faults = [refusal(said)]
    async with endpoint_stage(model_server, {"thinking": False}) as room:
        replies = [(await room.ask(ANN, text)).text for text in ("hello", "and again")]
    assert replies == ["Answer number 2.", "Answer number 3."]
    assert [is_mended(body) for body in model_server.posts] == [False, True, True]


async def test_a_query_and_extra_fields_are_sent(model_server):
    given = {"url": f"{model_server.url}?api-version=7", "api_key": "k3y", "extra": {"top_k": 20}}
    async with endpoint_stage(model_server, given) as room:
        await room.ask(ANN, "hello")
    assert model_server.queries == [{"api-version": "7"}] and model_server.posts[0]["top_k"] == 20
    assert model_server.headers[0]["api-key"] == "k3y"


@pytest.mark.parametrize("status", [200, 402])
async def test_a_fallback_answers_when_the_first_endpoint_cannot(model_server, status, caplog):
    model_server.faults = [web.json_response({"error": {"code": 402}}, status=status)]
    async with ModelServer() as spare:
        spare.faults = [completion("The spare answers.")]
        more = {"spare": {"url": spare.url, "model": "m"}}
        async with endpoint_stage(model_server, {"fallbacks": ["spare"]}, endpoints=more) as room:
            assert (await room.ask(ANN, "hello")).text == "The spare answers."
    assert "out of credit" in caplog.text


async def test_admins_choose_an_endpoint_a_style_and_links(place, model_server):
    async with ModelServer() as large:
        texts = (
            f"Read https://wiki.acme.com/vpn and https://docs.python.org/3/ on day {n}."
            for n in "12"
        )
        large.faults = [completion(text) for text in texts]
        more = {"large": {"url": large.url, "model": "m"}}
        async with connected(place.server, None, endpoints=more, **model_server.settings()):
            await place.run(place.ann, "set generator", value="large")
            await place.run(place.ann, "set style", value="brief")
            before = place.text_of(await place.ask(place.bo, "how do I set up the VPN?"))
            assert "Anybody" in await place.run(place.ann, "links allow", site="github.io")
            await place.run(place.ann, "links allow", site="https://acme.com/")
            await place.run(place.ann, "links remove", site="docs.python.org")
            after = place.text_of(await place.ask(place.bo, "once more?"))
    assert not model_server.posts and "Be brief" in large.prompt
    assert "docs.python.org" in before and "acme" not in before and "day 1" in before
    assert "docs.python.org" not in after and "wiki.acme.com/vpn" in after


async def test_a_reasoning_model_that_takes_tools_only_without_thinking_keeps_them(model_server):
    said = (
        "Function tools with reasoning_effort are not supported for this model in "
        "/v1/chat/completions. To use function tools, set reasoning_effort to 'none'."
    )
    model_server.faults = [web.json_response({"error": {"message": said}}, status=400)]
    async with endpoint_stage(model_server, {"provider": "openai", "thinking": True}) as room:
        await room.ask(ANN, "tell me a joke")
    assert model_server.posts[-1]["reasoning_effort"] == "none" and model_server.posts[-1]["tools"]


async def test_a_model_that_must_think_is_let(model_server):
    said = "Budget 0 is invalid. This model only works in thinking mode."
    model_server.faults = [web.json_response({"error": {"message": said}}, status=400)]
    async with endpoint_stage(model_server, {"provider": "gemini", "thinking": False}) as room:
        assert (await room.ask(ANN, "tell me a joke")).text == "Answer number 2."
    assert ["reasoning_effort" in body for body in model_server.posts] == [True, False]


async def test_the_reasoning_behind_a_call_is_sent_back_with_it(model_server):
    details = [{"type": "reasoning.encrypted", "data": "c2lnbmVk", "index": 0}]
    call = {"id": "c", "function": {"name": "search_messages", "arguments": '{"words": "hall"}'}}
    message = {"content": None, "tool_calls": [call], "reasoning_details": details}
    model_server.faults = [web.json_response({"choices": [{"message": message}]})]
    async with endpoint_stage(model_server) as room:
        await room.ask(ANN, "who booked the hall?")
    turn = model_server.posts[-1]["messages"][-2]
    assert turn["reasoning_details"] == details and "reasoning_details" not in turn["tool_calls"][0]


def test_a_model_that_takes_tools_neither_with_thinking_nor_without_is_used_without_them():
    shape = RequestShape(EndpointOptions("http://127.0.0.1/v1", "big"))
    asked = replace(request("ann: where is the van?"), tools=[Tool("find", "Find a thing.", {})])
    for _ in range(3):
        body, _ = shape.for_request(asked, chat_for, False)
        is_told = "reasoning_effort" in body
        refusal = "Function tools with reasoning_effort are not supported for this model."
        shape.learn_from("Unsupported value: 'reasoning_effort'" if is_told else refusal, body)
    assert "tools" not in shape.for_request(asked, chat_for, False)[0]


@pytest.mark.parametrize(("provider", "is_offered"), [(Provider.OLLAMA, False), (None, True)])
def test_a_server_that_ignores_tool_choice_is_offered_no_tools_once_they_are_used_up(
    provider, is_offered
):
    shape = RequestShape(EndpointOptions("http://127.0.0.1/v1", "big", provider=provider))
    asked = replace(request("ann: hi"), tools=[Tool("find", "Find.", {})], may_call_tools=False)
    assert ("tools" in shape.for_request(asked, chat_for, False)[0]) is is_offered
