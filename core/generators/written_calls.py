"""Tool calls that a server passed on as text, because it does not know the model's template."""

import json
import re

from core.errors import GeneratorError
from core.prompts.request import ToolCall
from core.text.markup import CODE, blank_out
from core.text.reasoning import without_reasoning

_OPENS = "<tool_call>"
_BARE = re.compile(r'^\{\s{0,9}"name": ?"[\w.-]{1,64}",\s{0,9}"(?:arguments|parameters)":', re.M)
"""Some models leave the marks out."""


def split_at_calls(text: str) -> tuple[str, str]:
    """What is for the room, and all from the first call on.

    A call in the model's reasoning, or in backticks, is only being talked about.
    """
    if _OPENS not in text and not _BARE.search(text):
        return text, ""
    prose = blank_out(said := without_reasoning(text), CODE)
    if (start := prose.find(_OPENS)) >= 0:
        return said[:start], said[start:]
    bare = _BARE.search(prose)
    return (said[: bare.start()], _OPENS + said[bare.start() :]) if bare else (text, "")


def calls_in(written: str) -> list[ToolCall]:
    """Text between the calls is dropped, since the model wrote it without their results."""
    calls = list[ToolCall]()
    while _OPENS in written:
        part = written.partition(_OPENS)[2].lstrip()
        try:
            call, end = json.JSONDecoder().raw_decode(part)
            written = part[end:]
        except (ValueError, RecursionError):
            call = None
        if not (isinstance(call, dict) and isinstance(call.get("name"), str)):
            raise GeneratorError(
                "The model wrote a tool call that neither its server nor the bot can read; "
                "turn on the server's tool parser for this model, or use another model."
            )
        given = call.get("arguments") or call.get("parameters") or {}
        arguments = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
        calls.append(ToolCall(f"call_{len(calls)}", call["name"], arguments))
    return calls
