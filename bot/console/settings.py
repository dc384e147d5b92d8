"""Who is using the console, and the settings. Those come from the commands' catalogue."""

from typing import Any

from bot.commands.call import Call
from bot.commands.setting import FOR_THE_SERVER, Setting, settings_of, shown_value
from bot.console.requests import Asking, in_channel
from bot.pages.views import View, milliseconds
from bot.settings.layers import SERVER, Channel


async def visitor(call: Call, asking: Asking) -> View:
    heard = await call.store.messages.channels(call.server)
    known = (channel.id for channel in await call.outlet.channels(call.server))
    channels = [
        {"id": key, "name": await call.name_of(key)}
        for key in dict.fromkeys((call.space.channel, *(e.channel for e in heard), *known))
        if await call.is_a_readable_channel(key)
    ]
    return {
        "name": call.caller.name,
        "home": channels[0]["id"] if channels else "",
        "channels": sorted(channels, key=lambda channel: channel["name"].casefold()),
    }


async def settings(call: Call, asking: Asking) -> View:
    """Of a channel, or with none, of the server."""
    if asking.channel:
        layered = await (await in_channel(call, asking.channel)).layered()
    else:
        layered = await call.rulebook.layered(call.server, Channel("", "", is_private=False))
    own = (await call.rulebook.overrides(call.server)).get(asking.channel or SERVER)
    rows = []
    for setting in settings_of(call.settings.generators):
        value = getattr(layered.rules, setting.key)
        if asking.channel or setting.name != "digest":
            rows.append(
                {
                    "name": setting.name,
                    "about": setting.description,
                    "hint": setting.hint,
                    "choices": setting.choices,
                    "shown": await shown_value(call, setting, value),
                    "typed": await _as_typed(call, setting, value),
                    "origin": layered.origins.get(setting.key),
                    "isSetHere": own is not None and setting.key in own.model_fields_set,
                    "isForTheServer": setting.name in FOR_THE_SERVER,
                }
            )
    until = layered.rules.muted_until if layered.rules.is_muted(call.now) else None
    return {"settings": rows, "mutedUntil": until and milliseconds(until)}


async def _as_typed(call: Call, setting: Setting, value: Any) -> str:
    if setting.name == "staff-channel":
        return f"<#{value}>" if value and await call.can_read(value) else "none"
    if isinstance(value, bool):
        return "on" if value else "off"
    return (
        "none" if value in ("", None) else f"{value:g}" if isinstance(value, float) else str(value)
    )
