"""`console`"""

from bot.commands.call import Call, LastingDesk
from bot.commands.spec import Command, Refusal
from bot.runtime.console_keys import LINK_MINUTES


async def link_for(call: Call) -> str:
    keys = call.services.shared.console
    if not keys.address:
        raise Refusal("The console is off. The operator turns it on with `port` in `[console]`.")
    if not isinstance(call.desk, LastingDesk):
        raise Refusal("This platform has no console.")
    await call.audit("asked for a link to the console")
    return keys.link_for(call)


async def _console(call: Call) -> str:
    return (
        f"[Open the console]({await link_for(call)})\nThe link works once, for {LINK_MINUTES} "
        "minutes, and acts in your name. Do not pass it on."
    )


COMMANDS = [Command("console", "Get a private link to the admins' console", _console)]
