"""`chimein init`"""

import json
import os
import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from bot.cli.options import GeneratorOption, ModeOption, NameOption
from bot.errors import SettingsError
from core.generators.options import GeneratorName
from core.generators.providers import RECIPES, Provider
from core.policy.rules import Mode

if TYPE_CHECKING:
    from bot.settings import Settings


class Platform(StrEnum):
    DISCORD = "discord"
    SLACK = "slack"
    BOTH = "both"


class Readable(StrEnum):
    FILES = "files"
    IMAGES = "images"
    LINKS = "links"


def _option(text: str) -> Any:
    return typer.Option(help=text)


def init(
    platform: Annotated[Platform | None, _option("Where the bot will run.")] = None,
    name: NameOption = None,
    mode: ModeOption = None,
    generator: GeneratorOption = None,
    docs: Annotated[str | None, _option("A folder, website or git address to answer from.")] = None,
    shadow: Annotated[
        bool | None, _option("Answer only mentions, and record what else it would say.")
    ] = None,
    discord_token: Annotated[str | None, _option("Or leave it in DISCORD_TOKEN.")] = None,
    discord_app_id: Annotated[str | None, _option("For the link, if there is no token.")] = None,
    discord_server: Annotated[
        list[str] | None,
        _option("The id of a server to allow. Repeat it. [default: those that the bot is on]"),
    ] = None,
    slack_bot_token: Annotated[str | None, _option("Or leave it in SLACK_BOT_TOKEN.")] = None,
    slack_app_token: Annotated[str | None, _option("Or leave it in SLACK_APP_TOKEN.")] = None,
    slack_url: Annotated[str, _option("For events by HTTP: the public /slack/events URL.")] = "",
    endpoint_url: Annotated[str | None, _option("For --generator endpoint.")] = None,
    endpoint_model: Annotated[str | None, _option("For --generator endpoint.")] = None,
    provider: Annotated[Provider | None, _option("For --generator endpoint.")] = None,
    read: Annotated[
        list[Readable] | None, _option("What to read when it comes with a question. Repeat it.")
    ] = None,
    config: Annotated[Path, _option("The file to write.")] = Path("config.toml"),
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Ask nothing.")] = False,
    slack_manifest: Annotated[
        bool, typer.Option("--slack-manifest", help="Only print the Slack app manifest, as JSON.")
    ] = False,
) -> None:
    """Write a config file, and print what Discord and Slack need."""
    from bot.hardware import advice_for_this_machine
    from bot.setup.config_file import write_config

    if slack_manifest:
        print(_manifest(name, slack_url))
        return
    if config.exists() and not force:
        raise SettingsError(f"{config} exists; edit it, or replace it with --force.")
    ask = _Asker(not yes and bool(sys.stdin) and sys.stdin.isatty())
    platform = Platform(
        platform
        or ask.choice("Where will the bot run?", Platform, _implied(discord_token, slack_bot_token))
    )
    name = name or ask.text("What name should it answer to?", "chime")
    docs = docs or ask.text("A folder, website or git address of documents, if any", "")
    source = _source(docs) if docs else None
    if source and mode is None:
        ask.say(_HELP_IN_SHADOW)
    is_suggested = bool(source) and mode is None and ask.is_on
    mode = mode or Mode(
        ask.choice("When should it speak?", Mode, Mode.HELP if is_suggested else Mode.FOLLOW)
    )
    if shadow is None and is_suggested and mode is Mode.HELP:
        shadow = typer.confirm("Start in shadow?", default=True)
    ask.say("instruct runs here, after a 6.2 GB download. endpoint uses a server such as Ollama.")
    if provider and not generator:
        generator = GeneratorName.ENDPOINT
    generator = generator or GeneratorName(
        ask.choice("What writes the replies?", GeneratorName, GeneratorName.INSTRUCT)
    )
    values: dict[str, Any] = {"name": name, "mode": mode, "generator": generator}
    if generator == GeneratorName.ENDPOINT:
        values["endpoint"] = _endpoint(ask, provider, endpoint_url, endpoint_model)
    if generator in (GeneratorName.ENDPOINT, GeneratorName.INSTRUCT):
        values |= {f"read_{kind}": True for kind in read or _readables(ask)}
    if shadow:
        values["shadow"] = True
    if source:
        values["docs"] = source | {"servers": ["*"]}
    if platform is not Platform.SLACK:
        ask.say(_DISCORD_STEPS)
        token = discord_token or ask.secret("Its token", "DISCORD_TOKEN")
        values["discord"] = {"token": token, "servers": discord_server or _servers(ask, token)}
    if platform is not Platform.DISCORD:
        print(_SLACK_STEPS.format(manifest=_manifest(name, slack_url)))
        values["slack"] = {
            "bot_token": slack_bot_token or ask.secret("The xoxb- token", "SLACK_BOT_TOKEN")
        }
        if slack_url:
            values["slack"]["signing_secret"] = ask.secret(
                "The signing secret", "SLACK_SIGNING_SECRET"
            )
        else:
            values["slack"]["app_token"] = slack_app_token or ask.secret(
                "The xapp- token", "SLACK_APP_TOKEN"
            )
    settings = write_config(config, values)
    print(f"\nWrote {config}, which only you can read.")
    if platform is not Platform.SLACK:
        print(_invitation(settings, discord_app_id))
        if not settings.discord.servers:
            print(_NO_SERVERS)
    if generator == GeneratorName.INSTRUCT:
        print(advice_for_this_machine())
    if source and mode is not Mode.HELP and not ask.is_on:
        print(f"{_HELP_IN_SHADOW} For that, add --mode help --shadow.")
    option = "" if config == Path("config.toml") else f" --config {config}"
    print(
        f"Next: `chimein doctor{option}` checks it all, and `chimein run{option}` starts the bot."
    )


def _source(place: str) -> dict[str, str]:
    from bot.settings.sources import source_named

    if "folder" not in (source := source_named(place)):
        return source
    if not (folder := Path(place).expanduser()).is_dir():
        raise SettingsError(f"There is no folder at {folder}; check the path.")
    return {"folder": str(folder.absolute())}


_HELP_IN_SHADOW = """\
With documents, a good start is help mode in shadow: it answers mentions from them, and only records
what else it would have said, for `/chimein report`."""
_DISCORD_STEPS = """
Discord: make an application at https://discord.com/developers/applications.
Under Bot, turn on Message Content Intent, and press Reset Token."""
_NO_SERVERS = """\
Warning: no server is listed, so the bot serves any that it is invited to, with your documents and
your model. Put your server's id under servers in [discord]; `chimein doctor` shows the id."""
_SLACK_STEPS = """
Slack: at https://api.slack.com/apps choose Create New App, From a manifest, and paste this:

{manifest}

Install the app, and copy its xoxb- token from OAuth & Permissions. For Socket Mode, make an xapp-
token with connections:write under Basic Information."""


class _Asker:
    """Without a terminal, each question has its default answer."""

    def __init__(self, is_on: bool) -> None:
        self.is_on = is_on

    def say(self, text: str) -> None:
        if self.is_on:
            print(text)

    def text(self, question: str, default: str) -> str:
        return (
            str(typer.prompt(question, default, show_default=bool(default))).strip()
            if self.is_on
            else default
        )

    def choice(self, question: str, choices: type[StrEnum], default: str) -> str:
        values = [choice.value for choice in choices]
        while (
            answer := self.text(f"{question} ({', '.join(values)})", str(default)).lower()
        ) not in values:
            print(f"Type one of {', '.join(values)}.")
        return answer

    def secret(self, question: str, variable: str) -> str:
        """One that is in the environment stays there."""
        if not self.is_on or os.environ.get(variable):
            return ""
        question += f" (hidden; or press Enter, and set {variable} later)"
        return str(typer.prompt(question, "", hide_input=True, show_default=False)).strip()


def _implied(discord_token: str | None, slack_token: str | None) -> Platform:
    if bool(discord_token) == bool(slack_token):
        return Platform.BOTH
    return Platform.DISCORD if discord_token else Platform.SLACK


def _servers(ask: _Asker, token: str) -> list[str]:
    """Those that the bot is on already are offered."""
    import asyncio

    from bot.adapters.discord.checks import joined_servers
    from bot.settings import load_settings

    given = load_settings(Path(os.devnull), discord={"token": token} if token else None).discord
    joined = asyncio.run(joined_servers(given)) if given.token else {}
    for key, name in joined.items():
        print(f"The bot is on the Discord server {name!r}, whose id is {key}.")
    ask.say("To get a server's id, turn on Developer Mode, right-click it, and Copy Server ID.")
    typed = ask.text("The ids of the servers that may use the bot", " ".join(joined))
    return typed.replace(",", " ").split()


def _readables(ask: _Asker) -> list[Readable]:
    question = "What may it read with a question? Any of files, images and links, or none"
    while True:
        words = set(ask.text(question, "none").lower().replace(",", " ").split()) - {"none", "and"}
        if words <= set(Readable):
            return [kind for kind in Readable if kind in words]


def _endpoint(
    ask: _Asker, provider: Provider | None, url: str | None, model: str | None
) -> dict[str, str]:
    if not (url or provider):
        typed = ask.text(f"The server's address, or one of {', '.join(Provider)}", "ollama")
        provider = next((each for each in Provider if each == typed.lower()), None)
        url = None if provider else typed
    url = url or RECIPES[provider].url
    if not (url := url or ask.text("Its address, as https://NAME.openai.azure.com/openai/v1", "")):
        raise SettingsError("That provider has no fixed address; give yours with --endpoint-url.")
    if not (model := model or ask.text("The model's name there", "")):
        raise SettingsError("The endpoint needs a model; name one with --endpoint-model.")
    return {
        "provider": provider or "",
        "url": url,
        "model": model,
        "api_key": ask.secret("Its key, if any", "CHIMEIN_ENDPOINT__API_KEY"),
    }


def _manifest(name: str | None, url: str) -> str:
    from bot.adapters.slack.manifest import manifest

    return json.dumps(manifest(name or "chime", url), indent=2)


def _invitation(settings: "Settings", given_id: str | None) -> str:
    from bot.adapters.discord.access import invite_link
    from bot.setup.config_file import application_id

    token = settings.discord.token
    known = given_id or (application_id(token.get_secret_value()) if token else None)
    gap = "" if known else ", with your application's id in place of APPLICATION_ID"
    link = invite_link(known or "APPLICATION_ID")
    return f"Invite the bot to Discord with this link{gap}:\n{link}"
