"""What users stored with a release opens whole."""

import asyncio
import base64
import hashlib
import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa

from bot.runtime.services import database_location
from bot.settings import Settings, load_settings
from core.conversation.events import Server
from core.listening.network import load_listener
from core.networks.checkpoint import load_checkpoint
from core.networks.responder_files import load_responder
from storage import backups
from storage.database import migrate
from storage.engines import engine_for
from tests.support.running import ROOT, rows, run
from tests.support.stage import stage

RELEASE = Path(__file__).with_name("733cd59")
CONTENTS = json.loads((RELEASE / "contents.json").read_text(encoding="utf-8"))
ROWS = {name: count for name, count in CONTENTS["rows"].items() if name != "sqlite_sequence"}


@pytest.fixture(autouse=True)
def released_key(isolated, monkeypatch):
    monkeypatch.setenv("CHIMEIN_KEY", base64.b64encode(bytes(32)).decode())


async def put_in_place(engine):
    """Just as the release left it, at revision 6."""
    shutil.copy(RELEASE / "chimein.db", "old.db")
    location = database_location(Settings())
    if engine == "sqlite":
        location.parent.mkdir(parents=True)
        shutil.copy("old.db", location)
        return

    def load(target):
        migrate(target, "6")
        with sa.create_engine("sqlite:///old.db", poolclass=sa.NullPool).connect() as source:
            backups._copy_rows(source, target)

    async with (postgres := engine_for(location)).begin() as connection:
        await connection.run_sync(load)
    await postgres.dispose()


async def assert_whole(**changed):
    async with stage(retention_days=3650) as room:
        store, texts = room.services.store, []
        for platform, server, author in rows(
            "SELECT DISTINCT platform, server, author_id FROM messages"
        ):
            texts += [
                ["message", m.text]
                for m in await store.messages.by(Server(platform, server), author)
            ]
        for server in [
            Server(*row) for row in rows("SELECT DISTINCT platform, server FROM answers")
        ]:
            texts += [["answer", answer.text] for answer in await store.answers.of(server)]
            assert await room.services.rulebook.overrides(server)
            assert await store.audit.latest(server, 10)
    assert sorted(texts) == sorted(CONTENTS["texts"])
    assert {table: rows(f"SELECT count(*) FROM {table}")[0][0] for table in ROWS} == ROWS | changed
    assert rows("SELECT version_num FROM alembic_version") != [("6",)]


async def test_the_released_database_is_migrated_whole(engine):
    await put_in_place(engine)
    assert rows("SELECT version_num FROM alembic_version") == [("6",)]
    await assert_whole()


async def test_a_released_backup_is_restored_whole(engine):
    shutil.copy(RELEASE / "chimein.db", "backup.db")
    await asyncio.to_thread(run, "restore", "backup.db")
    with closing(sqlite3.connect("backup.db")) as backup:
        assert backup.execute("SELECT version_num FROM alembic_version").fetchall() == [("6",)]
    assert not rows("SELECT 1 FROM presence")  # A restore forgets until when it had heard.
    await assert_whole(presence=0)


def test_the_released_example_config_loads_and_its_values_hold(monkeypatch):
    monkeypatch.delenv("CHIMEIN_GENERATOR")
    settings = load_settings(RELEASE / "config.example.toml")
    assert (settings.generator, settings.mode) == ("instruct", "follow")
    assert (settings.endpoint.prompt_tokens, settings.endpoint.reply_tokens) == (1500, 300)


def test_the_released_checkpoints_load():
    """These files are the release's own. When one is replaced, its old copy moves here."""
    weights = {path.stem: path for path in (ROOT / "core/weights").glob("*.safetensors")}
    weights |= {path.stem: path for path in RELEASE.glob("*.safetensors")}
    digests = {
        name: hashlib.sha256(path.read_bytes()).hexdigest()[:12] for name, path in weights.items()
    }
    assert digests == {
        "icred-lm-smollm2-135m": "dadbfb307594",
        "icred-small": "14b2da3ba6fa",
        "listener": "57a4340123e4",
    }
    assert load_listener(weights["listener"]).shape.encoder_size == 384
    assert len(load_responder(weights["icred-small"])[1]) > 1000
    assert load_checkpoint(weights["icred-lm-smollm2-135m"], "icred-lm").tensors
