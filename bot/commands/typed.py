"""A command typed on one line, as on Slack and in the terminal."""

import re
from collections.abc import Callable, Sequence
from difflib import get_close_matches

from bot.commands.spec import ROOT, Command, Kind, Refusal, UsageError

_NEAR_MISS = 0.8
_BAR = re.compile(r"\|(?![^<>]*>)")
"""Not the one within a token of Slack's, such as <#C1|general>."""


def find(commands: Sequence[Command], line: str) -> tuple[Command, str]:
    """The command and the rest of the line. A group may be left out where that is clear."""
    words = line.lower().replace("_", "-").split()[:2] or ["help"]
    by_name = {command.name: command for command in commands}
    for command in commands:
        short = command.name.rpartition(" ")[2]
        if sum(other.name.endswith(f" {short}") for other in commands) == 1:
            by_name.setdefault(short, command)
    for length in (2, 1):
        if len(words) >= length and (found := by_name.get(" ".join(words[:length]))):
            return found, "".join(line.split(maxsplit=length)[length:])
    if group := [c.usage for c in commands if c.name.startswith(f"{words[0]} ")]:
        raise Refusal("\n".join(("Choose one of these:", *(f"`{usage}`" for usage in group))))
    close = get_close_matches(words[0], by_name, n=1)
    hint = f"Did you mean `/{ROOT} {by_name[close[0]].name}`? " if close else ""
    raise Refusal(f"There is no such command. {hint}`/{ROOT} help` lists them all.")


def arguments(command: Command, rest: str, prose: Callable[[str], str] = str) -> dict[str, str]:
    """Any may be given as name:value; the rest go in order. `prose` translates free text."""
    given = {}
    for parameter in command.parameters:
        named = re.compile(rf"(?:^|\s){parameter.name}:(\S+)", re.IGNORECASE)
        if parameter.kind is not Kind.TEXT and (match := named.search(rest)):
            given[parameter.name], rest = match[1], rest[: match.start()] + rest[match.end() :]
    left = [parameter for parameter in command.parameters if parameter.name not in given]
    for position, parameter in enumerate(left):
        if not (rest := rest.strip()):
            break
        if parameter.kind is Kind.TEXT:
            has_another = any(later.kind is Kind.TEXT for later in left[position + 1 :])
            value, rest = (*(_BAR.split(rest, 1) if has_another else [rest]), "")[:2]
            given[parameter.name] = prose(value.strip().removeprefix(f"{parameter.name}:").strip())
        elif parameter.kind is Kind.MEMBER and parameter is left[-1]:  # A name may hold spaces.
            given[parameter.name], rest = rest, ""
        else:
            given[parameter.name], rest = (*rest.split(maxsplit=1), "")[:2]
    if rest.strip():
        raise UsageError("That is more than this command takes.")
    return given


def command_in(commands: Sequence[Command], text: str) -> str | None:
    """The rest of a chat line that is a command, or a near miss of one. A path is neither."""
    if not (found := re.match(r"/ ?([^\W\d][\w-]*)(?=\s|$)", text := text.strip())):
        return None
    if get_close_matches(word := found[1].lower(), [ROOT], cutoff=_NEAR_MISS):
        return text[found.end() :]
    known = {part for command in commands for part in command.name.split()}
    return text[1:] if get_close_matches(word, known, cutoff=_NEAR_MISS) else None
