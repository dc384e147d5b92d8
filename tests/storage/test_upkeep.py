"""Locks, logins, backups and key rotation, on both engines."""

import asyncio
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import sqlalchemy as sa

from bot.runtime.erasure import sweep
from bot.runtime.leftovers import leftovers
from bot.runtime.services import database_location, key_source, live_database
from bot.settings import Settings
from core.conversation.events import Server
from core.passages import Section
from core.policy.decisions import Decision, Outcome
from core.sources.answers import Standing, answer_from
from storage import rotation, schema
from storage.answers import AnswerRepository
from storage.audit import AuditRepository, Change
from storage.cipher import new_key
from storage.decisions import DecisionRepository
from storage.documents.stored import UploadRepository
from storage.errors import EncryptionKeyError, StorageError
from storage.keys import KeySource
from storage.logins import LoginRepository
from storage.messages import MessageRepository
from storage.overrides import OverrideRepository
from storage.ownership import Use
from tests.support.messages import ANN, ROOM, at, message
from tests.support.running import run
from tests.support.stage import stage

SAID = [message(ANN, f"secret {n}", n) for n in range(5)]

pytestmark = pytest.mark.usefixtures("engine")


async def fill(database):
    """Something of every kind that is sealed."""
    assert all(await asyncio.gather(*map(MessageRepository(database).add, SAID)))
    await DecisionRepository(database).record(
        [Decision(SAID[0], Outcome.SHADOW, draft="a draft")], at(1)
    )
    await AnswerRepository(database).put(answer_from(SAID[1], Standing.APPROVED, SAID[0]))
    await OverrideRepository(database).save(ROOM.home, {"main": {"mode": "help"}})
    await AuditRepository(database).record(ROOM.home, Change(at(2), ANN, "main", "mode help"))
    await UploadRepository(database).put(ROOM.home, "a.md", [Section("Heading", "Words.")])


async def everything(database):
    found = [
        await MessageRepository(database).latest(ROOM, 10),
        await DecisionRepository(database).about(ROOM, SAID[0].id),
        await AnswerRepository(database).of(ROOM.home),
        await OverrideRepository(database).load(ROOM.home),
        await AuditRepository(database).latest(ROOM.home, 5),
        await UploadRepository(database).of(ROOM.home),
    ]
    assert all(found)
    return found


async def command(*arguments):
    return await asyncio.to_thread(run, *arguments)


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
async def test_a_backup_taken_while_serving_restores_whole_to_either_engine(
    target, cluster, monkeypatch
):
    async with live_database(Settings()) as database:
        await fill(database)
        before = await everything(database)
        assert "cannot be read without the key" in await command("backup", "backup.db")
        with pytest.raises(StorageError, match="stop it first"):
            await command("restore", "backup.db", "--replace")
        await MessageRepository(database).add(message(ANN, "too late"))
    assert b"secret" not in Path("backup.db").read_bytes()
    with pytest.raises(StorageError, match="add --replace"):
        await command("restore", "backup.db")
    with pytest.raises(StorageError, match="exists"):
        await command("backup", "backup.db")

    monkeypatch.setenv(
        "CHIMEIN_DATABASE_URL", cluster.new_database() if target == "postgresql" else ""
    )
    for _ in range(2):
        await command("restore", "backup.db", "--replace")
    async with live_database(Settings()) as database:
        assert await everything(database) == before
        assert await MessageRepository(database).add(message(ANN, "and on it goes"))


async def test_a_backup_under_another_key_or_cut_short_changes_nothing(monkeypatch):
    async with live_database(Settings()) as database:
        await fill(database)
    await command("backup", "backup.db")
    Path("short.db").write_bytes(Path("backup.db").read_bytes()[:30_000])
    with pytest.raises(StorageError, match=r"short\.db"):
        await command("restore", "short.db", "--replace")
    with monkeypatch.context() as patch, pytest.raises(EncryptionKeyError, match="is not the one"):
        patch.setenv("CHIMEIN_KEY", new_key())
        await command("restore", "backup.db", "--replace")
    async with live_database(Settings()) as database:
        await everything(database)


@pytest.mark.parametrize("crash", [None, "before the commit", "after the commit"])
async def test_rotation_loses_nothing_wherever_it_stops(crash, monkeypatch):
    monkeypatch.setattr(rotation, "_ROWS_AT_ONCE", 2)
    settings = Settings()
    async with live_database(settings) as database:
        await fill(database)
        before, old_id = await everything(database), database.cipher.key_id
        with pytest.raises(StorageError, match="stop it first"):
            await command("rotate-key")
    if crash is None:
        assert "Sealed 10 values" in await command("rotate-key")
    else:
        with monkeypatch.context() as patch, pytest.raises(TypeError):
            step = (
                (rotation, "_reseal_documents") if "before" in crash else (KeySource, "adopt_next")
            )
            patch.setattr(*step, None)
            await rotation.rotate_key(database_location(settings), key_source(settings))
    async with live_database(settings) as database:
        assert await everything(database) == before
        is_rotated = crash != "before the commit"
        assert (database.cipher.key_id != old_id) == is_rotated
        assert (settings.data_dir / f"chimein.key.{old_id}").exists() == is_rotated
        await UploadRepository(database).put(ROOM.home, "a.md", [])
        assert not await UploadRepository(database).of(ROOM.home)


def test_rotation_knows_every_sealed_column():
    sealed = {
        c
        for t in schema.metadata.tables.values()
        for c in t.c
        if isinstance(c.type, sa.LargeBinary)
    }
    assert sealed == {*rotation.PLACES, schema.documents.c.body, schema.folder_vectors.c.body}


async def test_only_postgresql_may_be_served_by_two_at_once(engine):
    async with live_database(Settings()), live_database(Settings(), Use.LOOKING):
        if engine == "sqlite":
            with pytest.raises(StorageError, match=r"Another Chimein is using .* use PostgreSQL"):
                await live_database(Settings()).__aenter__()
        else:
            async with live_database(Settings()) as second:
                assert second.is_shared


async def test_a_newer_database_is_refused_and_the_error_holds_no_password():
    async with live_database(Settings()) as database:
        await database.run(sa.text("UPDATE alembic_version SET version_num = 'future'"))
    with pytest.raises(StorageError, match="newer Chimein") as refusal:
        await live_database(Settings()).__aenter__()
    assert "pass-word" not in str(refusal.value)


async def test_a_day_of_crashing_stays_under_discords_thousand_logins():
    async with live_database(Settings()) as database:
        logins, now, count = LoginRepository(database), at(0), 0
        while count < 260:
            wait = await logins.take("bot", now, timedelta(0))
            count += wait is None
            now += (wait or timedelta(0)) + timedelta(seconds=1)
        assert 200 + 60 * timedelta(days=1) / (now - at(200)) < 1000
        assert await logins.take("another bot", now, timedelta(0)) is None


async def test_one_bad_write_fails_alone():
    async with live_database(Settings()) as database:
        repository = MessageRepository(database)
        bad = message(ANN, "x", id="lone \ud800")
        results = await asyncio.gather(
            *map(repository.add, [SAID[0], bad, SAID[1]]), return_exceptions=True
        )
        assert results[::2] == [True, True] and isinstance(results[1], Exception)
        assert await repository.spaces_since(Server("test", "server"), at(-1), 5) == [ROOM]


async def test_a_key_that_a_rotation_leaves_on_disk_is_warned_of_until_it_is_gone(monkeypatch):
    monkeypatch.setenv("CHIMEIN_KEY", new_key())
    async with live_database(Settings()) as database:
        await fill(database)
    assert "Warning: the new key now lies on this disk" in await command("rotate-key")
    monkeypatch.setenv("CHIMEIN_KEY", (file := key_source(Settings()).file).read_text())
    assert ["delete the file" in warning for warning in leftovers(Settings())] == [True]
    file.unlink()
    async with live_database(Settings()) as database:
        assert await everything(database) and not list(leftovers(Settings()))


async def test_a_replaced_database_is_warned_of_and_erased_after_the_retention(monkeypatch):
    monkeypatch.delenv("CHIMEIN_DATABASE_URL", raising=False)  # PostgreSQL keeps no such copy.
    async with live_database(Settings()) as database:
        await fill(database)
    await command("backup", "backup.db")
    assert "Deletions and opt-outs do not reach" in await command(
        "restore", "backup.db", "--replace"
    )
    async with stage() as room:
        for days, copies in ((29, 1), (31, 0)):
            await sweep(room.services, datetime.now(UTC) + timedelta(days=days))
            assert (
                len(list(leftovers(Settings())))
                == len(list(Settings().data_dir.glob("*replaced*")))
                == copies
            )
