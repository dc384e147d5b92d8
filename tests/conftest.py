import asyncio
import os
from functools import cache

import pytest
from hypothesis import HealthCheck, settings

from bot.intake.reconcile import Reconciler
from tests.support.communities import Discord, Slack
from tests.support.discord_server import DiscordServer
from tests.support.model_server import ModelServer
from tests.support.postgres import Cluster
from tests.support.slack_server import SlackServer

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.load_profile("seeded")

if "PYTEST_XDIST_WORKER" in os.environ:  # Each worker has one core.
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's tokens, config or database."""
    for name in list(os.environ):
        if name.startswith(("CHIMEIN_", "DISCORD_", "SLACK_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("CHIMEIN_GENERATOR", "icred")  # The default is a 6 GB download.
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "xdg-config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "xdg-data"))
    monkeypatch.chdir(tmp_path)


@pytest.fixture
async def discord_server():
    async with DiscordServer() as server:
        yield server


@pytest.fixture
async def slack_server():
    async with SlackServer() as server:
        yield server


@pytest.fixture
async def model_server():
    async with ModelServer() as server:
        yield server


@pytest.fixture(scope="session")
def tiny_base(tmp_path_factory):
    """A chat model of two layers, with random weights."""
    from core.research.evaluation.random_bases import TINY, write_random_base

    return write_random_base(tmp_path_factory.mktemp("tiny-base"), TINY)


@pytest.fixture(params=["discord", "slack"])
async def place(request):
    """A server or a workspace, which the bot has yet to connect to."""
    is_discord = request.param == "discord"
    async with DiscordServer() if is_discord else SlackServer() as server:
        yield Discord(server) if is_discord else Slack(server)


@pytest.fixture(autouse=True, scope="session")
def models_loaded_once():
    from core.listening.listener import Listener
    from core.search import encoders

    load, shipped = Listener.load, cache(Listener.load)

    def load_listener(weights=None, encoder=None, spaces=2000):
        return load(weights, encoder, spaces) if weights else shipped(spaces=spaces).afresh()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Listener, "load", load_listener)
        for name in ("SentenceEncoder", "MultilingualEncoder"):
            patch.setattr(encoders, name, cache(getattr(encoders, name)))
        yield


@pytest.fixture(scope="session")
def cluster():
    yield (cluster := Cluster())
    cluster.remove()


@pytest.fixture
def postgres(cluster, isolated, monkeypatch):
    """The settings name a new PostgreSQL database."""
    monkeypatch.setenv("CHIMEIN_DATABASE_URL", url := cluster.new_database())
    yield url
    cluster.drop(url)


@pytest.fixture(params=["sqlite", "postgresql"])
def engine(request):
    if request.param == "postgresql":
        request.getfixturevalue("postgres")
    return request.param


@pytest.fixture
def no_slow_pass(monkeypatch):
    """So that only a reply's own check can find a change."""
    monkeypatch.setattr(Reconciler, "go_over", lambda *arguments: asyncio.sleep(0))
