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

from bot.history.messages import Reader
from bot.runtime.services import database_location
from bot.settings import Settings, load_settings
from core.conversation.events import Server, Space
from core.listening.network import load_listener
from core.networks.checkpoint import load_checkpoint
from core.networks.responder_files import load_responder
from storage import backups
from storage.database import migrate
from storage.engines import engine_for
from tests.support.running import ROOT, rows, run
from tests.support.stage import stage

HERE = Path(__file__).parent
REVISIONS = {"733cd59": "6", "857a23a": "9"}
each_release = pytest.mark.parametrize("release", REVISIONS)


@pytest.fixture(autouse=True)
def released_key(isolated, monkeypatch):
    monkeypatch.setenv("CHIMEIN_KEY", base64.b64encode(bytes(32)).decode())


async def put_in_place(release, engine):
    """Just as the release left it."""
    shutil.copy(HERE / release / "chimein.db", "old.db")
    location = database_location(Settings())
    if engine == "sqlite":
        location.parent.mkdir(parents=True)
        shutil.copy("old.db", location)
        return

    def load(target):
        migrate(target, REVISIONS[release])
        with sa.create_engine("sqlite:///old.db", poolclass=sa.NullPool).connect() as source:
            backups._copy_rows(source, target)

    async with (postgres := engine_for(location)).begin() as connection:
        await connection.run_sync(load)
    await postgres.dispose()


async def assert_whole(release, **changed):
    contents = json.loads((HERE / release / "contents.json").read_text(encoding="utf-8"))
    counts = {name: n for name, n in contents["rows"].items() if name != "sqlite_sequence"}
    async with stage(retention_days=3650, mode="follow") as room:
        store, texts = room.services.store, []
        for *place, author in rows("SELECT DISTINCT platform, server, author_id FROM messages"):
            server = Server(*place)
            texts += [["message", m.text] for m in await store.messages.by(server, author)]
            texts += [
                ["reminder" if note.due_at else "note", note.message.text]
                for note in await store.notes.of(server, author)
            ]
        for server in [
            Server(*row) for row in rows("SELECT DISTINCT platform, server FROM answers")
        ]:
            texts += [["answer", answer.text] for answer in await store.answers.of(server)]
            assert bool(await room.services.rulebook.overrides(server)) == bool(counts["overrides"])
            assert await store.audit.latest(server, 10)
        for *place, key in rows("SELECT platform, server, channel, message_id FROM given_answers"):
            assert (await store.given_answers.to(Space(*place), key)).sections
        await assert_found_by_search(room)
    if release == "733cd59":  # Its list is complete, and the later one's is a sample.
        assert sorted(texts) == sorted(contents["texts"])
    assert all(text in texts for text in contents["texts"])
    assert {name: rows(f"SELECT count(*) FROM {name}")[0][0] for name in counts} == counts | changed
    assert rows("SELECT version_num FROM alembic_version") != [(REVISIONS[release],)]


async def assert_found_by_search(room):
    """Each member's longest public message, by its own words."""
    history = room.driver.pipeline.history
    for *server, author in rows("SELECT DISTINCT platform, server, author_id FROM messages"):
        said = await room.services.store.messages.by(Server(*server), author)
        for message in sorted(said, key=lambda message: len(message.text))[-1:]:
            if not message.author.is_bot and not message.addressees:
                reader = Reader(message.space, [message.space.parent], lambda message: True)
                _, results = await history.search(reader, message.text, room.clock.now())
                assert message in [result.found.message for result in results]
    await room.driver.pipeline.close()


@each_release
async def test_the_released_database_is_migrated_whole(release, engine):
    await put_in_place(release, engine)
    assert rows("SELECT version_num FROM alembic_version") == [(REVISIONS[release],)]
    await assert_whole(release)


@each_release
async def test_a_released_backup_is_restored_whole(release, engine):
    shutil.copy(HERE / release / "chimein.db", "backup.db")
    await asyncio.to_thread(run, "restore", "backup.db")
    with closing(sqlite3.connect("backup.db")) as backup:
        versions = backup.execute("SELECT version_num FROM alembic_version").fetchall()
    assert versions == [(REVISIONS[release],)]
    assert not rows("SELECT 1 FROM presence")  # A restore forgets until when it had heard.
    await assert_whole(release, presence=0)


@pytest.mark.parametrize(
    ("release", "tokens"), [("733cd59", (1500, 300)), ("857a23a", (8000, 2000))]
)
def test_the_released_example_config_loads_and_its_values_hold(release, tokens, monkeypatch):
    monkeypatch.delenv("CHIMEIN_GENERATOR")
    settings = load_settings(HERE / release / "config.example.toml")
    assert (settings.generator, settings.mode) == ("instruct", "follow")
    assert (settings.endpoint.prompt_tokens, settings.endpoint.reply_tokens) == tokens


def test_the_released_checkpoints_load():
    """These files are the release's own. When one is replaced, its old copy moves here."""
    weights = {path.stem: path for path in (ROOT / "core/weights").glob("*.safetensors")}
    for name in ("request-kinds", "bridge", "line-judges", "fitted-labels"):
        del weights[name]  # No setting names others, so none is stored.
    weights |= {path.stem: path for path in HERE.glob("733cd59/*.safetensors")}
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
