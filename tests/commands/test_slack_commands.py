"""What only Slack's commands have: typed arguments, and authority that must be looked up."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.commands import typed
from bot.commands.catalogue import catalogue
from bot.commands.spec import Refusal
from tests.support.generators import Scripted
from tests.support.running import connected, rows
from tests.support.slack_server import ANN, BO, FAQ

COMMANDS = catalogue(["icred"])


def parsed(line):
    command, rest = typed.find(COMMANDS, line)
    return command.name, typed.arguments(command, rest)


@pytest.mark.parametrize(
    ("line", "name", "arguments"),
    [
        ("", "help", {}),
        ("Mode help server", "set mode", {"value": "help", "where": "server"}),
        ("optout", "me optout", {}),
        (
            "set persona Be kind: always where:inc-*",
            "set persona",
            {"value": "Be kind: always", "where": "inc-*"},
        ),
        (
            "answers save Why? | Run `a | b`",
            "answers save",
            {"question": "Why?", "answer": "Run `a | b`"},
        ),
    ],
)
def test_typed_commands(line, name, arguments):
    assert parsed(line) == (name, arguments)


@pytest.mark.parametrize(("line", "hint"), [("set", "set patience"), ("statsu", "Did you mean")])
def test_a_near_miss_gets_a_hint(line, hint):
    with pytest.raises(Refusal, match=hint):
        parsed(line)


@given(st.sampled_from(COMMANDS), st.text("a|: \nwhere", max_size=20))
def test_any_line_gives_known_arguments_or_a_refusal(command, rest):
    try:
        name, arguments = parsed(f"{command.name} {rest}")
    except Refusal as refusal:
        assert str(refusal)
    else:
        assert name == command.name and arguments.keys() <= {p.name for p in command.parameters}


async def test_authority_is_checked_each_time_and_a_failed_check_refuses(slack_server):
    async with connected(slack_server, Scripted()):
        assert "Settings in" in await slack_server.command(ANN, "status")
        slack_server.broken.add("users.info")
        assert "could not check" in await slack_server.command(ANN, "mode off")
        slack_server.broken.clear()
        slack_server.profiles = {BO: {"is_owner": True, "team_id": "TOTHER"}}
        for user in (ANN, BO):
            assert "Only this server's admins" in await slack_server.command(user, "mode off")
    assert not rows("SELECT 1 FROM overrides")


async def test_a_guest_reads_only_their_channels_and_a_file_must_be_the_callers(slack_server):
    slack_server.profiles[BO] = {"is_restricted": True}
    async with connected(slack_server, Scripted()):
        link = f"https://acme.slack.example/archives/{FAQ}/p1700000000000100"
        assert "no such channel" in await slack_server.command(BO, f"why {link}")
        theirs = slack_server.upload(BO, "a.md", b"Private.")
        assert "yourself" in await slack_server.command(ANN, f"sources add-file {theirs}")
        assert "one of off, mentions" in await slack_server.command(ANN, "mode loud")
