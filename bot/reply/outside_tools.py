"""The tool calls of one reply: who may make them, which need a button, and how many there may be.

A server's own claim that a tool is harmless counts for nothing. Only the operator's list does.
"""

import asyncio
import json
import logging
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from bot.errors import DeliveryError
from bot.outlet import Outlet
from bot.workers.tool_servers import ToolError, ToolServer
from core.clock import Clock
from core.evidence import NOBODY, Destination, Document, Evidence, Kind, may_see
from core.policy.agenda import Intent
from core.prompts.request import Request, Tool, ToolCall, ToolResult
from core.text.secrets import without_secrets
from storage.audit import AuditRepository, Change

_log = logging.getLogger(__name__)

MOST_CALLS = 6
MOST_OWN_CALLS = 10
LONGEST_ARGUMENTS = 1500
"""In characters, so that the member can read all that they allow."""
LONGEST_RESULT = 8000
APPROVAL_SECONDS = 120.0


@dataclass(frozen=True, kw_only=True)
class OutsideTools:
    """What the calls of every reply share."""

    servers: Sequence[ToolServer]
    outlet: Outlet
    audit: AuditRepository
    clock: Clock


class ToolCalls:
    def __init__(self, shared: OutsideTools, intent: Intent) -> None:
        self._shared, self._intent = shared, intent
        self._offered: dict[str, tuple[ToolServer, Tool]] = {}
        """By the name that the model knows."""
        self._rounds: list[list[ToolResult]] = []
        self.evidence: list[Evidence] = []
        """One piece for each call of an outside tool."""
        self.own_calls: list[Evidence] = []
        """The same for the bot's own tools. Each holds only the name."""
        self._left, self._own_left = MOST_CALLS, MOST_OWN_CALLS

    async def offer(self, destination: Destination) -> None:
        """Only a member's own mention, reply or DM is offered any."""
        asker = self._intent.addressee
        is_own = self._intent.is_own_request(self._shared.outlet.me)
        if not (is_own and self._intent.reason.is_explicit) or asker.is_bot or asker.relay:
            return
        keys = {asker.id, *asker.roles}
        servers = [
            server
            for server in self._shared.servers
            if (not server.settings.roles or keys.intersection(server.settings.roles))
            and may_see(destination, server.settings.audience)
        ]
        for server, tools in zip(
            servers, await asyncio.gather(*map(_tools_of, servers)), strict=True
        ):
            for tool in tools:
                name = re.sub(r"[^A-Za-z0-9_-]", "_", f"{server.name}_{tool.name}")[:64]
                self._offered.setdefault(name, (server, tool))

    def added_to(self, request: Request, own: Sequence[Tool]) -> Request:
        outside = (replace(tool, name=name) for name, (_, tool) in self._offered.items())
        return replace(
            request,
            tools=[*own, *outside],
            tool_results=list(self._rounds),
            may_call_tools=min(self._left, self._own_left) > 0,
        )

    def start_again(self) -> None:
        """No outside call is made twice. Its arguments go, as they may repeat erased text."""
        outside = (
            [
                replace(r, call=replace(r.call, arguments="{}"))
                for r in results
                if r.call.name in self._offered
            ]
            for results in self._rounds
        )
        self._rounds, self._own_left = list(filter(None, outside)), MOST_OWN_CALLS
        if self._rounds:
            self._left = 0

    async def run(
        self,
        calls: Sequence[ToolCall],
        is_sensitive: bool,
        check: Callable[[], Awaitable[None]],
        run_own: Callable[[ToolCall], Awaitable[str | None]] | None,
    ) -> None:
        """`check` raises if the question has been withdrawn, or its evidence has changed."""
        self._rounds.append(results := list[ToolResult]())
        for call in calls:
            if min(self._left, self._own_left) <= 0:
                break
            if run_own and (text := await run_own(call)) is not None:
                self._own_left -= 1
                name = Document(f"the tool {call.name}")
                self.own_calls.append(Evidence(Kind.TOOL, "", name, NOBODY))
            else:
                self._left -= 1
                text = await self._run(call, is_sensitive, check)
            results.append(ToolResult(call, text))

    async def _run(
        self, call: ToolCall, is_sensitive: bool, check: Callable[[], Awaitable[None]]
    ) -> str:
        if call.name not in self._offered:
            return "There is no such tool."
        if (arguments := _parsed(call.arguments)) is None:
            return f"The arguments must be a JSON object of at most {LONGEST_ARGUMENTS} characters."
        server, tool = self._offered[call.name]
        settings, name = server.settings, f"{server.name}/{tool.name}"
        only_reads = any(fnmatchcase(tool.name, pattern) for pattern in settings.read_only)
        await check()
        if not only_reads or (is_sensitive and not settings.keeps_data_inside):
            if not await self._is_allowed(name, arguments, only_reads):
                self._left = 0
                await self._record(server, f"the tool {name}, which was not allowed")
                return "The member did not allow this call, so it was not made."
            await check()
        await self._record(server, f"the tool {name}")
        try:
            text = await server.call(tool.name, arguments)
        except ToolError as error:
            _log.warning("A call of %s failed. %s", name, error)
            return str(error)
        kept = without_secrets(text[: LONGEST_RESULT * 2])[:LONGEST_RESULT]
        return kept + "\n[The rest was cut.]" * (len(text) > LONGEST_RESULT)

    async def _is_allowed(self, name: str, arguments: dict[str, Any], only_reads: bool) -> bool:
        risk = "It would send this outside" if only_reads else "It may change something"
        text = f"May I run the tool `{name[:100]}`? {risk}.\n```\n{_shown(arguments)}\n```"
        try:
            async with asyncio.timeout(APPROVAL_SECONDS):
                return await self._shared.outlet.ask_approval(self._intent.message, text)
        except DeliveryError as error:
            _log.warning("%s", error)
        except TimeoutError:
            pass
        return False

    async def _record(self, server: ToolServer, what: str) -> None:
        """It comes before the call, so that a crash cannot hide one. It holds no arguments."""
        asked, shared = self._intent.message, self._shared
        self.evidence.append(Evidence(Kind.TOOL, "", Document(what), server.settings.audience))
        change = Change(shared.clock.now(), asked.author, asked.space.channel, f"asked for {what}")
        await shared.audit.record(asked.space.home, change)


def _parsed(text: str) -> dict[str, Any] | None:
    try:
        arguments = json.loads(text)
    except (ValueError, RecursionError):
        return None
    fits = isinstance(arguments, dict) and len(_shown(arguments)) <= LONGEST_ARGUMENTS
    return arguments if fits else None


def _shown(arguments: dict[str, Any]) -> str:
    """Whatever could hide from the reader, or close the code block, is written as an escape."""
    text = json.dumps(arguments, ensure_ascii=False)
    return "".join(c if c.isprintable() and c != "`" else f"\\u{ord(c):04x}" for c in text)


async def _tools_of(server: ToolServer) -> list[Tool]:
    try:
        return await server.tools_at_hand()
    except ToolError as error:
        _log.warning("%s", error)
        return []
