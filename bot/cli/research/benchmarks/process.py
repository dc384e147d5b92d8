"""`chimein run` in a process of its own, seen only through its routes and its database."""

import asyncio
import json
import os
import socket
import sys
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from bot.cli.research.benchmarks.stand_ins.base import StandIn
from core.errors import ChimeinError

_START_SECONDS = 1800
"""The first start may download a model."""


class Metrics:
    def __init__(self, text: str) -> None:
        self._samples = [
            s for family in text_string_to_metric_families(text) for s in family.samples
        ]

    def total(self, name: str, **labels: str) -> float:
        return sum(
            s.value for s in self._samples if s.name == name and labels.items() <= s.labels.items()
        )

    def percent_within(self, name: str, seconds: float, **labels: str) -> float | None:
        count = self.total(f"{name}_count", **labels)
        within = self.total(f"{name}_bucket", le=str(float(seconds)), **labels)
        return round(100 * within / count, 1) if count else None


class Bot:
    """Its config names only the stand-ins, and it sees none of the user's settings or tokens."""

    def __init__(
        self, folder: Path, stand_ins: Sequence[StandIn], settings: Mapping[str, Any]
    ) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self._port = probe.getsockname()[1]
        self.folder, self.log = folder, folder / f"{self._port}.log"
        self._config = folder / f"{self._port}.toml"
        self._stand_ins = stand_ins
        self.process: asyncio.subprocess.Process | None = None
        self.configure(settings)

    def configure(self, settings: Mapping[str, Any]) -> None:
        """For its next start."""
        sections = {"monitor": {"port": self._port}}
        sections |= {each.platform: each.settings for each in self._stand_ins}
        lines = [f"data_dir = {json.dumps(str(self.folder))}"]
        for name, value in {**sections, **settings}.items():
            pairs = (
                {f"{name}.{k}": v for k, v in (sections.get(name, {}) | value).items()}
                if isinstance(value, dict)
                else {name: value}
            )
            lines += [f"{key} = {json.dumps(each)}" for key, each in pairs.items()]
        self._config.write_text("\n".join(lines), encoding="utf-8")

    def add_documents(self, folder: Path) -> None:
        with self._config.open("a", encoding="utf-8") as config:
            config.write(f'\n[[docs]]\nfolder = {json.dumps(str(folder))}\nservers = ["*"]\n')

    async def launch(self) -> None:
        own = ("CHIMEIN_", "DISCORD_", "SLACK_")
        variables = {
            name: value for name, value in os.environ.items() if not name.upper().startswith(own)
        }
        variables["PYTHONPATH"] = str(Path(__file__).parents[4])
        with self.log.open("ab") as log:
            command = (sys.executable, "-m", "bot", "run", "--config", self._config)
            self.process = await asyncio.create_subprocess_exec(
                *command, env=variables, stdout=log, stderr=log
            )

    async def start(self) -> float:
        """Returns the seconds until it was ready."""
        started = time.monotonic()
        await self.launch()
        async with asyncio.timeout(_START_SECONDS):
            while (await self.get("/readyz"))[0] != 200:  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        return time.monotonic() - started

    async def kill(self) -> None:
        if self.process:
            with suppress(ProcessLookupError):
                self.process.kill()
            await self.process.wait()

    async def get(self, route: str) -> tuple[int, str]:
        """The status is 0 while nothing listens."""
        if self.process is None or self.process.returncode is not None:
            said = self.log.read_text(encoding="utf-8", errors="replace").strip()
            raise ChimeinError(f"The bot has stopped. Its log ends:\n{said[-1500:]}")
        with suppress(aiohttp.ClientError):
            async with aiohttp.request("GET", f"http://127.0.0.1:{self._port}{route}") as response:
                return response.status, await response.text()
        return 0, ""

    async def metrics(self) -> Metrics:
        return Metrics((await self.get("/metrics"))[1])

    async def settled(self) -> Metrics:
        """Once it has nothing queued, and has decided nothing more for a moment."""
        before = None
        while True:
            metrics = await self.metrics()
            done = metrics.total("chimein_decisions_total")
            if done == before and not metrics.total("chimein_queued"):
                return metrics
            before = done
            await asyncio.sleep(0.5)


@asynccontextmanager
async def bot_for(*stand_ins: StandIn, **settings: Any) -> AsyncIterator[Bot]:
    """Not yet started, and with a new database."""
    with TemporaryDirectory(prefix="chimein-bench-") as folder:
        bot = Bot(Path(folder), stand_ins, {"generator": "icred", **settings})
        try:
            yield bot
        finally:
            await bot.kill()
