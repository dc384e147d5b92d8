"""Real processes: two on one database, the routes, the logs, and the benchmark."""

import asyncio
import json
from pathlib import Path

import pytest

from bot.cli.app import app
from bot.cli.research.benchmarks import costs
from bot.cli.research.benchmarks.process import Bot
from bot.cli.research.benchmarks.stand_ins.discord import CHANNELS_IN_SERVER, DiscordStandIn
from bot.cli.research.benchmarks.stand_ins.slack import SlackStandIn
from bot.errors import SettingsError
from bot.runtime import supervising
from bot.runtime.serve import configured_connections
from bot.runtime.services import live_database, open_services
from bot.settings import Settings, load_settings
from tests.support import slack_server as slack
from tests.support.generators import Scripted
from tests.support.running import chimein, rows, run, until

QUICK = {"generator": "icred", "mode": "mentions", "burst_seconds": 0}


async def links_of(bot):
    return json.loads((await bot.get("/readyz"))[1])["connections"]


async def test_two_processes_divide_the_shards_and_one_owns_the_workspace_until_it_dies(postgres):
    async with DiscordStandIn(2 * CHANNELS_IN_SERVER) as discord, SlackStandIn() as workspace:
        first, second = bots = [
            Bot(
                Path.cwd(),
                [discord, workspace],
                QUICK | {"database_url": postgres, "discord": {"shard_count": 2, "shards": [n]}},
            )
            for n in range(2)
        ]
        try:
            await first.start()
            await discord.deliver(CHANNELS_IN_SERVER, "ann", "on shard 0?", calls_bot=True)
            await until(lambda: discord.answers)
            await second.start()
            assert await links_of(first) == {"discord shard 0": "connected", "slack": "connected"}
            assert await links_of(second) == {
                "discord shard 1": "connected",
                "slack": "standing by",
            }
            await discord.deliver(0, "ann", "on shard 1?", calls_bot=True)
            await workspace.deliver(0, "ann", "before?", calls_bot=True)
            await until(lambda: len(rows("SELECT 1 FROM decisions WHERE outcome = 'replied'")) == 3)
            assert workspace.connections == 1

            await first.kill()
            await workspace.deliver(0, "bo", "between owners?", calls_bot=True)
            await until(lambda: len(workspace.answers) == 2)
            await second.settled()
        finally:
            await asyncio.gather(*(bot.kill() for bot in bots))
    assert (len(discord.posts), len(workspace.posts), workspace.connections) == (2, 2, 2)
    assert len(rows("SELECT DISTINCT server FROM messages")) == 3  # Neither erased the other's.


async def test_one_process_serves_two_workspaces_apart(slack_server):
    async with slack.SlackServer("T2") as other:
        section = slack_server.settings | {
            "workspaces": {"other": other.settings | {"admins": [slack.BO]}}
        }
        settings, stop = Settings(**QUICK, slack=section), asyncio.Event()
        async with open_services(
            settings, live_database(settings), generator := Scripted()
        ) as services:
            running = asyncio.create_task(
                supervising.run_all(services, configured_connections(settings), stop)
            )
            await until(lambda: services.health.is_ready)
            await slack_server.say(slack.ANN, "the code word is plum")
            await other.say(slack.ANN, f"<@{slack.ME}> what is the code word?")
            await until(lambda: other.posts)
            assert "is now" in await other.command(slack.BO, "set budget 1")
            assert "Only this server's admins" in await slack_server.command(
                slack.BO, "set budget 1"
            )
            stop.set()
            await running
    assert not slack_server.posts and "plum" not in str(generator.requests)


async def test_the_routes_the_json_log_and_a_second_process_on_one_file(discord_server):
    bot = Bot(Path.cwd(), [discord_server], QUICK | {"log_format": "json"})
    try:
        await bot.start()
        await discord_server.say(
            {"id": "2", "username": "ann", "discriminator": "0", "avatar": None},
            "<@1> is the plum ripe?",
        )
        await until(lambda: discord_server.posts)
        metrics = await bot.settled()
        assert metrics.total("chimein_decisions_total", outcome="replied") == 1
        assert metrics.percent_within("chimein_decision_seconds", 30) == 100
        assert (await bot.get("/healthz"))[0] == 200
        (config,) = Path.cwd().glob("*.toml")
        second = await asyncio.to_thread(chimein, "run", "--config", config)
        assert second.returncode == 1 and "Another Chimein is using" in second.stderr
        await discord_server.socket.close(code=4000)
        await until(lambda: discord_server.resumes)
    finally:
        await bot.kill()
    entries = [json.loads(line) for line in bot.log.read_text().splitlines()]
    assert any(e["level"] == "info" and e["message"].startswith("Answered") for e in entries)
    assert "plum" not in str(entries)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[discord]\nshard_count = 2\nshards = [2]", "less than shard_count"),
        ('database_url = "mysql://me:hunter2@host/db"', "postgresql://user"),
        (
            '[slack.workspaces.acme]\nbot_token = "xoxb-hunter2"',
            r"workspaces\.acme\] lacks a token",
        ),
    ],
)
def test_a_bad_setting_for_several_machines_is_explained(text, said):
    Path("config.toml").write_text(text)
    with pytest.raises(SettingsError, match=said) as error:
        configured_connections(load_settings())
    assert "hunter2" not in str(error.value)


def test_the_benchmark_runs_without_any_data():
    parts = ("--part", "intake", "--part", "memory", "--platform", "slack")
    sizes = ("--rate", 10, "--seconds", 6, "--channels", 5, "--messages", 40)
    tables = json.loads(run("bench", *parts, *sizes, "--json"))
    assert tables["intake"][0]["decided_a_second"] > 0 and tables["intake"][0]["replies"] > 0
    assert [row["messages"] for row in tables["memory"]] == [4, 10, 20, 40]


def test_a_benchmark_that_fails_still_shows_the_parts_that_it_finished(monkeypatch, capsys):
    async def fail(generator):
        raise SettingsError("It cannot start.")

    monkeypatch.setattr(costs, "icred_reply", lambda lines: {"median_ms": 7})
    monkeypatch.setattr(costs, "start", fail)
    with pytest.raises(SettingsError):
        app(["bench", "--part", "reply", "--part", "start", "--json"])
    assert json.loads(capsys.readouterr().out) == {"reply": [{"median_ms": 7}]}
