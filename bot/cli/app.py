"""The command tree, and the one place where a failure becomes a message and an exit code."""

import io
import os
import sys
import threading
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from bot.cli import doctor, init, listen, replay, run, upkeep, web
from core.errors import ChimeinError

_LAST_REPLY_SECONDS = 10

_NO_SPINNING = {"OPENBLAS_NUM_THREADS": "1", "GOMP_SPINCOUNT": "2000", "KMP_BLOCKTIME": "0"}
"""After each product, NumPy's and torch's threads would keep other cores busy waiting for more."""

_RESEARCH_COMMANDS = ("corpus", "train", "evaluate", "bench")


class _Commands(TyperGroup):
    """Imports a research command only when it is asked for, so the bot itself loads none."""

    def list_commands(self, ctx: Any) -> list[str]:
        return [*super().list_commands(ctx), *_RESEARCH_COMMANDS]

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in _RESEARCH_COMMANDS:
            return super().get_command(ctx, cmd_name)
        holder = typer.Typer(rich_markup_mode=None)
        holder.add_typer(import_module(f"bot.cli.research.{cmd_name}").app, name=cmd_name)
        return typer.main.get_group(holder).commands[cmd_name]


app = typer.Typer(
    cls=_Commands,
    help="A bot for Discord and Slack that knows who is talking to whom.",
    no_args_is_help=True,
    add_completion=False,
    # Plain help skips importing Rich, and plain tracebacks show no variables, so no tokens.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(init.init)
app.command()(doctor.doctor)
app.command()(run.run)
app.command()(web.web)
app.command()(run.chat)
app.command()(replay.replay)
app.command()(listen.listen)
app.command()(upkeep.backup)
app.command()(upkeep.restore)
app.command()(upkeep.rotate_key)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"chimein {version('chimein')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    os.environ.update(_NO_SPINNING | os.environ)
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper):  # Not every terminal can show every name.
            stream.reconfigure(errors="replace")
    try:
        app(prog_name="chimein")
    except ChimeinError as error:
        _fail(str(error))
    except OSError as error:
        if not error.filename:
            raise
        _fail(f"Cannot use {error.filename}: {error.strerror}; check the path.")
    finally:
        _leave_hung_generators()


def _fail(message: str) -> None:
    print(f"error: {message}", file=sys.stderr, flush=True)
    sys.exit(1)


def _leave_hung_generators() -> None:
    """Python would wait for their threads for ever."""
    for thread in threading.enumerate():
        if thread.name.startswith("Generator"):
            thread.join(_LAST_REPLY_SECONDS)
            if thread.is_alive():
                sys.stdout.flush()
                os._exit(1)
