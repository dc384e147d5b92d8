"""Where a setting applies, and changing one there."""

import re
from dataclasses import dataclass
from typing import Any

from bot.commands.call import Call
from bot.commands.spec import Parameter, UsageError
from bot.settings.layers import SERVER, Channel
from core.conversation.events import Space
from core.policy.rules import Mode

WHERE = Parameter("where", "here (default), server, a #channel, or a name pattern such as inc-*")

_PATTERN = re.compile(r"#?(?=.*[*?])[^\s`<>\[\]]{1,100}")


@dataclass(frozen=True)
class Scope:
    key: str
    label: str
    """Completes "Mode is now off ..."."""
    channel_id: str = ""


async def scope_of(call: Call, where: str) -> Scope:
    if where.lower() in ("server", "workspace"):
        return Scope(SERVER, "on this server")
    if _PATTERN.fullmatch(where):
        pattern = where.removeprefix("#").casefold()
        return Scope(f"#{pattern}", f"in channels named `{pattern}`")
    if where.lower() in ("here", "channel"):
        channel_id = call.space.channel
    elif call.desk.channel_id(where):
        channel_id = (await call.channel(where)).channel
    else:
        raise UsageError(f"That is no place; give {WHERE.description}.")
    return Scope(channel_id, f"in {await call.name_of(channel_id)}", channel_id)


async def change(call: Call, scope: Scope, name: str, value: Any) -> list[Space]:
    """Returns the channels that this has turned on."""
    outlet, rulebook = call.outlet, call.rulebook
    channels: list[Channel] = []
    if name == "mode" and scope.channel_id:
        channels = list(filter(None, [await outlet.channel(Space(*call.server, scope.channel_id))]))
    elif name in ("mode", "member_role"):
        channels = await outlet.channels(call.server)

    async def off() -> set[str]:
        modes = {c.id: (await rulebook.layered(call.server, c)).rules.mode for c in channels}
        return {channel_id for channel_id, mode in modes.items() if mode is Mode.OFF}

    before = await off()
    await rulebook.set(call.server, scope.key, name, value)
    return [Space(*call.server, channel_id) for channel_id in sorted(before - await off())]
