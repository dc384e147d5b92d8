"""The least that the bot asks of Discord."""

import discord

PORTAL = "https://discord.com/developers/applications"
PERMISSIONS = discord.Permissions(
    view_channel=True, send_messages=True, send_messages_in_threads=True, read_message_history=True
)
NO_CONTENT_INTENT = (
    f"turn on Message Content Intent under Bot > Privileged Gateway Intents at {PORTAL}."
)
NEW_TOKEN = f"make a new one under Bot > Reset Token at {PORTAL} and set DISCORD_TOKEN to it."


def invite_link(application_id: object) -> str:
    return (
        f"https://discord.com/oauth2/authorize?client_id={application_id}"
        f"&scope=bot+applications.commands&permissions={PERMISSIONS.value}"
    )
