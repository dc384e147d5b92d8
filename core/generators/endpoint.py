"""Any OpenAI-compatible server, given the addressee's own conversation."""

import json
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx2 as httpx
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
from core.generators.options import EndpointOptions
from core.prompts.chat import Prompter, chat_for, temperature_for, turns_read_in
from core.prompts.request import Request

_PASSING_FAULTS = {408, 409, 425, 429, 500, 502, 503, 504, 529}
_FIRST_WAIT_SECONDS = 0.5
_CONNECT_SECONDS = 5.0
_LARGEST_ANSWER = 2**20
_CURES = {
    400: "check model and prompt_tokens in [endpoint]",
    401: "check api_key in [endpoint]",
    403: "check api_key in [endpoint]",
    404: "check url and model in [endpoint]; the url usually ends in /v1",
    429: "it is overloaded, or its quota is used up",
}


class _PassingFault(GeneratorError):
    def __init__(self, message: str, wait_seconds: float | None = None) -> None:
        super().__init__(message)
        self.wait_seconds = wait_seconds


class EndpointGenerator:
    """Safe to call from several threads. Errors never quote the server, which may quote members."""

    def __init__(
        self, options: EndpointOptions, sleep: Callable[[float], None] = time.sleep
    ) -> None:
        self._options = options
        self.abilities = Abilities(
            follows_prompts=True,
            prompt_tokens=options.prompt_tokens,
            concurrency=options.concurrency,
        )
        self._sleep = sleep
        self._url = options.url.rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
        headers = {"Authorization": f"Bearer {options.api_key}"} if options.api_key else {}
        self._client = httpx.Client(headers=headers)
        self._is_strict = False
        self.prompter: Prompter = chat_for

    def generate(self, requests: Sequence[Request]) -> list[Written]:
        return [self._write(request) for request in requests]

    def _write(self, request: Request) -> Written:
        """`timeout_seconds` bounds the whole: every try, and the waits between them."""
        options = self._options
        deadline = time.monotonic() + options.timeout_seconds
        retrying = Retrying(
            self._sleep,
            retry=retry_if_exception_type(_PassingFault),
            wait=_wait_seconds,
            stop=stop_after_attempt(options.retries + 1)
            | stop_before_delay(options.timeout_seconds),
            reraise=True,
        )
        return retrying(lambda: _written(self._post(body := self._body(request), deadline), body))

    def _body(self, request: Request) -> dict[str, Any]:
        options = self._options
        body = {
            "model": options.model,
            "messages": self.prompter(request, options.prompt_tokens, _estimate),
            "stream": False,
        }
        if self._is_strict:
            return body | {"max_completion_tokens": options.reply_tokens}
        temperature = temperature_for(request, options.temperature)
        return body | {"max_tokens": options.reply_tokens, "temperature": temperature}

    def _post(self, body: dict[str, Any], deadline: float) -> bytes:
        left = max(deadline - time.monotonic(), 0.001)
        timeout = httpx.Timeout(left, connect=min(left, _CONNECT_SECONDS))
        try:
            with self._client.stream("POST", self._url, json=body, timeout=timeout) as response:
                content = b""
                for chunk in response.iter_bytes():
                    content += chunk
                    if time.monotonic() > deadline:
                        raise httpx.ReadTimeout("It trickles.")
                    if len(content) > _LARGEST_ANSWER:
                        raise GeneratorError("The endpoint's answer is too large; check its url.")
        except httpx.ReadTimeout:
            raise GeneratorError(
                f"The endpoint gave no answer within {self._options.timeout_seconds:g} s; "
                "raise timeout_seconds in [endpoint], or use a smaller model."
            ) from None
        except httpx.HTTPError as error:
            raise _PassingFault(
                f"Cannot reach the endpoint ({type(error).__name__}); check that it is running, "
                "and url in [endpoint]."
            ) from None
        if response.is_success:
            return content
        status = response.status_code
        message = (
            f"The endpoint answered {status}; {_CURES.get(status, 'its own log may say why')}."
        )
        # OpenAI's newer models take neither max_tokens nor a temperature, and say so.
        if status == 400 and b"max_completion_tokens" in content and "max_tokens" in body:
            self._is_strict = b"unsupported" in content.lower()
            if self._is_strict:
                raise _PassingFault(message, 0)
        if status in _PASSING_FAULTS:
            raise _PassingFault(message, _seconds(response.headers.get("Retry-After", "")))
        raise GeneratorError(message)


def _wait_seconds(state: RetryCallState) -> float:
    fault = state.outcome.exception() if state.outcome else None
    asked = fault.wait_seconds if isinstance(fault, _PassingFault) else None
    return wait_exponential(_FIRST_WAIT_SECONDS)(state) if asked is None else asked


def _written(content: bytes, asked: dict[str, Any]) -> Written:
    try:
        answer = json.loads(content)
        choice = answer["choices"][0]
        text = choice["message"]["content"] or ""
        if isinstance(text, list):
            text = "".join(part.get("text", "") for part in text)
        tokens = answer["usage"].get("total_tokens") if isinstance(answer.get("usage"), dict) else 0
        if not (isinstance(tokens, int) and 0 < tokens < 10**7):
            tokens = sum(map(_estimate, (text, *(turn["content"] for turn in asked["messages"]))))
        written = Written(
            text.strip(),
            choice.get("finish_reason") != "length",
            tokens,
            turns_read_in(asked["messages"]),
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise GeneratorError(
            "The endpoint's answer is not a chat completion; check url in [endpoint]."
        ) from None
    if not written.text and not written.finished:
        raise GeneratorError(
            "The model used up its tokens before it replied, as thinking models do; "
            "raise reply_tokens in [endpoint]."
        )
    return written


def _seconds(retry_after: str) -> float | None:
    """The header holds a number of seconds, or a date."""
    if retry_after.replace(".", "", 1).isdecimal():
        return float(retry_after)
    try:
        return max((parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds(), 0)
    except (ValueError, TypeError):
        return None


def _estimate(text: str) -> int:
    """The server's tokenizer is unknown. Few spend more than a token on three bytes."""
    return len(text.encode(errors="replace")) // 3 + 1
