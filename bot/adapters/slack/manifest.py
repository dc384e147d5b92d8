"""What the bot asks of Slack, and the app manifest that says so."""

import re
from typing import Any

from bot.commands.catalogue import catalogue
from bot.commands.spec import ROOT

APPS_PAGE = "https://api.slack.com/apps"

SCOPES = {
    "chat:write": "post and retract replies",
    "commands": f"offer /{ROOT} and the message menu",
    "channels:history": "hear public channels",
    "channels:read": "learn their names, members and sharing",
    "groups:history": "hear private channels",
    "groups:read": "learn their names and members",
    "im:history": "hear DMs",
    "im:read": "find the DMs that came while the bot was down",
    "im:write": "send an export by DM",
    "files:write": "attach that export",
    "files:read": "fetch a document that an admin adds, and attached files if that is turned on",
    "pins:read": "answer from pins",
    "reactions:read": "see that a person has claimed or confirmed something",
    "users:read": "learn names, and who is an admin",
    "app_mentions:read": "hear a mention in a thread from just before the bot was invited",
    "reactions:write": "react with an emoji, if that is turned on",
}
NEEDED_TO_START = ("chat:write", "channels:history", "users:read")
EVENTS = (
    "message.channels",
    "message.groups",
    "message.im",
    "reaction_added",
    "pin_added",
    "pin_removed",
    "member_joined_channel",
    "channel_rename",
    "group_rename",
    "channel_left",
    "group_left",
    "channel_deleted",
    "group_deleted",
    "app_uninstalled",
    "tokens_revoked",
    "app_mention",
    "channel_shared",
    "channel_unshared",
)
ADDED_LATER = (
    "im:read",
    "app_mentions:read",
    "reactions:write",
    "app_mention",
    "channel_shared",
    "channel_unshared",
)
"""An app that was made from an earlier manifest lacks these, and works without them."""


def manifest(name: str, request_url: str = "") -> dict[str, Any]:
    """For Socket Mode, or with `request_url`, for events by HTTP."""
    by_http = {"request_url": request_url} if request_url else {}
    command = {
        "command": f"/{ROOT}",
        "description": "Ask or instruct the bot",
        "usage_hint": "help | why | status | set mode help",
        "should_escape": True,
    }
    shortcuts = [
        {"name": c.in_menu, "type": "message", "callback_id": c.name, "description": c.description}
        for c in catalogue(())
        if c.in_menu
    ]
    return {
        "display_information": {
            "name": "Chimein",
            "description": "Follows who is talking to whom, and speaks when it is wanted",
        },
        "features": {
            "bot_user": {
                "display_name": re.sub(r"[^a-z0-9._-]+", "-", name.lower()).strip("-") or "chime",
                "always_online": False,
            },
            "app_home": {"messages_tab_enabled": True, "messages_tab_read_only_enabled": False},
            "slash_commands": [command | ({"url": request_url} if request_url else {})],
            "shortcuts": shortcuts,
        },
        "oauth_config": {"scopes": {"bot": list(SCOPES)}},
        "settings": {
            "socket_mode_enabled": not request_url,
            "event_subscriptions": {"bot_events": list(EVENTS), **by_http},
            "interactivity": {"is_enabled": True, **by_http},
            "org_deploy_enabled": False,
            "token_rotation_enabled": False,
        },
    }
