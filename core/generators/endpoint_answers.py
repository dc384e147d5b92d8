"""Reading an endpoint's answer, whole or in pieces.

Servers leave out and add all sorts of fields.
"""

import json
from collections.abc import Mapping
from typing import Any

from core.errors import GeneratorError
from core.prompts.request import ToolCall

NOT_A_COMPLETION = "The endpoint's answer is not a chat completion; check url in [endpoint]."
REASONING_DETAILS = "reasoning_details"
"""OpenRouter wants these back as they came, with the calls that they led to."""


class ErrorInAnswer(GeneratorError):
    """The server said 200, and then that it had failed."""

    def __init__(self, error: Any) -> None:
        code = error.get("code") or error.get("status") if isinstance(error, Mapping) else None
        self.status = int(str(code)) if str(code).isdecimal() else 502
        self.said = str(error)
        super().__init__(f"The endpoint answered {self.status}.")


class Answer:
    """Reasoning that comes in a field of its own is never read."""

    def __init__(self) -> None:
        self.text = ""
        self.finish_reason: str | None = None
        self.tokens = 0
        self._details: list[dict[str, Any]] = []
        self._calls: list[dict[str, Any]] = []

    def add(self, piece: Any, is_whole: bool) -> None:
        """`piece` is a completion, or one chunk of one."""
        try:
            choices = piece.get("choices")
            if error := piece.get("error") or (choices and choices[0].get("error")):
                raise ErrorInAnswer(error)
            usage = piece.get("usage")
            tokens = usage.get("total_tokens") if isinstance(usage, dict) else 0
            self.tokens = tokens if isinstance(tokens, int) and 0 < tokens < 10**7 else self.tokens
            if choices or is_whole:
                self._add_choice(choices[0], is_whole)
        except (LookupError, TypeError, AttributeError):
            raise GeneratorError(NOT_A_COMPLETION) from None

    @property
    def tool_calls(self) -> list[ToolCall]:
        calls = [call for call in self._calls if call["name"]]
        if calls and self._details:
            calls[0]["extra"][REASONING_DETAILS] = self._details
        return [
            ToolCall(
                call["id"] or f"call_{n}", call["name"], call["arguments"] or "{}", call["extra"]
            )
            for n, call in enumerate(calls)
        ]

    def _add_choice(self, choice: Any, is_whole: bool) -> None:
        message = choice["message"] if is_whole else choice.get("delta") or {}
        content = message.get("content") or message.get("refusal") or ""
        if isinstance(content, list):
            content = "".join(p.get("text", "") for p in content if p.get("type", "text") == "text")
        self.text += content
        self.finish_reason = choice.get("finish_reason") or self.finish_reason
        for detail in message.get(REASONING_DETAILS) or ():
            self._add_detail(dict(detail), is_whole)
        for part in message.get("tool_calls") or ():
            self._add_call(part, is_whole)

    def _add_detail(self, detail: dict[str, Any], is_whole: bool) -> None:
        """In a stream, one block of text comes in pieces with the same index."""
        last = self._details[-1] if self._details and not is_whole else {}
        is_same = all(last.get(name) == detail.get(name) for name in ("type", "index"))
        if not (is_same and detail.get("type") == "reasoning.text"):
            self._details.append(detail)
        else:
            text = (last.get("text") or "") + (detail.get("text") or "")
            last |= {name: value for name, value in detail.items() if value} | {"text": text}

    def _add_call(self, part: Any, is_whole: bool) -> None:
        """In a stream a call comes in pieces. Some servers give every call the same index."""
        index, key = part.get("index"), part.get("id")
        begun = (
            c for c in reversed(self._calls) if c["index"] == index and key in (None, "", c["id"])
        )
        if is_whole or (call := next(begun, None)) is None:
            call = {"index": index, "id": key, "name": "", "arguments": "", "extra": {}}
            self._calls.append(call)
        function = part.get("function") or {}
        arguments = function.get("arguments") or ""
        call["name"] = call["name"] or function.get("name") or ""
        call["arguments"] += arguments if isinstance(arguments, str) else json.dumps(arguments)
        call["extra"] |= {name: part[name] for name in ("extra_content",) if part.get(name)}
