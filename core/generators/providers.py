"""What each well-known model server needs, beyond a model's name and a key."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import Any


class Provider(StrEnum):
    OLLAMA = "ollama"
    LLAMA_CPP = "llama.cpp"
    VLLM = "vllm"
    OPENAI = "openai"
    AZURE = "azure"
    OPENROUTER = "openrouter"
    ANTHROPIC = "anthropic"
    GEMINI = "gemini"


@dataclass(frozen=True)
class Recipe:
    url: str
    """Empty if each customer has their own."""
    without_thinking: Mapping[str, Any]
    """The request fields that turn thinking off."""
    prompt_tokens: int | None = None
    """For a server that silently drops what is beyond its usual context."""
    reply_tokens: int | None = None
    heeds_tool_choice: bool = True


_BY_EFFORT = {"reasoning_effort": "none"}
_BY_TEMPLATE = {"chat_template_kwargs": {"enable_thinking": False}}

RECIPES: Mapping[Provider | None, Recipe] = {
    Provider.OLLAMA: Recipe(
        "http://127.0.0.1:11434/v1", _BY_EFFORT, 3000, 1000, heeds_tool_choice=False
    ),
    Provider.LLAMA_CPP: Recipe("http://127.0.0.1:8080/v1", _BY_TEMPLATE),
    Provider.VLLM: Recipe("http://127.0.0.1:8000/v1", _BY_TEMPLATE),
    Provider.OPENAI: Recipe("https://api.openai.com/v1", _BY_EFFORT),
    Provider.AZURE: Recipe("", _BY_EFFORT),
    Provider.OPENROUTER: Recipe("https://openrouter.ai/api/v1", {"reasoning": {"enabled": False}}),
    Provider.ANTHROPIC: Recipe("https://api.anthropic.com/v1", {"thinking": {"type": "disabled"}}),
    Provider.GEMINI: Recipe("https://generativelanguage.googleapis.com/v1beta/openai", _BY_EFFORT),
    # With no provider named, both usual ways are tried, and whichever is refused is dropped.
    None: Recipe("", _BY_EFFORT | _BY_TEMPLATE),
}
