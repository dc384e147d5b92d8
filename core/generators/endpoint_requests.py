"""The body of a request to an endpoint, and mending it by what the server has refused."""

import base64
import json
import re
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from core.generators.endpoint_answers import REASONING_DETAILS
from core.generators.options import EndpointOptions
from core.generators.providers import RECIPES
from core.prompts.chat import Chat, Prompter, temperature_for
from core.prompts.escaping import escaped
from core.prompts.pastes import reduced
from core.prompts.request import Request, ToolResult

Json = dict[str, Any]

_LEAST_PROMPT, _LEAST_REPLY = 400, 256
_TOOL_SHARE, _LEAST_RESULT, _TOKENS_OF_A_CALL = 0.75, 40, 60
_CUT_SHORT = "\n[Cut short, to fit.]"
_TRY_AGAIN_SECONDS = 3600
"""The operator may load another model, so whatever was refused is tried again after this long."""
_LACKS = (
    r"(?:not|n.t|no endpoints found that) support|unsupported|only supported|unrecognized"
    r"|unknown (?:field|param)|requires --|not permitted"
)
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
        self.prompt_tokens, self._reply_tokens = options.prompt_tokens, options.reply_tokens
        self._refusals: dict[str, float] = {}
        """Until when each holds, by the monotonic clock."""

    @property
    def refused(self) -> set[str]:
        return {name for name, until in list(self._refusals.items()) if time.monotonic() < until}

    def for_request(
        self, request: Request, prompter: Prompter, may_stream: bool
    ) -> tuple[Json, Chat]:
        options, refused = self._options, self.refused
        if "length" not in refused:
            self.prompt_tokens, self._reply_tokens = options.prompt_tokens, options.reply_tokens
        if request.images and "images" in refused:
            request = replace(request, images=(), has_image=True)
        if "tools" in refused:
            request = replace(request, tools=(), tool_results=())
        is_offered = request.may_call_tools or RECIPES[options.provider].heeds_tool_choice
        tools = _tools(request) if is_offered else {}
        budget = self.prompt_tokens - (estimate(json.dumps(tools)) if tools else 0)
        # Whatever the tools have returned, the instructions and the question keep their place.
        least = _LEAST_PROMPT + (estimate(request.briefing.instructions) if request.briefing else 0)
        rounds = _rounds(request, min(int(_TOOL_SHARE * budget), budget - least))
        read = ({k: v for k, v in turn.items() if k != REASONING_DETAILS} for turn in rounds)
        spent = sum(estimate(json.dumps(turn, ensure_ascii=False)) for turn in read)
        chat = prompter(request, max(budget - spent, min(least, self.prompt_tokens)), estimate)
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
            **({"reasoning_effort": "none"} if tools and _THINKING_WITH_TOOLS in refused else {}),
            **tools,
        }
        body = {
            "model": options.model,
            "messages": [*messages, *rounds],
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
            before = (self.prompt_tokens, self._reply_tokens)
            self.prompt_tokens = min(max(before[0] // 2, _LEAST_PROMPT), before[0])
            self._reply_tokens = min(max(before[1] // 2, _LEAST_REPLY), before[1])
            after = (self.prompt_tokens, self._reply_tokens)
            self._refusals["length"] = time.monotonic() + _TRY_AGAIN_SECONDS
            return (
                f"over {after[0]} tokens of prompt and {after[1]} of reply"
                if after != before
                else None
            )
        messages = body["messages"]
        must_think = bool(_MUST_THINK.search(said))
        wants_no_effort = (
            bool(_NO_EFFORT_WITH_TOOLS.search(said)) and "reasoning_effort" not in extra
        )
        suspects = {
            _THINKING_WITH_TOOLS: wants_no_effort
            and "tools" in body
            and "reasoning_effort" not in {*body, *self.refused},
            "max_tokens": "max_tokens" in body and "max_completion_tokens" in said,
            **{
                name: name in body and (name in said or (must_think and name in _AGAINST_THINKING))
                for name in _MAY_BE_DROPPED
            },
            "tools": "tools" in body and _is_lacking(r"\btool|function.call", said),
            "system": messages[0]["role"] == "system" and bool(_NO_SYSTEM.search(said)),
            "images": any(isinstance(m["content"], list) for m in messages)
            and _is_lacking("image|vision|multimodal", said),
            "stream": body["stream"] and bool(re.search(r"\bstream", said)),
        }
        culprit = next(
            (name for name, is_it in suspects.items() if is_it and name not in extra), None
        )
        if culprit:
            self._refusals[culprit] = time.monotonic() + _TRY_AGAIN_SECONDS
        return culprit


_AGAINST_THINKING = ("reasoning_effort", "chat_template_kwargs", "reasoning", "thinking")
_MAY_BE_DROPPED = ("temperature", "stream_options", *_AGAINST_THINKING)
_THINKING_WITH_TOOLS = "thinking beside tools"
_NO_EFFORT_WITH_TOOLS = re.compile(r"tools with reasoning_effort")
"""OpenAI's reasoning models think by default, and take tools only if told not to."""
_MUST_THINK = re.compile(
    r"thinking.?(?:mode|budget|level)|budget 0|reasoning is mandatory|invalid reasoning value"
    r"|request contains an invalid argument"
)
"""Gemini's Pro models, also through OpenRouter, and an older Ollama."""


def _is_lacking(ability: str, said: str) -> bool:
    """One garbled call, or one filtered picture, is also an error that names the ability."""
    return bool(re.search(ability, said) and re.search(_LACKS, said))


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


def _rounds(request: Request, tokens: int) -> list[Json]:
    """Every call with its result. The latest results are the last to be cut."""
    results = [result for each in request.tool_results for result in each]
    tokens -= sum(estimate(r.call.arguments) + _TOKENS_OF_A_CALL + _LEAST_RESULT for r in results)
    turns: list[Json] = []
    for each in reversed(request.tool_results):
        texts = {}
        for done, result in enumerate(sorted(each, key=lambda result: len(result.text))):
            share = _LEAST_RESULT + max(tokens, 0) // (len(each) - done)
            whole = escaped(result.text)
            text = reduced(whole, share, estimate, request.question)
            texts[id(result)] = text if text == whole else text + _CUT_SHORT
            tokens -= max(estimate(text) - _LEAST_RESULT, 0)
        turns[:0] = _round(each, [texts[id(result)] for result in each])
    return turns


def _round(results: Sequence[ToolResult], texts: Sequence[str]) -> list[Json]:
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": call.arguments},
            **{name: value for name, value in call.extra.items() if name != REASONING_DETAILS},
        }
        for call in (result.call for result in results)
    ]
    answers = (
        {"role": "tool", "tool_call_id": result.call.id, "content": text}
        for result, text in zip(results, texts, strict=True)
    )
    details = [each for result in results for each in result.call.extra.get(REASONING_DETAILS, ())]
    turn = {"role": "assistant", "content": None, "tool_calls": calls}
    return [turn | ({REASONING_DETAILS: details} if details else {}), *answers]
