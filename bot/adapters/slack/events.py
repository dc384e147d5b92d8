"""What the bot does on each of one workspace's events."""

import asyncio
from datetime import UTC, datetime
from typing import Any

from bot.adapters.slack.directory import Directory
from bot.adapters.slack.incoming import PLATFORM, Translator
from bot.runtime.erasure import erase_server
from bot.runtime.live import LiveDriver
from core.conversation.events import Event, Purge, Repinning, Server, Space
from core.formats.slack_messages import SPEECH
from core.policy.budgets import STALE_AFTER
from core.policy.rules import Mode
from core.sources.answers import Standing

_ABOUT_A_CHANNEL = (
    "channel_rename",
    "group_rename",
    "channel_shared",
    "channel_unshared",
    "channel_left",
    "group_left",
)


class WorkspaceEvents:
    def __init__(
        self,
        server: Server,
        driver: LiveDriver,
        directory: Directory,
        translator: Translator,
        revoked: asyncio.Event,
    ) -> None:
        self._server, self._driver, self._revoked = server, driver, revoked
        self._directory, self._translator = directory, translator
        self._pipeline, self._me = driver.pipeline, driver.pipeline.outlet.me

    async def handle(self, event: dict[str, Any], body: dict[str, Any]) -> None:
        server, now = self._server, datetime.now(UTC)
        match event["type"]:
            case "message" | "app_mention":
                is_shared = body.get("is_ext_shared_channel")
                await self._on_message(event | {"is_ext_shared_channel": is_shared})
            case "reaction_added" if event["item"]["type"] == "message":

                async def reaction() -> list[Event]:
                    return [await self._translator.reaction(event)]

                await self._driver.receive_if_room(
                    server.server, event["item"]["channel"], reaction
                )
            case "channel_deleted" | "group_deleted":
                await self._driver.receive(Purge(Space(*server, event["channel"]), now))
                self._on_channel_changed(event["channel"])
            case "pin_added" | "pin_removed":
                await self._driver.receive(Repinning(Space(*server, event["channel_id"]), now))
            case kind if kind in _ABOUT_A_CHANNEL:
                channel = event["channel"]
                self._on_channel_changed(channel if isinstance(channel, str) else channel["id"])
            case "member_joined_channel" if event["user"] == self._me.id:
                await self._on_joining(Space(*server, event["channel"]))
            case "app_uninstalled":
                self._driver.continuity.leave(server)
                # Databases from before revision 7 hold a second copy of opt-outs, under no
                # workspace.
                for erased in (server, Server(PLATFORM, "")):
                    await erase_server(self._pipeline.services, erased)
                self._revoked.set()
            case "tokens_revoked" if self._me.id in event["tokens"].get("bot", ()):
                self._revoked.set()

    async def _on_message(self, event: dict[str, Any]) -> None:
        async def translate() -> list[Event]:
            return [translated] if (translated := await self._translator.event(event)) else []

        channel, subtype = event["channel"], event.get("subtype")
        if subtype in SPEECH:
            is_call = event.get("channel_type") == "im" or f"<@{self._me.id}" in (
                event.get("text") or ""
            )
            may_be_old = event["type"] == "app_mention"  # It may be from before an invitation.
            await self._driver.receive_if_room(
                self._server.server, channel, translate, is_call, may_be_old
            )
        elif (
            subtype
            and subtype.startswith(("channel_", "group_"))
            and not subtype.endswith(("_join", "_leave"))
        ):
            self._on_channel_changed(
                channel
            )  # Its name or topic, or it was made private or public.
        else:
            async with self._driver.in_order(channel):
                for translated in await translate():
                    await self._driver.receive(translated)

    def _on_channel_changed(self, channel_id: str) -> None:
        self._directory.invalidate(channel_id)
        self._pipeline.mirrors.invalidate(Space(*self._server, channel_id), Standing.FAQ)

    async def _on_joining(self, space: Space) -> None:
        """Slack offers to invite a bot that is mentioned, so the mention often comes first."""
        self._on_channel_changed(space.channel)
        if (rules := await self._pipeline.rules.at(space)).mode is Mode.OFF:
            return
        read = await self._pipeline.backfill.on_joining(space)
        await self._pipeline.notices.introduce(space, rules.retention_days)
        async with self._driver.in_order(space.channel):
            for message in read:
                is_fresh = self._pipeline.clock.now() - message.time < STALE_AFTER
                if is_fresh and self._me in message.content.tagged:
                    await self._driver.receive(message)
