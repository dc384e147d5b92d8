"""Tool calls that a server passed on as text, because it does not know the model's template."""

import json

from core.errors import GeneratorError
from core.prompts.request import ToolCall
from core.text.markup import CODE, blank_out
from core.text.reasoning import without_reasoning

_OPENS, _CLOSES = "<tool_call>", "</tool_call>"


def split_at_calls(text: str) -> tuple[str, str]:
    """What is for the room, and all from the first call on.

    A call in the model's reasoning, or in backticks, is only being talked about.
    """
    if _OPENS not in text:
        return text, ""
    said = without_reasoning(text)
    start = blank_out(said, CODE).find(_OPENS)
    return (text, "") if start < 0 else (said[:start], said[start:])


def calls_in(written: str) -> list[ToolCall]:
    """Text between the calls is dropped, since the model wrote it without their results."""
    calls = list[ToolCall]()
    for part in written.split(_OPENS)[1:]:
        try:
            call = json.loads(part.partition(_CLOSES)[0])
        except (ValueError, RecursionError):
            call = None
        if not (isinstance(call, dict) and isinstance(call.get("name"), str)):
            raise GeneratorError(
                "The model wrote a tool call that neither its server nor the bot can read; "
                "turn on the server's tool parser for this model, or use another model."
            )
        given = call.get("arguments") or {}
        arguments = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
        calls.append(ToolCall(f"call_{len(calls)}", call["name"], arguments))
    return calls
