"""A real PostgreSQL of the tests' own, on loopback."""

import asyncio
import os
import shutil
import socket
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import asyncpg

from tests.support.programs import find_program


class Cluster:
    def __init__(self):
        debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin")), reverse=True)
        self._control = find_program("pg_ctl", path=os.pathsep.join([os.environ["PATH"], *debian]))
        self._folder = tempfile.mkdtemp(prefix="chimein-postgres-")
        self._user = "nobody" if os.geteuid() == 0 else None  # It will not run as root.
        if self._user:
            shutil.chown(self._folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self._numbers = count()
        self._run(
            "init", "-o", "--username=chimein --auth=trust --encoding=UTF8 --no-locale --no-sync"
        )
        self.start()

    def start(self):
        options = f"-p {self._port} -h 127.0.0.1 -k {self._folder} -F"
        self._run("start", "-l", f"{self._folder}/log", "-o", options)

    def stop(self):
        self._run("stop", "-m", "fast")

    def remove(self):
        self.stop()
        shutil.rmtree(self._folder)

    def new_database(self):
        address, name = (
            f"postgresql://chimein:pass-word@127.0.0.1:{self._port}",
            f"test{next(self._numbers)}",
        )
        fetch(f"{address}/postgres", f"CREATE DATABASE {name}")
        return f"{address}/{name}"

    def drop(self, url):
        address, _, name = url.rpartition("/")
        fetch(f"{address}/postgres", f"DROP DATABASE {name} WITH (FORCE)")

    def _run(self, *arguments):
        command = [self._control, "-D", f"{self._folder}/data", *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, capture_output=True)


def fetch(url, query):
    """It blocks, as sqlite3 does, and so has a thread with a loop of its own."""

    async def ask():
        connection = await asyncpg.connect(url)
        try:
            return [tuple(row) for row in await connection.fetch(query)]
        finally:
            await connection.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, ask()).result()
