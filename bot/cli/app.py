"""The command tree, and the one place where a failure becomes a message and an exit code."""

import io
import os
import sys
import threading
from typing import Annotated

import typer

from bot.cli import bench, corpus, doctor, evaluate, init, listen, replay, run, train, upkeep, web
from core.errors import ChimeinError

_LAST_REPLY_SECONDS = 10

app = typer.Typer(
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
app.add_typer(corpus.app, name="corpus")
app.add_typer(train.app, name="train")
app.add_typer(evaluate.app, name="evaluate")
app.add_typer(bench.app, name="bench")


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
        if thread.name.startswith("Writer"):
            thread.join(_LAST_REPLY_SECONDS)
            if thread.is_alive():
                sys.stdout.flush()
                os._exit(1)
