"""Running a command: authority first, then its arguments, and an answer whatever happens."""

import logging
from collections.abc import Callable, Mapping

from bot.commands import typed
from bot.commands.call import Call
from bot.commands.catalogue import catalogue
from bot.commands.spec import ROOT, Command, Refusal, Response, UsageError
from core.sources.answers import trusted_as

_log = logging.getLogger(__name__)

_FOR_ADMINS = f"Only this server's admins can do that. `/{ROOT} help` shows what you can do."
_UNCHECKED = "I could not check that you are an admin, so I did nothing. Try again in a moment."
_FAILED = "Something went wrong. The bot's log says what."


async def run_typed(call: Call, line: str, prose: Callable[[str], str] = str) -> Response:
    try:
        command, rest = typed.find(catalogue(call.settings.generators), line)
    except Refusal as refusal:
        return Response(str(refusal), is_refusal=True)
    return await _run(call, command, lambda: typed.arguments(command, rest, prose))


async def run_named(call: Call, name: str, arguments: Mapping[str, str]) -> Response:
    """`name` is a command's, or its label in the message menu."""
    commands = catalogue(call.settings.generators)
    command = next((c for c in commands if name and name in (c.name, c.in_menu)), None)
    if command is None:
        return Response("That command is gone. Reload the app to see the current ones.")
    return await _run(call, command, lambda: arguments)


async def _run(call: Call, command: Command, given: Callable[[], Mapping[str, str]]) -> Response:
    try:
        is_trusted = command.for_staff and trusted_as(call.caller, call.settings.staff)
        if command.for_admins and not is_trusted:
            await _authorise(call)
        result = await command.run(call, **_checked(command, given()))
    except UsageError as error:
        return Response(f"{error}\nUsage: `{command.usage}`", is_refusal=True)
    except Refusal as refusal:
        return Response(str(refusal), is_refusal=True)
    except Exception:
        _log.exception("The command '%s' failed.", command.name)
        return Response(_FAILED, is_refusal=True)
    return result if isinstance(result, Response) else Response(result)


async def _authorise(call: Call) -> None:
    try:
        is_admin = await call.desk.is_admin()
    except Exception as error:
        _log.warning("Could not check who is an admin (%s).", type(error).__name__)
        raise Refusal(_UNCHECKED) from None
    if not is_admin:
        raise Refusal(_FOR_ADMINS)


def _checked(command: Command, given: Mapping[str, str]) -> dict[str, str]:
    checked = {}
    for parameter in command.parameters:
        value = given.get(parameter.name, "").strip()
        if value and parameter.choices and (value := value.lower()) not in parameter.choices:
            raise UsageError(f"The {parameter.name} must be one of {', '.join(parameter.choices)}.")
        if value:
            checked[parameter.name] = value
        elif parameter.required:
            raise UsageError(f"The {parameter.name} is missing. {parameter.description}.")
    return checked
