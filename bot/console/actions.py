"""What the console changes. Each change is a command's, which checks it and audits it."""

from dataclasses import replace

from bot.commands.call import Call
from bot.commands.dispatch import run_named
from bot.commands.spec import Refusal
from bot.console.gaps import faq
from bot.console.requests import Asking, in_channel, message_meant
from bot.pages.views import View
from bot.reply.reviews import LAPSED

_GROUPS = ("set", "answers", "sources", "retract", "audit")


async def run(call: Call, asking: Asking) -> View:
    if asking.command.partition(" ")[0] not in _GROUPS:
        raise Refusal("The console does not run that command.")
    target = await message_meant(call, asking) if asking.message else None
    upload = None if asking.file is None else (asking.arguments.get("file", ""), asking.file)
    there = replace(await in_channel(call, asking.channel), target=target, upload=upload)
    response = await run_named(there, asking.command, asking.arguments)
    if response.is_refusal:
        raise Refusal(response.text.partition("\nUsage:")[0])
    return {"text": response.text}


async def settle(call: Call, asking: Asking) -> View:
    """An open question with no draft is answered, or dismissed, as one with a draft is."""
    if not (
        review := await call.store.reviews.add(await message_meant(call, asking), [], call.now)
    ):
        raise Refusal(LAPSED)
    arguments = {"number": str(review.number), "text": asking.text}
    command = "answers edit-draft" if asking.text.strip() else "answers dismiss-draft"
    return await run(call, asking.model_copy(update={"command": command, "arguments": arguments}))


ACTIONS = (run, settle, faq)
