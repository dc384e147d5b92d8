"""`status` and `set ...`"""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from bot.commands.call import Call
from bot.commands.members import abilities_turned_on
from bot.commands.scopes import WHERE, Scope, change, scope_of
from bot.commands.spec import Command, Kind, Parameter, Refusal, UsageError
from bot.commands.values import counted, duration, when, whole_number
from bot.runtime.erasure import expire
from core.policy.rules import Mode, Recall, Reviewing, Rules, Style
from core.text.excerpts import excerpt
from core.text.secrets import without_secrets

_UNSET = "default"
_MOST_BACKFILLS = 25
FOR_THE_SERVER = ("retention",)


@dataclass(frozen=True)
class Setting:
    name: str
    key: str
    """Its name in the config file."""
    description: str
    hint: str
    kind: Kind = Kind.WORD
    choices: Sequence[str] = ()


def settings_of(generators: Sequence[str]) -> list[Setting]:
    return [
        Setting(
            "mode",
            "mode",
            "When the bot speaks",
            "off, mentions, follow, help or social",
            choices=list(Mode),
        ),
        Setting(
            "shadow",
            "shadow",
            "Answer only mentions, and record what else it would say",
            "on or off",
            choices=["on", "off"],
        ),
        Setting(
            "reactions",
            "reactions",
            "In social mode, react with an emoji now and then",
            "on or off",
            choices=["on", "off"],
        ),
        Setting(
            "reminders-for-others",
            "reminders_for_others",
            "Let members remind one another",
            "on or off",
            choices=["on", "off"],
        ),
        Setting("chattiness", "chattiness", "How readily it speaks unnamed", "From 0 to 1"),
        Setting(
            "budget",
            "unprompted_per_hour",
            "The most unprompted replies an hour",
            "A whole number; 0 allows none",
        ),
        Setting(
            "patience",
            "patience_seconds",
            "How long a question is left to people",
            "Such as 90s or 5m",
        ),
        Setting(
            "quiet-hours",
            "quiet_hours",
            "When it says nothing unprompted",
            "Such as 22:00-08:00 Europe/Berlin, or none",
            Kind.TEXT,
        ),
        Setting(
            "persona",
            "persona",
            "Who the bot is, and how it talks",
            "A few sentences, or none",
            Kind.TEXT,
        ),
        Setting(
            "style",
            "style",
            "How long replies are",
            "auto fits the length to the request",
            choices=list(Style),
        ),
        Setting("time-zone", "time_zone", "The zone of the date and time", "Such as Europe/Berlin"),
        Setting(
            "recall",
            "recall",
            "How far it looks for what was said",
            "server adds channels that all here can read",
            choices=list(Recall),
        ),
        Setting(
            "digest",
            "digest",
            "When to post a digest here",
            "09:00, monday 09:00, or none",
            Kind.TEXT,
        ),
        Setting(
            "generator",
            "generator",
            "What writes the replies",
            "One that the operator has configured",
            choices=generators,
        ),
        Setting(
            "staff-channel",
            "staff_channel",
            "Where unanswered questions are sent",
            "A #channel, or none",
        ),
        Setting(
            "review",
            "review",
            "Which unprompted answers wait for staff. An approved one never does",
            "unsure, all or off",
            choices=list(Reviewing),
        ),
        Setting(
            "retention",
            "retention_days",
            "How long messages are kept on this server",
            "Days, from 1 to 3650",
        ),
    ]


def commands(generators: Sequence[str]) -> list[Command]:
    status = Command("status", "Show each setting here, and where it comes from", _status)
    role = Parameter("role", "The role that all members have. @everyone unsets it", Kind.ROLE, True)
    about = "On Discord, treat the channels that this role can read as public"
    member_role = Command("set member-role", about, _set_member_role, [role])
    return [status, *map(_command, settings_of(generators)), member_role]


async def _set_member_role(call: Call, role: str) -> str:
    channels = await call.outlet.channels(call.server)
    is_unset = role.lower() in (call.server.server, _UNSET)  # @everyone has its server's id.
    opened = [channel for channel in channels if role in channel.readers]
    if not (is_unset or opened):
        raise Refusal(
            "No private channel that I can see lets that role in, so nothing has changed."
        )
    scope = await scope_of(call, "server")
    turned_on = await change(call, scope, "member_role", None if is_unset else role)
    await call.audit(f"member-role {'unset' if is_unset else f'now {role}'}")
    if is_unset:
        return (
            "There is no member role now, so every private channel is off unless it is turned on."
        )
    for space in turned_on[:_MOST_BACKFILLS]:
        await call.pipeline.backfill.channel(space)
    if turned_on:
        await call.pipeline.notices.introduce(turned_on[0], (await call.rules()).retention_days)
    return (
        f"I now treat {counted(len(opened), 'channel')} that this role can read as public. "
        "Other private channels stay off."
    )


def _command(setting: Setting) -> Command:
    choices = [*setting.choices, _UNSET] if setting.choices else ()
    value = Parameter("value", f"{setting.hint}. {_UNSET} unsets it", setting.kind, True, choices)
    parameters = [value] if setting.name in (*FOR_THE_SERVER, "digest") else [value, WHERE]
    return Command(f"set {setting.name}", setting.description, _setter(setting), parameters)


def _setter(setting: Setting) -> Callable[..., Awaitable[str]]:
    async def run(call: Call, value: str, where: str = "here") -> str:
        scope = await scope_of(call, "server" if setting.name in FOR_THE_SERVER else where)
        stored = None if value.lower() == _UNSET else await _stored(call, setting, value)
        try:
            turned_on = await change(call, scope, setting.key, stored)
        except ValidationError as error:
            cause = error.errors()[0]["msg"].removeprefix("Value error, ").removeprefix("Input ")
            raise UsageError(f"That value does not fit: {cause}.") from None
        await call.pipeline.scheduler.refresh(call.server)
        shown = "unset" if stored is None else f"now {await shown_value(call, setting, stored)}"
        # The channel's name is added when the record is read, by those who may see it.
        place = "" if scope.channel_id else f" {scope.label}"
        said = "changed" if setting.name == "staff-channel" else shown
        await call.audit(f"{setting.name} {said}{place}", scope.channel_id)
        notes = [f"{setting.name.capitalize()} is {shown} {scope.label}."]
        notes += await _overruled(call, setting, scope, stored)
        if setting.name == "retention":
            notes.append(
                f"{counted(await expire(call.services, call.server, call.now), 'older message')} "
                "erased."
            )
        read = [
            await call.pipeline.backfill.channel(space) for space in turned_on[:_MOST_BACKFILLS]
        ]
        if sum(read) and scope.channel_id:
            notes.append(
                f"I read {counted(sum(read), 'recent message')}, and will answer none of them."
            )
        return " ".join(notes)

    return run


async def _stored(call: Call, setting: Setting, value: str) -> Any:
    """The value as the config file would hold it."""
    is_none = value.lower() in ("none", "off")
    match setting.name:
        case "shadow" | "reactions" | "reminders-for-others":
            return not is_none
        case "patience":
            return duration(f"{value}s" if value[-1].isdigit() else value).total_seconds()
        case "budget":
            return whole_number(value)
        case "retention":
            return whole_number(value.lower().removesuffix("d"))
        case "chattiness":
            return value.replace(",", ".")
        case "staff-channel":
            return "" if is_none else (await call.channel(value)).channel
        case "persona" | "quiet-hours" | "digest":
            return "" if is_none else without_secrets(value)
    return value


async def shown_value(call: Call, setting: Setting, value: Any) -> str:
    if value in ("", None):
        return "none"
    if setting.name == "staff-channel":
        return (
            await call.name_of(value) if await call.can_read(value) else "a channel hidden from you"
        )
    if isinstance(value, bool):
        return "on" if value else "off"
    if setting.name == "persona":
        return excerpt(value, 300)
    if setting.name == "retention":
        return counted(value, "day")
    units = {"budget": " an hour", "patience": " s"}.get(setting.name, "")
    return f"{value:g}{units}" if isinstance(value, float) else f"{value}{units}"


async def _overruled(call: Call, setting: Setting, scope: Scope, stored: Any) -> list[str]:
    """What holds here after a wider setting, or after unsetting one, if that could surprise."""
    is_plain = scope.channel_id and (stored is not None or scope.channel_id != call.space.channel)
    if is_plain or not call.is_in_the_channel:
        return []
    layered = await call.layered()
    origin = layered.origins.get(setting.key, "the defaults")
    if stored is not None and origin in ("this server", f"the pattern {scope.key[1:]}"):
        return []
    value = await shown_value(call, setting, getattr(layered.rules, setting.key))
    return [f"Here it is {value}, from {_inert(origin)}."]


async def _status(call: Call) -> str:
    layered = await call.layered()
    rules: Rules = layered.rules
    lines = [f"**Settings in {await call.name_of(call.space.channel)}**"]
    for setting in settings_of(call.settings.generators):
        value = await shown_value(call, setting, getattr(rules, setting.key))
        origin = layered.origins.get(setting.key)
        lines.append(
            f"- {setting.name}: {value} ({f'from {_inert(origin)}' if origin else 'default'})"
        )
    if rules.muted_until and rules.is_muted(call.now):
        lines.append(
            f"Muted until {when(rules.muted_until)}, from {layered.origins['muted_until']}."
        )
    if await call.store.replies.is_hushed(call.space, call.now):
        lines.append("Hushed for now: it answers mentions only.")
    lines += abilities_turned_on(call.settings, rules)
    if rules.member_role:
        lines.append(f"Channels that role {rules.member_role} can read count as public.")
    if rules.faq:
        lines.append("This is an FAQ channel.")
    if ignored := sum(s.ignored for s in (await call.store.members.of(call.server)).values()):
        lines.append(f"Ignoring {counted(ignored, 'member')}.")
    return "\n".join(lines)


def _inert(origin: str) -> str:
    words, mark, pattern = origin.partition("the pattern ")
    return f"{words}{mark}`{pattern}`" if mark else origin
