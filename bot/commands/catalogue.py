"""Every command. The adapters, the manifest and `help` are all made from this list.

Discord takes 25 first words and 8,000 characters, so a new command belongs in a group.
"""

from collections.abc import Sequence

from bot.commands import (
    answers,
    console,
    drafts,
    history,
    links,
    members,
    moderation,
    notes,
    reports,
    schedules,
    setting,
    sources,
    why,
)
from bot.commands.call import Call
from bot.commands.spec import ROOT, Command, Kind, Parameter

GROUPS = {
    "set": "Change a setting (admins)",
    "answers": "Saved answers, and drafts that wait for review (admins)",
    "sources": "What the bot answers from (admins)",
    "links": "The sites that a reply may link to (admins)",
    "schedule": "Standing requests (admins)",
    "me": "Your own data",
}


def catalogue(generators: Sequence[str]) -> list[Command]:
    """`generators` are those that the operator has configured."""
    topic = Parameter("command", "One command or group to explain", Kind.TEXT)
    return [
        Command("help", "List what you can do", _help, [topic], for_admins=False),
        *why.COMMANDS,
        *history.COMMANDS,
        *members.COMMANDS,
        *notes.COMMANDS,
        *setting.commands(generators),
        *moderation.COMMANDS,
        *console.COMMANDS,
        *answers.COMMANDS,
        *drafts.COMMANDS,
        *sources.COMMANDS,
        *schedules.COMMANDS,
        *links.COMMANDS,
        *reports.COMMANDS,
    ]


async def _help(call: Call, command: str = "") -> str:
    commands = catalogue(call.settings.generators)
    wanted = set(command.lower().split()) - {f"/{ROOT}"}
    if wanted and (chosen := [c for c in commands if wanted <= set(c.name.split())]):
        return "\n".join(map(_explained, chosen))
    lines = [f"`/{ROOT} {c.name}`: {c.description}" for c in commands if not c.for_admins]
    groups: dict[str, list[str]] = {}
    for name in (c.name for c in commands if c.for_admins):
        group, _, word = name.rpartition(" ")
        groups.setdefault(group, []).append(word)
    for_admins = (
        f"`{group + ' ' if group else ''}{' | '.join(words)}`" for group, words in groups.items()
    )
    menu = ", ".join(c.in_menu for c in commands if c.in_menu)
    has_menu = getattr(call.desk, "has_menu", True)
    return "\n".join(
        (
            "**For everyone**",
            *lines,
            "**For admins**",
            *for_admins,
            f"`/{ROOT} help mode` explains one." + f" A message's menu has: {menu}." * has_menu,
        )
    )


def _explained(command: Command) -> str:
    parameters = (f"\n- {p.name}: {p.description}" for p in command.parameters)
    return f"`{command.usage}`\n{command.description}.{''.join(parameters)}"
