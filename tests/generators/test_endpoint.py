import asyncio
import socket

import pytest
from aiohttp import web

from core.errors import GeneratorError
from core.generators.base import Written
from core.generators.endpoint import EndpointGenerator
from core.generators.options import EndpointOptions
from tests.support.model_server import completion
from tests.support.requests import request


async def ask(url, waits=None, **options):
    sleep = ([] if waits is None else waits).append
    generator = EndpointGenerator(EndpointOptions(url, "big", **options), sleep)
    return (await asyncio.to_thread(generator.generate, [request("ann: is it up? \ud83d")]))[0]


async def test_it_sends_the_prompt_with_the_key(model_server):
    assert await ask(model_server.url + "/", api_key="sk-1") == Written("Answer number 1.")
    (body,) = model_server.posts
    assert body["model"] == "big" and body["max_tokens"] == 2000
    assert [turn["role"] for turn in body["messages"]] == ["system", "user"]
    assert model_server.headers[0]["Authorization"] == "Bearer sk-1"


async def test_a_reply_at_the_length_limit_is_marked(model_server):
    model_server.faults = [completion("It is. And", "length")]
    assert await ask(model_server.url) == Written("It is. And", finished=False)


async def test_passing_faults_are_retried_after_the_wait_that_the_server_asks(model_server):
    long_ago = {"Retry-After": "Wed, 21 Oct 2015 07:28:00 GMT"}
    model_server.faults = [
        web.Response(status=429, headers={"Retry-After": "7"}),
        "drop",
        web.Response(status=503, headers=long_ago),
    ]
    assert (await ask(model_server.url, waits := [], retries=3)).text == "Answer number 4."
    assert waits == [7, 1, 0]


async def test_retries_are_bounded(model_server):
    model_server.faults = [web.Response(status=500) for _ in range(9)]
    with pytest.raises(GeneratorError, match="answered 500"):
        await ask(model_server.url)
    assert model_server.attempts == 3


async def test_it_gives_up_at_once_on_a_wait_longer_than_its_time_limit(model_server):
    model_server.faults = [web.Response(status=429, headers={"Retry-After": "3600"})]
    with pytest.raises(GeneratorError, match="429"):
        await ask(model_server.url, waits := [])
    assert not waits


async def test_a_server_that_hangs_times_out(model_server):
    model_server.faults = ["hang"]
    with pytest.raises(GeneratorError, match="timeout_seconds"):
        await ask(model_server.url, timeout_seconds=0.3)


@pytest.mark.parametrize(
    ("response", "cure"),
    [
        (lambda: web.Response(status=401, text="is it up?"), "api_key"),
        (lambda: web.Response(status=404), "/v1"),
        (lambda: web.Response(text="<html>is it up?"), "not a chat completion"),
        (lambda: web.json_response({"choices": []}), "not a chat completion"),
        (lambda: completion(7), "not a chat completion"),
        (lambda: completion(None, "length"), "reply_tokens"),
        (lambda: completion("x" * 2**21), "too large"),
    ],
)
async def test_a_lasting_fault_names_its_cure_and_quotes_nobody(model_server, response, cure):
    model_server.faults = [response()]
    with pytest.raises(GeneratorError, match=cure) as caught:
        await ask(model_server.url)
    assert model_server.attempts == 1 and "is it up" not in str(caught.value)


async def test_a_server_that_is_down_is_named():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        with pytest.raises(GeneratorError, match="Cannot reach"):
            await ask(f"http://127.0.0.1:{unheard.getsockname()[1]}/v1")


async def test_a_model_that_refuses_max_tokens_gets_the_newer_name(model_server):
    refusal = "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    model_server.faults = [web.json_response({"error": {"message": refusal}}, status=400)]
    await ask(model_server.url)
    assert "max_completion_tokens" in model_server.posts[1].keys() - model_server.posts[0].keys()
    assert "max_tokens" not in model_server.posts[1]
