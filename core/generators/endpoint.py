"""Any OpenAI-compatible server, through the `openai` client."""

import json
import logging
import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from ipaddress import ip_address
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import httpx2 as httpx
import openai
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    stop_after_attempt,
    stop_before_delay,
    wait_exponential,
)

from core.errors import GeneratorError
from core.generators.base import Abilities, Written
from core.generators.endpoint_answers import NOT_A_COMPLETION, Answer, ErrorInAnswer
from core.generators.endpoint_requests import Json, RequestShape, estimate
from core.generators.options import EndpointOptions
from core.generators.providers import RECIPES, Provider
from core.generators.written_calls import calls_in, split_at_calls
from core.prompts.chat import Prompter, chat_for, is_read_in_part, turns_read_in
from core.prompts.request import Progress, Request
from core.text.reasoning import closes_unopened_thought, without_reasoning

_log = logging.getLogger(__name__)

_PASSING_FAULTS = {408, 409, 425, 429, 500, 502, 503, 504, 529}
_REFUSALS = {400, 404, 413, 422, 500}
"""With these a server may be refusing one field, and not the request."""
_MOST_MENDS = 8
_FIRST_WAIT_SECONDS = 0.5
_CONNECT_SECONDS = 5.0
_LARGEST_ANSWER = 2**20
_CURES = {
    400: "check model, prompt_tokens and extra in [endpoint]",
    401: "check api_key in [endpoint]",
    402: "the account is out of credit, so add some",
    403: "check api_key in [endpoint]",
    404: "check url and model in [endpoint]; the url usually ends in /v1",
    429: "it is overloaded, or its quota is used up",
}
_OPENS_ITS_OWN_THOUGHT = re.compile(r"\br1\b|qwq|think", re.IGNORECASE)
"""Models whose template opens the thought, so that a server may pass it on with no opening mark."""


class _PassingFault(GeneratorError):
    def __init__(self, message: str, wait_seconds: float | None = None) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


class _Mended(GeneratorError):
    """The server refused something that the next try leaves out."""


class EndpointGenerator:
    """Safe to call from several threads. Errors never quote the server, which may quote members."""

    def __init__(
        self, options: EndpointOptions, sleep: Callable[[float], None] = time.sleep
    ) -> None:
        self._options, self._sleep, self._shape = options, sleep, RequestShape(options)
        self.prompter: Prompter = chat_for
        self._may_stream = not _OPENS_ITS_OWN_THOUGHT.search(options.model)
        address, _, query = (options.url or RECIPES[options.provider].url).partition("?")
        self._is_on_loopback = _is_loopback(urlsplit(address).hostname or "")
        key, is_azure = (
            options.api_key,
            options.provider is Provider.AZURE or "api-version=" in query,
        )
        # Left alone, the client would send any server the OPENAI_ variables of this host.
        self._headers: dict[str, Any] = {
            "Authorization": f"Bearer {key}" if key else openai.omit,
            "OpenAI-Organization": openai.omit,
            "OpenAI-Project": openai.omit,
            **({"api-key": key} if key and is_azure else {}),
        }
        self._completions = openai.OpenAI(
            base_url=address.rstrip("/").removesuffix("/chat/completions"),
            api_key=key or "none",
            default_query=dict(parse_qsl(query)),
            max_retries=0,  # Its own retries would know nothing of the time limit for the whole.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        ).chat.completions.with_streaming_response

    @property
    def abilities(self) -> Abilities:
        """They change if the server turns out to take no tools."""
        options = self._options
        return Abilities(
            follows_prompts=True,
            is_large_model=options.large_model,
            prompt_tokens=self._shape.prompt_tokens,
            streams=True,
            sees_images=options.sees_images,
            calls_tools=options.calls_tools and "tools" not in self._shape.refused,
            concurrency=options.concurrency,
            is_on_loopback=self._is_on_loopback,
        )

    def generate(self, requests: Sequence[Request]) -> list[Written]:
        return [self._write(request) for request in requests]

    def _write(self, request: Request) -> Written:
        """`timeout_seconds` bounds the whole: every try, and the waits between them."""
        options = self._options
        deadline = time.monotonic() + options.timeout_seconds
        mending = Retrying(
            retry=retry_if_exception_type(_Mended),
            stop=stop_after_attempt(_MOST_MENDS),
            reraise=True,
        )
        retrying = Retrying(
            self._sleep,
            retry=retry_if_exception_type(_PassingFault),
            wait=_wait_seconds,
            stop=stop_after_attempt(options.retries + 1)
            | stop_before_delay(options.timeout_seconds),
            reraise=True,
        )
        return retrying(lambda: mending(self._try, request, deadline))

    def _try(self, request: Request, deadline: float) -> Written:
        if request.progress.is_stopped:
            return Written("", finished=False)
        may_stream = self._may_stream and request.progress.is_watched
        body, chat = self._shape.for_request(request, self.prompter, may_stream)
        with self._explained(body):
            answer = self._ask(body, request.progress, deadline)
        if closes_unopened_thought(answer.text):
            self._may_stream = False
        is_finished = answer.finish_reason != "length"
        text, written_calls = _split(answer.text, body)
        if not (is_finished or without_reasoning(text) or answer.tool_calls):
            raise GeneratorError(
                "The model used up its tokens before it replied, as thinking models do; "
                "raise reply_tokens in [endpoint], or set thinking = false."
            )
        tokens = answer.tokens or sum(
            map(estimate, (answer.text, *(turn["content"] for turn in chat)))
        )
        calls = (answer.tool_calls or calls_in(written_calls)) if is_finished else ()
        return Written(
            text.strip(),
            is_finished,
            tokens,
            turns_read_in(chat),
            tuple(calls),
            is_read_in_part(chat),
        )

    def _ask(self, body: Json, progress: Progress, deadline: float) -> Answer:
        left, answer = max(deadline - time.monotonic(), 0.001), Answer()
        known = {name: body[name] for name in ("model", "messages", "stream")}
        with self._completions.create(
            **known,
            extra_body={name: value for name, value in body.items() if name not in known},
            extra_headers=self._headers,
            timeout=httpx.Timeout(left, connect=min(left, _CONNECT_SECONDS)),
        ) as response:
            # Asked for a stream, a server may still answer all at once, above all with an error.
            if not (body["stream"] and "event-stream" in response.headers.get("content-type", "")):
                content = bytearray()
                for piece in response.iter_bytes():
                    content += piece
                    _check_bounds(len(content), deadline)
                answer.add(json.loads(content), is_whole=True)
                return answer
            for chunk in response.parse():
                answer.add(chunk.to_dict(warnings=False), is_whole=False)
                _check_bounds(len(answer.text), deadline)
                if progress.is_stopped:
                    return answer
                progress.report(_split(answer.text, body)[0])
        if answer.finish_reason in (None, "error") and not answer.tokens:
            raise _PassingFault("The endpoint broke off its answer; its own log may say why.")
        return answer

    @contextmanager
    def _explained(self, body: Json) -> Iterator[None]:
        try:
            yield
        except openai.APIStatusError as error:
            wait = _seconds(error.response.headers.get("Retry-After", ""))
            raise self._fault(error.status_code, str(error.body), body, wait) from None
        except ErrorInAnswer as error:
            raise self._fault(error.status, error.said, body) from None
        except (openai.APIConnectionError, httpx.HTTPError) as error:
            cause = error.__cause__ if isinstance(error, openai.APIError) else error
            if isinstance(cause, httpx.ReadTimeout):
                raise GeneratorError(
                    f"The endpoint gave no answer within {self._options.timeout_seconds:g} s; "
                    "raise timeout_seconds in [endpoint], or use a smaller model."
                ) from None
            raise _PassingFault(
                f"Cannot reach the endpoint ({type(cause).__name__}); check that it is running, "
                "and url in [endpoint]."
            ) from None
        except openai.APIError as error:  # An error in the middle of a stream.
            within = ErrorInAnswer(error.body)
            raise self._fault(within.status, within.said, body) from None
        except (ValueError, AttributeError, RecursionError):
            raise GeneratorError(NOT_A_COMPLETION) from None

    def _fault(
        self, status: int, said: str, body: Json, wait: float | None = None
    ) -> GeneratorError:
        message = (
            f"The endpoint answered {status}; {_CURES.get(status, 'its own log may say why')}."
        )
        if status in _REFUSALS and (refused := self._shape.learn_from(said, body)):
            _log.warning("The endpoint refuses %s, so requests go without for an hour.", refused)
            return _Mended(message)
        return (
            _PassingFault(message, wait) if status in _PASSING_FAULTS else GeneratorError(message)
        )


class FallbackGenerator:
    """Endpoints in order of choice. The next is asked only when the one before it has failed."""

    def __init__(self, endpoints: Sequence[tuple[str, EndpointGenerator]]) -> None:
        self._endpoints = endpoints

    @property
    def abilities(self) -> Abilities:
        are_free = all(each.abilities.is_on_loopback for _, each in self._endpoints)
        return replace(self._endpoints[0][1].abilities, is_on_loopback=are_free)

    def generate(self, requests: Sequence[Request]) -> list[Written]:
        *earlier, (_, last) = self._endpoints
        for name, endpoint in earlier:
            try:
                return endpoint.generate([_within(endpoint.abilities, r) for r in requests])
            except GeneratorError as error:
                _log.warning("The endpoint '%s' failed, so the next is asked. %s", name, error)
        return last.generate([_within(last.abilities, request) for request in requests])


def _is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _within(abilities: Abilities, request: Request) -> Request:
    if not abilities.calls_tools:
        request = replace(request, tools=(), tool_results=())
    is_blind = request.images and not abilities.sees_images
    return replace(request, images=(), has_image=True) if is_blind else request


def _split(text: str, body: Json) -> tuple[str, str]:
    return split_at_calls(text) if "tools" in body else (text, "")


def _check_bounds(size: int, deadline: float) -> None:
    if time.monotonic() > deadline:
        raise httpx.ReadTimeout("It trickles.")
    if size > _LARGEST_ANSWER:
        raise GeneratorError("The endpoint's answer is too large; check its url.")


def _wait_seconds(state: RetryCallState) -> float:
    fault = state.outcome.exception() if state.outcome else None
    asked = fault.wait_seconds if isinstance(fault, _PassingFault) else None
    return wait_exponential(_FIRST_WAIT_SECONDS)(state) if asked is None else asked


def _seconds(retry_after: str) -> float | None:
    """The header holds a number of seconds, or a date."""
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    try:
        return max((parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds(), 0)
    except (ValueError, TypeError):
        return None
