"""The routes that a supervisor and Prometheus ask, and the watch on the loop and the generators."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from bot.errors import SettingsError
from bot.runtime.services import Services
from core.errors import GeneratorError

_TICK_SECONDS = 0.05
_HUNG_FOR_GOOD_SECONDS = 600


@asynccontextmanager
async def monitoring(services: Services) -> AsyncIterator[None]:
    """Serves nothing unless a port is set."""
    settings, health = services.settings.monitor, services.health

    async def liveness(request: web.Request) -> web.Response:
        hung = [name for name, worker in services.generators.items() if worker.hung_seconds]
        return web.json_response({"healthy": not hung, "hung": hung}, status=503 if hung else 200)

    async def readiness(request: web.Request) -> web.Response:
        state = {
            "ready": health.is_ready,
            "connections": health.links,
            "database": not health.without_database,
            "clock_skew_seconds": health.clock_skews,
        }
        return web.json_response(state, status=200 if health.is_ready else 503)

    async def metrics(request: web.Request) -> web.Response:
        health.queued.labels("messages").set(services.shared.backlog.size)
        health.queued.labels("replies").set(sum(w.waiting for w in services.generators.values()))
        body = generate_latest(health.registry)
        return web.Response(body=body, headers={"Content-Type": CONTENT_TYPE_PLAIN_0_0_4})

    app = web.Application()
    app.add_routes(
        [web.get("/healthz", liveness), web.get("/readyz", readiness), web.get("/metrics", metrics)]
    )
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            if settings.port:
                await web.TCPSite(runner, settings.host, settings.port).start()
        except OSError as error:
            raise SettingsError(
                f"Cannot serve health and metrics on {settings.host}:{settings.port} "
                f"({error.strerror}); set another host or port in [monitor]."
            ) from None
        yield
    finally:
        await runner.cleanup()


async def keep_watch(services: Services) -> None:
    """A thread cannot be killed, so a generator that stays hung ends the process."""
    while True:
        started = time.monotonic()
        await asyncio.sleep(_TICK_SECONDS)
        is_generating = any(worker.is_busy for worker in services.generators.values())
        lag = time.monotonic() - started - _TICK_SECONDS
        services.health.lag.labels("yes" if is_generating else "no").observe(lag)
        for name, worker in services.generators.items():
            if worker.hung_seconds > _HUNG_FOR_GOOD_SECONDS:
                raise GeneratorError(f"The {name} generator has hung; start the bot again.")
