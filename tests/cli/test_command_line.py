"""The `chimein` command, as a process."""

import asyncio
import json
import re
import signal
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pexpect
import pytest

from core.text.phrases import Phrase
from tests.support import discord_server as discord
from tests.support import slack_server as slack
from tests.support.listening import shipped_listener
from tests.support.logs import write_help_channel
from tests.support.running import CHIMEIN, chimein, environment, rows, run, until


def test_help_imports_no_heavy_library():
    result = chimein("--help", PYTHONPROFILEIMPORTTIME="1")
    assert "replay" in result.stdout
    assert not re.search(r"\| +(torch|sqlalchemy|discord|pydantic|rich)$", result.stderr, re.M)


def test_with_no_terminal_chat_plays_the_sample():
    result = chimein("chat")
    assert result.returncode == 0 and "a sample" in result.stdout
    assert re.findall(r"chime -> (\w+): \S", result.stdout)[:1] == ["ann"]


def test_the_room_takes_lines_from_a_pipe():
    script = (
        "hi\nbo> @chime hi\ncy> /reply 3 why?\n/edit 1 x\n/delete 9\n/dm hello\n/quit\n@chime hi"
    )
    lines = chimein(
        "chat", "--generator", "none", "--mode", "mentions", input=script
    ).stdout.splitlines()
    hello = Phrase.HERE_TO_HELP.in_language("en")
    assert lines == [
        "[1] ann: hi",
        "[2] bo: @chime hi",
        f"[3] chime -> bo: {hello}",
        "[4] cy -> chime: why?",
        f"[5] chime -> cy: {Phrase.DONT_KNOW.in_language('en')}",
        "[1] (edited)",
        "There is no message '9'; give a number shown in brackets.",
        "[6] cy (DM): hello",
        f"[7] chime -> cy (DM): {hello}",
    ]


@pytest.mark.parametrize("leave", ["/quit\r", "\x03", "\x04"], ids=["quit", "ctrl-c", "ctrl-d"])
def test_one_person_types_as_several_on_a_terminal(leave):
    variables = environment(CHIMEIN_BURST_SECONDS="0", PROMPT_TOOLKIT_NO_CPR="1", TERM="xterm")
    command = [*CHIMEIN[1:], "chat", "--generator", "none", "--mode", "mentions"]
    room = pexpect.spawn(sys.executable, command, env=variables, timeout=60, encoding="utf-8")
    room.expect("ann>")
    room.send("bo> @chime hello?\r")
    room.expect(r"\[2\] chime -> bo.*bo>")
    room.send(leave)
    assert "Traceback" not in room.read()
    assert room.wait() == 0


@asynccontextmanager
async def serving(*servers, stop=signal.SIGTERM, mode="mentions", **changes):
    config = f"mode = '{mode}'\nburst_seconds = 0\nlog_level = 'debug'\n"
    for server in servers:
        section = server.settings | changes.get(server.platform, {})
        config += f"[{server.platform}]\n"
        config += "".join(f"{key} = {json.dumps(value)}\n" for key, value in section.items())
    await asyncio.to_thread(Path("config.toml").write_text, config)
    process = await asyncio.create_subprocess_exec(
        *CHIMEIN, "run", env=environment(), stderr=subprocess.PIPE
    )
    try:
        yield process
    finally:
        if stop and process.returncode is None:
            process.send_signal(stop)
        process.log = (await asyncio.wait_for(process.communicate(), 60))[1].decode()


async def test_one_process_serves_both_platforms_with_icred_across_a_restart(
    discord_server, slack_server
):
    servers = (discord_server, slack_server)
    shipped_listener()  # Any download, and its warning, comes now.
    async with serving(*servers, stop=signal.SIGINT, mode="follow") as first:
        await until(lambda: all(server.is_connected for server in servers))
        asked = await discord_server.say(discord.ANN, "<@1> my wifi is flaky?", discord.THREAD)
        root = await slack_server.say(slack.BO, "the printer is jammed")
        await slack_server.say(slack.ANN, f"<@{slack.ME}> what now?", thread_ts=root["ts"])
        await until(lambda: rows("SELECT state FROM replies") == [("sent",)] * 2)
    (on_discord,), (on_slack,) = discord_server.posts, slack_server.posts
    assert on_discord["channel_id"] == discord.THREAD and on_discord["pinged"] == {"2"}
    assert on_discord["message_reference"]["message_id"] == asked["id"]
    assert on_slack["thread_ts"] == root["ts"]
    assert re.match(rf"<@{slack.ANN}> \S+", on_slack["text"])

    async with serving(*servers) as second:
        await until(lambda: all(server.is_connected for server in servers))
        # Only the stored context can tell that this is a reply to the bot.
        unresolved = {"reply_to": on_discord["id"], "referenced_message": None}
        await discord_server.say(discord.BO, "and on mine?", discord.THREAD, **unresolved)
        await until(lambda: len(discord_server.posts) == 2)
    assert len(rows("SELECT 1 FROM messages WHERE platform = 'slack'")) == 3
    for process in (first, second):
        assert process.returncode == 0 and process.log.endswith("Stopped.\n")
        assert not re.findall("(?:flaky|jammed|test-token|Traceback|ERROR|WARNING).*", process.log)


async def test_a_refused_platform_is_reported_and_the_other_goes_on(discord_server, slack_server):
    async with serving(discord_server, slack_server, discord={"token": "wrong"}) as process:
        await until(lambda: slack_server.is_connected)
        await slack_server.say(slack.ANN, "hello?", slack.DM)
        await until(lambda: slack_server.posts)
    assert "Discord refused the token" in process.log


async def test_the_only_platform_being_refused_ends_the_run_with_one_sentence(discord_server):
    discord_server.allows_message_content = False
    async with serving(discord_server, stop=None) as process:
        pass
    assert process.returncode == 1 and "Traceback" not in process.log
    assert process.log.splitlines()[-1].startswith("error: Discord refused an intent")


def test_logs_become_a_corpus_then_weights_that_the_bot_can_use(tmp_path):
    built = chimein("corpus", "build", write_help_channel(tmp_path / "logs"), "--first-replies")
    assert re.search(r"train +\d+ examples", built.stdout)
    assert "Paused at step 0" in run("train", "icred", "--epochs", 1, "--minutes", 0)
    assert "Best dev perplexity" in run("train", "icred", "--epochs", 1)
    weights = "runs/icred/icred.safetensors"
    talk = chimein("chat", input="@chime my wifi is broken", CHIMEIN_ICRED__WEIGHTS=weights)
    assert re.search(r"chime -> ann: \S", talk.stdout)
