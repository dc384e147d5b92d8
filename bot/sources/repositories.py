"""Keeping a shallow clone of a git repository. Only the operator can name one."""

import asyncio
import os
import shutil
from contextlib import suppress
from pathlib import Path

from core.errors import ChimeinError

_SECONDS = 600


class UnreadableRepository(ChimeinError):
    """The message does not hold the address, which may hold a token."""


async def update_clone(address: str, branch: str, folder: Path) -> None:
    """The files change only once the fetch has gone through."""
    if not shutil.which("git"):
        raise UnreadableRepository("git is not installed; install it")
    await _git(folder, "init", "--quiet")
    await _git(folder, "fetch", "--quiet", "--depth=1", "--", address, branch or "HEAD")
    await _git(folder, "-c", "core.symlinks=false", "reset", "--quiet", "--hard", "FETCH_HEAD")


async def _git(folder: Path, *arguments: str) -> None:
    quiet = asyncio.subprocess.DEVNULL
    variables = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    process = await asyncio.create_subprocess_exec(
        "git",
        *arguments,
        cwd=folder,
        env=variables | {"GIT_TERMINAL_PROMPT": "0"},
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
    )
    try:
        with suppress(TimeoutError):
            await asyncio.wait_for(process.wait(), _SECONDS)
    finally:
        if process.returncode is None:
            process.kill()
    if await process.wait():
        raise UnreadableRepository(
            "git could not fetch it; check the address, the branch and the login"
        )
