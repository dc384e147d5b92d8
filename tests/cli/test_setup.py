"""`chimein init` and `chimein doctor`"""

import asyncio
import base64
import json
import re
import stat
from pathlib import Path

import pexpect
import pytest
from aiohttp import web

from bot.adapters.slack.events import _ABOUT_A_CHANNEL
from bot.commands.catalogue import catalogue
from bot.hardware import advice
from bot.settings import Settings, load_settings
from bot.setup.host_checks import check_host
from core.generators.providers import RECIPES, Provider
from tests.support import slack_server as slack
from tests.support.communities import Discord
from tests.support.generators import Scripted
from tests.support.running import CHIMEIN, ROOT, chimein, connected, environment, rows, run, until
from tests.support.tickets import tools

TOKEN = base64.b64encode(b"123456789012345678").decode() + ".abc.def"
EVENT_SCOPES = {
    "message.channels": "channels:history",
    "message.groups": "groups:history",
    "message.im": "im:history",
    "app_mention": "app_mentions:read",
    "channel_shared": "channels:read",
    "channel_unshared": "channels:read",
    "reaction_added": "reactions:read",
    "pin_added": "pins:read",
    "pin_removed": "pins:read",
    "member_joined_channel": "channels:read",
    "channel_rename": "channels:read",
    "group_rename": "groups:read",
    "channel_left": "channels:read",
    "group_left": "groups:read",
    "channel_deleted": "channels:read",
    "group_deleted": "groups:read",
}


def test_init_writes_a_private_config_and_prints_the_invitation():
    Path("my docs").mkdir()
    done = chimein(
        "init",
        "--discord-token",
        TOKEN,
        "--name",
        'Zoë "Z"',
        "--docs",
        "my docs",
        "--discord-server",
        "100",
    )
    assert "client_id=123456789012345678&scope=bot+applications.commands" in done.stdout
    assert "permissions=274877975552" in done.stdout and TOKEN not in done.stdout
    assert stat.S_IMODE(Path("config.toml").stat().st_mode) == 0o600
    settings = load_settings()
    assert (settings.name, settings.secrets, settings.docs[0].folder.name) == (
        'Zoë "Z"',
        [TOKEN],
        "my docs",
    )

    assert settings.discord.servers == ["100"] and "Warning" not in done.stdout

    before = Path("config.toml").read_text()
    assert "--force" in chimein("init").stderr
    bad = ("--generator", "endpoint", "--endpoint-url", "nowhere", "--endpoint-model", "m")
    assert "endpoint.url" in chimein("init", "--force", *bad).stderr
    assert Path("config.toml").read_text() == before and len(list(Path().glob("tmp*"))) == 0


async def test_init_lists_the_servers_that_the_bot_is_on_or_warns(discord_server):
    address = {"CHIMEIN_DISCORD__API_URL": discord_server.settings["api_url"]}
    for token, servers in ((discord_server.token, ["100"]), ("not yet valid", [])):
        done = await asyncio.to_thread(
            chimein, "init", "--force", "--discord-token", token, **address
        )
        assert load_settings().discord.servers == servers
        assert ("Warning: no server is listed" in done.stdout) == (not servers)


def test_init_asks_on_a_terminal_and_hides_the_tokens():
    child = pexpect.spawn(
        CHIMEIN[0], [*CHIMEIN[1:], "init"], env=environment(), encoding="utf-8", timeout=120
    )
    answers = {
        "Where": "irc",
        "Type one of": "Slack",
        "name": "",
        "folder": "",
        "speak": "help",
        "writes": "icred",
    }
    for question, answer in (
        answers | {"The xoxb- token": "xoxb-1", "The xapp- token": "xapp-1"}
    ).items():
        child.expect(f"{question}[^:]*: ")
        child.sendline(answer)
    child.expect("chimein doctor")
    assert "xapp-1" not in child.before
    assert (load_settings().mode, load_settings().secrets) == ("help", ["xoxb-1", "xapp-1"])


def test_the_manifest_asks_for_just_what_the_code_uses():
    manifest = json.loads(chimein("init", "--slack-manifest").stdout)
    assert not Path("config.toml").exists()
    folder = ROOT / "bot/adapters/slack"
    code = "".join(path.read_text() for path in folder.glob("*.py") if path.stem != "manifest")
    named = re.findall(
        r"(?:client|reader)\.((?:apps|auth|bots|chat|conversations|files|pins|reactions|users)_\w+)",
        code,
    )
    methods = {name.replace("_", ".") for name in named} - {"files.upload.v2"}
    methods |= {"files.getUploadURLExternal", *re.findall(r'_look_up\("([\w.]+)"', code)}
    cases = re.findall(r'case ("\w+"(?: \| "\w+")*)', (folder / "events.py").read_text())
    cases.append(" ".join(_ABOUT_A_CHANNEL))
    handled = {name for case in cases for name in re.findall(r"\w+", case)}

    events = manifest["settings"]["event_subscriptions"]["bot_events"]
    assert {event.split(".")[0] for event in events} == handled
    needed = {scope for method in methods for scope in slack.METHOD_SCOPES[method]}
    assert 'types="im"' in code
    needed |= {
        "commands",
        "im:read",
        *(EVENT_SCOPES[event] for event in events if event in EVENT_SCOPES),
    }
    assert set(manifest["oauth_config"]["scopes"]["bot"]) == needed
    features = manifest["features"]
    assert [command["command"] for command in features["slash_commands"]] == ["/chimein"]
    assert {s["callback_id"] for s in features["shortcuts"]} == {
        "why",
        "hush",
        "answers save",
        "retract",
        "wrong",
    }
    assert {s["callback_id"] for s in features["shortcuts"]} <= {c.name for c in catalogue([])}
    assert all(len(s["name"]) <= 24 and len(s["description"]) <= 50 for s in features["shortcuts"])


async def doctor(*servers, **variables):
    variables.setdefault("CHIMEIN_GENERATOR", "none")  # It spares the import of torch.
    for server in servers:
        variables = {
            f"CHIMEIN_{server.platform}__{k}".upper(): v for k, v in server.settings.items()
        } | variables
    done = await asyncio.to_thread(chimein, "doctor", **variables)
    failures = [line for line in done.stdout.splitlines() if line.startswith("FAIL")]
    assert done.returncode == bool(failures), done.stderr
    return done.stdout, failures


async def test_doctor_passes_a_sound_installation_and_says_what_it_cannot_check(
    discord_server, slack_server
):
    report, failures = await doctor(discord_server, slack_server, CHIMEIN_GENERATOR="icred")
    assert (
        not failures
        and "look  Slack event subscriptions" in report
        and "message.channels" in report
    )
    assert not Settings().data_dir.exists()


async def test_24_doctor_names_a_missing_intent_event_scope_or_permission(
    discord_server, slack_server
):
    discord_server.allows_message_content = False
    discord_server.overwrites.append({"id": "100", "type": 0, "allow": "0", "deny": "2048"})
    slack_server.scopes = slack_server.scopes.replace("pins:read,", "")
    slack_server.manifest["settings"]["event_subscriptions"]["bot_events"].remove("message.im")
    report, failures = await doctor(
        discord_server, slack_server, SLACK_CONFIG_TOKEN=slack.CONFIG_TOKEN
    )
    intent, scope, event = failures
    assert "Message Content" in intent and "Privileged Gateway Intents" in intent
    assert "pins:read" in scope and "OAuth & Permissions" in scope
    assert "lacks message.im;" in event and "Event Subscriptions" in event
    assert "#general lacks Send Messages" in report


async def test_doctor_goes_on_past_each_failure(discord_server, slack_server):
    async with connected(slack_server, Scripted()):
        pass
    (Settings().data_dir / "chimein.key").unlink()
    Path("config.toml").write_text('[[docs]]\nfolder = "gone"\ndms = true\n[icred]\nweights = "no"')
    wrong = {"CHIMEIN_DISCORD__TOKEN": "wrong", "CHIMEIN_SLACK__APP_TOKEN": "xapp-wrong"}
    report, failures = await doctor(
        discord_server, slack_server, CHIMEIN_GENERATOR="icred", **wrong
    )
    subjects = [line[6:].partition(":")[0] for line in failures]
    assert subjects == ["key", "generator", "documents", "Discord token", "Slack app token"]
    assert "xapp-wrong" not in report
    Path("config.toml").write_text("moed = 1")
    assert "change it to 'mode'" in (await doctor())[1][0]


async def test_doctor_warns_of_a_public_bot_with_no_list_of_servers(discord_server):
    discord_server.is_public = True
    report, failures = await doctor(discord_server)
    assert not failures and "look  Discord allowed servers: The bot is public" in report
    assert 'servers = ["100"]' in report
    report, _ = await doctor(discord_server, CHIMEIN_DISCORD__SERVERS='["100"]')
    assert "ok    Discord allowed servers" in report


async def test_doctor_names_what_an_app_from_the_released_manifest_lacks(slack_server):
    slack_server.scopes = slack_server.scopes.replace(",app_mentions:read", "")
    slack_server.manifest["settings"]["event_subscriptions"]["bot_events"].remove("app_mention")
    report, failures = await doctor(slack_server, SLACK_CONFIG_TOKEN=slack.CONFIG_TOKEN)
    assert not failures and "lacks app_mentions:read" in report and "lacks app_mention;" in report


async def test_a_server_behind_a_member_role_is_told_so_and_one_command_cures_it(discord_server):
    discord_server.member_role, place = "103", Discord(discord_server)
    discord_server.roles |= {"2": ["103", "102"], "3": ["103"]}
    _, (failure,) = await doctor(discord_server)
    assert "off in every channel" in failure and "/chimein set member-role" in failure
    async with connected(discord_server, Scripted()) as services:
        await until(lambda: services.health.is_ready)
        await place.add_bot()
        assert "/chimein set member-role" in (await until(lambda: place.said))[0]
        assert "3 channels" in await place.run(place.ann, "set member-role", role="103")
        assert await place.ask(place.bo, "hello?")
        await place.heard(place.ann, "the merger is on Friday", place.staff)
    assert not rows(f"SELECT 1 FROM messages WHERE channel = '{place.staff}'")
    assert not (await doctor(discord_server))[1]


@pytest.mark.parametrize("provider", [p for p in Provider if p is not Provider.AZURE])
def test_init_writes_each_providers_recipe_and_only_the_reading_that_is_asked_for(provider):
    options = ["--provider", provider, "--endpoint-model", "m", "--read", "files"]
    run("init", "--yes", "--platform", "slack", *options)
    settings = load_settings(Path("config.toml"))
    assert settings.endpoint.url == RECIPES[provider].url and settings.endpoint.provider is provider
    assert settings.read_files and not settings.read_links


def test_init_advises_a_model_that_suits_the_hardware():
    assert (
        "seven billion" in advice(32, 24)
        and "too small" in advice(2, 0)
        and "suits" in advice(16, 0)
    )


async def test_doctor_tries_an_endpoint_without_its_fallback_and_each_tool_server(model_server):
    model_server.faults = [web.json_response({}, status=401)]
    spare = {"spare": {"url": model_server.url, "model": "m"}}
    settings = Settings(**model_server.settings(fallbacks=["spare"]), endpoints=spare, **tools())
    found = [f"{f.grade} {f.text}" async for f in check_host(settings, None)]
    assert any(line.startswith("FAIL") and "api_key" in line for line in found)
    assert {"ok spare wrote a reply", "ok 'tickets' offers search, close, slow"} <= set(found)
