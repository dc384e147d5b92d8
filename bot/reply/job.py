"""One reply in the making."""

from dataclasses import dataclass

from bot.reply.outside_tools import ToolCalls
from bot.reply.streaming import Streamer
from core.policy.agenda import Intent
from core.policy.rules import Rules


@dataclass
class Job:
    """Its stream, its tool calls and what it has cost outlast a draft that goes stale."""

    intent: Intent
    rules: Rules
    streamer: Streamer
    tool_calls: ToolCalls
    model_calls: int = 0
    tokens: int = 0
    has_met_token_limit: bool = False
