"""`links ...`: the sites that a reply may link to."""

import re

from bot.commands.call import Call
from bot.commands.spec import Command, Parameter, Refusal, UsageError
from bot.rules import allowed_sites
from bot.settings.layers import SERVER
from core.guard.links import AllowList, is_public_suffix

_MOST_CHANGES = 200
_SITE = re.compile(
    r"<?(?:https?://)?(?:\*\.)?([a-z0-9-]+(?:\.[a-z0-9-]+)+(?::\d+)?(?:/[\w.~-]+)*)/?>?"
)


async def _list(call: Call) -> str:
    sites = ", ".join(f"`{site}`" for site in allowed_sites(call.settings, await call.rules()))
    return f"Replies may link to {sites}." if sites else "Replies may link to no site."


async def _allow(call: Call, site: str) -> str:
    if is_public_suffix(site := _site(site)):
        raise Refusal(f"Anybody can have a site under `{site}`; name one site.")
    await _change(call, "+", site)
    return f"Replies on this server may now link to `{site}`."


async def _remove(call: Call, site: str) -> str:
    if (site := _site(site)) not in allowed_sites(call.settings, await call.rules()):
        raise Refusal(f"`{site}` is not on the list, which `links list` shows.")
    await _change(call, "-", site)
    is_covered = AllowList(allowed_sites(call.settings, await call.rules())).lists(site)
    return f"`{site}` is off the list{', but a wider entry still covers it' * is_covered}."


def _site(typed: str) -> str:
    if len(typed) > 200 or not (found := _SITE.fullmatch(typed.lower())):
        raise UsageError("That is not a site; write it like example.org or github.com/acme.")
    return found[1]


async def _change(call: Call, sign: str, site: str) -> None:
    changes = [change for change in (await call.rules()).link_changes if change[1:] != site]
    if len(changes) >= _MOST_CHANGES:
        raise Refusal("The list is full; ask the operator to add the site to allowed_links.")
    await call.rulebook.set(call.server, SERVER, "link_changes", [*changes, sign + site])
    await call.audit(f"links to `{site}` {'allowed' if sign == '+' else 'no longer allowed'}")


_WHICH = Parameter("site", "Such as example.org or github.com/acme", required=True)
COMMANDS = [
    Command("links list", "Show the sites that a reply may link to", _list),
    Command("links allow", "Let replies link to a site and its subdomains", _allow, [_WHICH]),
    Command("links remove", "Take a site off the list", _remove, [_WHICH]),
]
