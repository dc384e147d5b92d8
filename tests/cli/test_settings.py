import logging
import re
import tomllib
from pathlib import Path

import pytest

from bot.errors import SettingsError
from bot.logs import DiscreetFormatter
from bot.runtime.serve import configured_connections
from bot.settings import Settings, load_settings
from bot.settings.error_messages import setting_names
from bot.settings.layers import Channel, layered
from tests.support.running import ROOT

EXAMPLE = ROOT / "config.example.toml"


def load(text, encoding="utf-8", **flags):
    Path("config.toml").write_text(text, encoding=encoding)
    return load_settings(**flags)


def test_the_example_file_holds_the_defaults_and_names_every_setting():
    assert load_settings(EXAMPLE) == Settings()
    whole = tomllib.loads(re.sub(r"^# (\w+ = |\[)", r"\1", EXAMPLE.read_text(), flags=re.M))
    for name in setting_names():
        section, _, key = name.rpartition(".")
        assert key in (whole[section] if section else whole)


def test_flags_win_over_the_environment_which_wins_over_the_file(monkeypatch):
    monkeypatch.setenv("CHIMEIN_NAME", "from-env")
    monkeypatch.setenv("CHIMEIN_GENERATOR", "icred")
    monkeypatch.setenv("CHIMEIN_SLACK__PORT", "4000")
    monkeypatch.setenv("DISCORD_TOKEN", " abc\n")
    settings = load('name = "a"\n[slack]\nhost = "::1"\nport = 1', generator="none", name=None)
    assert (settings.name, settings.generator) == ("from-env", "none")
    assert (settings.slack.host, settings.slack.port, settings.secrets) == ("::1", 4000, ["abc"])
    assert "abc" not in repr(settings)


def test_a_channel_overrides_only_what_it_sets():
    settings = load('burst_seconds = 5\n[channels.C1]\nmode = "off"')
    rules = layered(settings, {}, Channel("C1", "", False)).rules
    assert (rules.mode, rules.burst_seconds) == ("off", 5)
    assert layered(settings, {}, Channel("C2", "", False)).rules.mode != "off"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_is_read(encoding):
    assert load('name = "Zoë"\r\n[discord]\r\nrelays = [12]\r\n', encoding).name == "Zoë"


def test_paths_are_relative_to_the_file(tmp_path):
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/bot.toml").write_text('data_dir = "state"')
    assert load_settings(Path("etc/bot.toml")).data_dir == tmp_path / "etc/state"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('mdoe = "off"', "Unknown setting 'mdoe' in config.toml; change it to 'mode'."),
        ('[discord]\ntokn = "hunter2"', "change it to 'discord.token'"),
        ('[discrod]\ntoken = "hunter2"', "change it to 'discord'"),
        ('[slack]\nmode = "off"', "move it above the first section"),
        ('token = "hunter2"', "move it under [discord]"),
        ('[channels.C1]\nmod = "off"', "change it to 'channels.C1.mode'"),
        ('mode = "loud"', "'mode' in config.toml should be 'off'"),
        ('quiet_hours = "10pm-8am"', 'write it like "22:00-08:00 Europe/Berlin"'),
        ('quiet_hours = "22-8 Mars/Base"', "Mars/Base is not a time zone"),
        ("burst_seconds = -1", "greater than or equal to 0"),
        ('discord = "hunter2"', "should be a section"),
        ("[discord]\ntoken = hunter2", "not valid TOML: Invalid value (at line 2"),
        ('[slack]\nbot_token = "hunter2"', "also set SLACK_APP_TOKEN"),
        ('[slack]\napp_token = "hunter2"', "set SLACK_BOT_TOKEN"),
    ],
)
def test_a_bad_setting_gets_one_line_with_the_cure_and_no_secret(text, said):
    with pytest.raises(SettingsError) as caught:
        configured_connections(load(text))
    assert said in str(caught.value)
    assert "hunter2" not in str(caught.value) and "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("variable", "said"),
    [
        ("CHIMEIN_DISCORD_TOKEN", "did you mean CHIMEIN_DISCORD__TOKEN"),
        ("CHIMEIN_DISCROD__TOKEN", "did you mean CHIMEIN_DISCORD__TOKEN"),
        ("CHIMEIN_MDOE", "did you mean CHIMEIN_MODE"),
    ],
)
def test_a_misspelt_variable_is_caught(monkeypatch, variable, said):
    monkeypatch.setenv("CHIMEIN_SERVICE_HOST", "set by Kubernetes")
    load_settings()
    monkeypatch.setenv(variable, "x")
    with pytest.raises(SettingsError, match=said):
        load_settings()


def test_a_log_line_holds_no_token_and_no_exception_text(caplog):
    caplog.handler.setFormatter(DiscreetFormatter(["xoxb-1"]))
    private = "what a member wrote"
    try:
        raise KeyError(private)
    except KeyError:
        logging.getLogger("bot").exception("failed with %s", "xoxb-1")
    assert "KeyError" in caplog.text and "failed with [secret]" in caplog.text
    assert private not in caplog.text


@pytest.mark.parametrize("key", ["data_dir = ", "[[docs]]\ndms = true\nfolder = "])
@pytest.mark.parametrize(
    ("path", "cause"), [("~nobody-here/x", "home folder"), ("$UNSET_HERE/x", "not set")]
)
def test_a_path_that_cannot_be_expanded_is_refused_in_words(key, path, cause):
    with pytest.raises(SettingsError, match=cause):
        load(f'{key}"{path}"')


def test_variables_in_a_path_are_filled_in_unless_data_already_lies_under_that_name(
    monkeypatch, tmp_path
):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    assert load('data_dir = "$HOME/bot"').data_dir == tmp_path / "home/bot"
    (tmp_path / "$HOME/bot").mkdir(parents=True)
    assert load('data_dir = "$HOME/bot"').data_dir == tmp_path / "$HOME/bot"
    monkeypatch.setenv("CHIMEIN_DATA_DIR", "${HOME}/other")
    assert load("").data_dir == tmp_path / "home/other"
