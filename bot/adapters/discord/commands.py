"""`/chimein` as Discord's application commands."""

import io
from collections.abc import Awaitable, Callable, Sequence
from typing import Any

import discord

from bot.adapters.discord.buttons import command_pressed, form_sent, modal_of
from bot.adapters.discord.desk import DiscordDesk
from bot.adapters.discord.incoming import Channel, Translator, dm_space, space_of, visibility_of
from bot.commands.call import Call
from bot.commands.catalogue import GROUPS
from bot.commands.dispatch import run_named, run_typed
from bot.commands.spec import ROOT, Command, Kind, Parameter, Response
from bot.runtime.pipeline import Pipeline
from core.conversation.events import Person, Visibility
from core.text.splitting import split_message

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
    """The interaction has been deferred, unless it may open a form."""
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
    desk = DiscordDesk(interaction, pipeline.services.settings.discord.admin_roles)
    roles = tuple(str(role.id) for role in getattr(interaction.user, "roles", ()))
    caller = Person(str(interaction.user.id), interaction.user.display_name, roles=roles)
    space = space_of(channel) if channel else dm_space(interaction.channel_id or 0)
    visibility = visibility_of(channel) if channel else Visibility.DM
    call = Call(pipeline, desk, caller, space, visibility, target)
    if line := command_pressed(interaction):
        await _send(interaction, await run_typed(call, line))
    else:
        await _send(
            interaction, await run_named(call, *(form_sent(interaction) or _invocation(data)))
        )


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
    if not interaction.response.is_done():
        if response.form:
            await interaction.response.send_modal(modal_of(response.form))
            return
        await interaction.response.defer(ephemeral=True, thinking=True)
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
