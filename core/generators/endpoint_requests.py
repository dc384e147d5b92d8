"""The body of a request to an endpoint, and mending it by what the server has refused."""

import base64
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from core.generators.options import EndpointOptions
from core.generators.providers import RECIPES
from core.prompts.chat import Chat, Prompter, temperature_for
from core.prompts.escaping import escaped
from core.prompts.pastes import reduced
from core.prompts.request import Request, ToolResult

Json = dict[str, Any]

_LEAST_PROMPT, _LEAST_REPLY = 400, 256
_TOOL_SHARE = 0.5
_TOO_LONG = re.compile(
    r"context[ _](?:length|size|window)|maximum context|prompt is too long"
    r"|too many (?:input )?tokens"
    r"|max_(?:completion_)?tokens.{0,60}(?:too large|less than|at most|maximum|exceed)"
)
_NO_SYSTEM = re.compile(
    r"system.{0,40}(?:role|support|instruction)|role.{0,60}system|developer instruction"
)


class RequestShape:
    """Servers differ in what they take, and say so only by refusing.

    This remembers each refusal.
    """

    def __init__(self, options: EndpointOptions) -> None:
        self._options = options
        self._prompt_tokens, self._reply_tokens = options.prompt_tokens, options.reply_tokens
        self._refused: set[str] = set()

    def for_request(
        self, request: Request, prompter: Prompter, may_stream: bool
    ) -> tuple[Json, Chat]:
        options, refused = self._options, self._refused
        if request.images and "images" in refused:
            request = replace(request, images=(), has_image=True)
        results = sum(map(len, request.tool_results))
        for_each = int(_TOOL_SHARE * self._prompt_tokens) // max(results, 1)
        rounds = [_round(each, for_each, request.question) for each in request.tool_results]
        spent = sum(estimate(turn["content"] or "") for turns in rounds for turn in turns)
        chat = prompter(request, self._prompt_tokens - spent, estimate)
        system, first, *rest = (dict[str, Any](turn) for turn in chat)
        joined = {**first, "content": f"{system['content']}\n\n{first['content']}"}
        messages = [joined, *rest] if "system" in refused else [system, first, *rest]
        if request.images:
            messages[-1]["content"] = _with_images(messages[-1]["content"], request)
        stream = may_stream and "stream" not in refused
        limit = "max_completion_tokens" if "max_tokens" in refused else "max_tokens"
        optional: Json = {
            "temperature": temperature_for(request, options.temperature),
            **({"stream_options": {"include_usage": True}} if stream else {}),
            **({} if options.thinking else RECIPES[options.provider].without_thinking),
            **_tools(request),
        }
        body = {
            "model": options.model,
            "messages": [*messages, *(turn for turns in rounds for turn in turns)],
            "stream": stream,
            limit: self._reply_tokens,
            **{name: value for name, value in optional.items() if name not in refused},
        }
        return body | dict(options.extra), chat

    def learn_from(self, refusal: str, body: Json) -> str | None:
        """What is left out from now on, in words.

        None if the refusal is about nothing that can be.
        """
        said, extra = refusal.lower(), self._options.extra
        if _TOO_LONG.search(said):
            before = (self._prompt_tokens, self._reply_tokens)
            self._prompt_tokens = min(max(before[0] // 2, _LEAST_PROMPT), before[0])
            self._reply_tokens = min(max(before[1] // 2, _LEAST_REPLY), before[1])
            after = (self._prompt_tokens, self._reply_tokens)
            return (
                f"over {after[0]} tokens of prompt and {after[1]} of reply"
                if after != before
                else None
            )
        messages = body["messages"]
        suspects = {
            "max_tokens": "max_tokens" in body and "max_completion_tokens" in said,
            **{name: name in body and name in said for name in _MAY_BE_DROPPED},
            "tools": "tools" in body and bool(re.search(r"\btool|function.call", said)),
            "system": messages[0]["role"] == "system" and bool(_NO_SYSTEM.search(said)),
            "images": any(isinstance(m["content"], list) for m in messages)
            and bool(re.search("image|vision|multimodal", said)),
            "stream": body["stream"] and bool(re.search(r"\bstream", said)),
        }
        culprit = next(
            (name for name, is_it in suspects.items() if is_it and name not in extra), None
        )
        if culprit:
            self._refused |= {culprit, "tool_choice"} if culprit == "tools" else {culprit}
        return culprit


_MAY_BE_DROPPED = (
    "temperature",
    "stream_options",
    "reasoning_effort",
    "chat_template_kwargs",
    "reasoning",
    "thinking",
)


def estimate(text: str) -> int:
    """The server's tokenizer is unknown. Few spend more than a token on three bytes."""
    return len(text.encode(errors="replace")) // 3 + 1


def _with_images(text: str, request: Request) -> list[Json]:
    urls = (
        f"data:{i.media_type};base64,{base64.b64encode(i.data).decode()}" for i in request.images
    )
    return [
        {"type": "text", "text": text},
        *({"type": "image_url", "image_url": {"url": url}} for url in urls),
    ]


def _tools(request: Request) -> Json:
    functions = [
        {"name": tool.name, "description": tool.description, "parameters": tool.parameters}
        for tool in request.tools
    ]
    choice = {} if request.may_call_tools else {"tool_choice": "none"}
    return (
        {"tools": [{"type": "function", "function": f} for f in functions], **choice}
        if functions
        else {}
    )


def _round(results: Sequence[ToolResult], tokens: int, question: str) -> list[Json]:
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": call.arguments},
            **call.extra,
        }
        for call in (result.call for result in results)
    ]
    answers = (
        {
            "role": "tool",
            "tool_call_id": r.call.id,
            "content": reduced(escaped(r.text), tokens, estimate, question),
        }
        for r in results
    )
    return [{"role": "assistant", "content": None, "tool_calls": calls}, *answers]
