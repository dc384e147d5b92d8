"""`/chimein` as Discord's application commands."""

import io
import re
from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Any

import discord

from bot.adapters.discord.buttons import command_pressed
from bot.adapters.discord.incoming import Channel, Translator, dm_space, space_of, visibility_of
from bot.commands.call import Call
from bot.commands.catalogue import GROUPS
from bot.commands.dispatch import run_named, run_typed
from bot.commands.spec import ROOT, Command, Kind, Parameter, Refusal, Response
from bot.runtime.pipeline import Pipeline
from core.conversation.events import Person, Visibility
from core.text.splitting import split_message
from storage.documents.reading import LARGEST_UPLOAD

_Option = discord.AppCommandOptionType
_OPTION_TYPES = {
    Kind.MEMBER: _Option.user,
    Kind.CHANNEL: _Option.channel,
    Kind.ROLE: _Option.role,
    Kind.FILE: _Option.attachment,
}
_TEXT_NEWS_AND_FORUM = [0, 5, 15]
_WHERE_OFFERED = {"contexts": [0, 1], "integration_types": [0]}
"""On servers and in DMs with the bot, and never as an app that a user carries elsewhere."""
_LINK = re.compile(r"https://(?:\w+\.)?discord(?:app)?\.com/channels/(?:\d+|@me)/(\d+)/(\d+)/?")

Payload = dict[str, Any]


def definitions(commands: Sequence[Command]) -> list[Payload]:
    """discord.py's command tree wants a Python signature for each, so these are sent as JSON."""
    children: dict[str, Payload] = {}
    for command in commands:
        group, _, word = command.name.rpartition(" ")
        options = [_option(parameter) for parameter in command.parameters]
        leaf = {
            "type": _Option.subcommand.value,
            "name": word,
            "description": command.description,
            "options": options,
        }
        if group:
            holder = {
                "type": _Option.subcommand_group.value,
                "name": group,
                "description": GROUPS[group],
            }
            children.setdefault(group, holder | {"options": []})["options"].append(leaf)
        else:
            children[word] = leaf
    root = {
        "type": 1,
        "name": ROOT,
        "description": "Ask or instruct the bot",
        "options": list(children.values()),
    }
    menu = [{"type": 3, "name": command.in_menu} for command in commands if command.in_menu]
    return [definition | _WHERE_OFFERED for definition in (root, *menu)]


def _option(parameter: Parameter) -> Payload:
    option: Payload = {
        "type": _OPTION_TYPES.get(parameter.kind, _Option.string).value,
        "name": parameter.name,
        "description": parameter.description,
        "required": parameter.required,
    }
    if parameter.choices:
        option["choices"] = [{"name": choice, "value": choice} for choice in parameter.choices]
    if parameter.kind is Kind.CHANNEL:
        option["channel_types"] = _TEXT_NEWS_AND_FORUM
    return option


async def handle(
    interaction: discord.Interaction,
    pipeline: Pipeline,
    translator: Translator,
    look_up: Callable[[int], Awaitable[Channel | None]],
) -> None:
    """The interaction has been deferred."""
    data: Any = interaction.data
    is_dm = interaction.guild_id is None
    channel = None if is_dm else await look_up(interaction.channel_id or 0) or interaction.channel
    if not is_dm and (channel is None or interaction.guild is None or interaction.guild.me is None):
        await _send(interaction, Response("I cannot see this channel, so I can do nothing here."))
        return
    place: Any = channel or interaction.channel
    message = interaction.message  # The one whose button was pressed.
    if raw := data.get("resolved", {}).get("messages", {}).get(data.get("target_id")):
        message = discord.Message(state=interaction._state, channel=place, data=raw)
    target = await translator.message(message, place) if message else None
    desk = _Desk(interaction, pipeline.services.settings.discord.admin_roles)
    roles = tuple(str(role.id) for role in getattr(interaction.user, "roles", ()))
    caller = Person(str(interaction.user.id), interaction.user.display_name, roles=roles)
    space = space_of(channel) if channel else dm_space(interaction.channel_id or 0)
    visibility = visibility_of(channel) if channel else Visibility.DM
    call = Call(pipeline, desk, caller, space, visibility, target)
    if line := command_pressed(interaction):
        await _send(interaction, await run_typed(call, line))
    else:
        await _send(interaction, await run_named(call, *_invocation(data)))


def _invocation(data: Payload) -> tuple[str, dict[str, str]]:
    words, options = [], data.get("options", [])
    while options and options[0]["type"] in (
        _Option.subcommand.value,
        _Option.subcommand_group.value,
    ):
        words.append(options[0]["name"])
        options = options[0].get("options", [])
    return " ".join(words) or data["name"], {o["name"]: str(o["value"]) for o in options}


async def _send(interaction: discord.Interaction, response: Response) -> None:
    name, content = response.file or ("", b"")
    files = [discord.File(io.BytesIO(content), name)] if name else []
    for part in split_message(response.text, 2000):
        await interaction.followup.send(
            part,
            ephemeral=True,
            files=files,
            allowed_mentions=discord.AllowedMentions.none(),
            suppress_embeds=True,
        )
        files = []


class _Desk:
    replies_in_threads = False

    def __init__(self, interaction: discord.Interaction, admin_roles: Collection[str]) -> None:
        self._interaction = interaction
        self._admin_roles = admin_roles
        data: Any = interaction.data
        self._resolved: Payload = data.get("resolved", {})

    async def is_admin(self) -> bool:
        """Discord sends the caller's permissions and roles with each use."""
        member, granted = self._interaction.user, self._interaction.permissions
        if not isinstance(member, discord.Member):
            return False
        has_role = any(str(role.id) in self._admin_roles for role in member.roles)
        return granted.manage_guild or granted.administrator or has_role

    async def can_read(self, channel_id: str) -> bool:
        member, guild = self._interaction.user, self._interaction.guild
        channel = guild.get_channel(int(channel_id)) if guild and channel_id.isdecimal() else None
        if channel is None or not isinstance(member, discord.Member):
            return False
        granted = channel.permissions_for(member)
        return granted.view_channel and granted.read_message_history

    async def member(self, reference: str) -> Person | None:
        user = self._resolved.get("users", {}).get(reference)
        return Person(reference, user.get("global_name") or user["username"]) if user else None

    def channel_id(self, reference: str) -> str | None:
        """A thread stands for its channel."""
        guild = self._interaction.guild
        if match := re.fullmatch(r"<#(\d{1,20})>|(\d{1,20})", reference):
            thread = guild.get_thread(int(match[1] or match[2])) if guild else None
            return str(thread.parent_id) if thread else match[1] or match[2]
        named = (c for c in (guild.channels if guild else ()) if f"#{c.name}" == reference)
        return next((str(channel.id) for channel in named), None)

    def message_key(self, reference: str) -> tuple[str | None, str] | None:
        if match := _LINK.fullmatch(reference):
            return self.channel_id(match[1]), match[2]
        return (None, reference) if re.fullmatch(r"\d{15,20}", reference) else None

    async def file(self, reference: str) -> tuple[str, bytes]:
        raw = self._resolved["attachments"][reference]
        attachment = discord.Attachment(data=raw, state=self._interaction._state)
        if attachment.size > LARGEST_UPLOAD:
            raise Refusal(f"That file is over {LARGEST_UPLOAD >> 20} MB; split it.")
        try:
            return attachment.filename, await attachment.read()
        except discord.HTTPException as error:
            raise Refusal(
                f"Discord would not give me the file ({error.status}); try again."
            ) from None
