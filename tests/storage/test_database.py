import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from bot.runtime.services import database_location
from bot.settings import Settings
from core.conversation.events import Content, Person, Visibility
from storage.cipher import new_key
from storage.database import migration_config, open_database
from storage.errors import EncryptionKeyError, StorageError
from storage.keys import KeySource
from storage.message_rows import to_row
from storage.messages import MessageRepository
from storage.schema import messages, metadata
from tests.support.messages import ANN, BO, ROOM, message

SECRET = replace(
    message(Person("1", "Marzipan", relay="7"), "", id="1", title="titlesecret", reply_to="0"),
    content=Content("textsecret'); DROP TABLE messages;--", (BO,), ("embedsecret",), ("x.secret",)),
    visibility=Visibility.PRIVATE,
    reply_to_author=ANN,
    addressees=(BO, ANN),
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data" / "chimein.db"


@pytest.fixture
def location(engine):
    return database_location(Settings())


@pytest.fixture
def key(tmp_path):
    return KeySource(tmp_path / "data" / "chimein.key")


async def store_secret(path, key):
    async with open_database(path, key) as database:
        await MessageRepository(database).add(SECRET)


async def read_all(path, key):
    async with open_database(path, key) as database:
        return await MessageRepository(database).latest(ROOM, 10)


def execute(path, statement):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(statement).fetchall()


async def test_the_migrations_make_exactly_the_schema(location, key):
    async with open_database(location, key) as database, database.engine.connect() as connection:
        differences = await connection.run_sync(
            lambda sync: compare_metadata(MigrationContext.configure(sync), metadata)
        )
    assert differences == []


async def test_a_database_from_the_first_schema_is_migrated_whole(path, key):
    path.parent.mkdir()
    cipher, config = key.cipher_for(path, []), migration_config()
    engine = sa.create_engine(f"sqlite:///{path}")
    with engine.begin() as connection:
        config.attributes["connection"] = connection
        command.upgrade(config, "1")
        connection.execute(messages.insert(), to_row(SECRET, cipher))
    engine.dispose()
    assert await read_all(path, key) == [SECRET]
    assert execute(path, "SELECT * FROM decisions") == []


async def test_a_message_comes_back_whole_but_no_file_holds_its_words(path, key):
    async with open_database(path, key) as database:
        await MessageRepository(database).add(SECRET)
        files = list(path.parent.iterdir())
        assert path.with_name("chimein.db-wal") in files
        for file in files:
            assert b"secret" not in file.read_bytes() and b"Marzipan" not in file.read_bytes()
            assert file.stat().st_mode & 0o077 == 0
    assert repr(await read_all(path, key)) == repr([SECRET])


async def test_a_key_from_the_environment_makes_no_file(location, key):
    given = replace(key, text=new_key())
    await store_secret(location, given)
    assert repr(await read_all(location, given)) == repr([SECRET])
    assert not key.file.exists()


@pytest.mark.parametrize(
    ("text", "said"),
    [(None, "is missing; restore"), (new_key(), "is not the one"), ("hunter2", "not 32 bytes")],
    ids=["lost", "wrong", "malformed"],
)
async def test_a_bad_key_is_explained_and_destroys_nothing(path, key, text, said):
    await store_secret(path, key)
    before, kept = path.read_bytes(), key.file.rename("kept.key")
    with pytest.raises(EncryptionKeyError, match=said):
        await read_all(path, replace(key, text=text))
    assert path.read_bytes() == before and not key.file.exists()
    assert await read_all(path, KeySource(kept)) == [SECRET]


async def test_a_value_moved_to_another_row_does_not_open_and_spoils_no_other(path, key):
    other = message(ANN, "fine", id="2")
    async with open_database(path, key) as database:
        for each in (SECRET, other):
            await MessageRepository(database).add(each)
    execute(path, "UPDATE messages SET message_id = '9' WHERE message_id = '1'")
    assert await read_all(path, key) == [other]


async def test_a_newer_database_and_a_foreign_file_are_refused_untouched(path, key):
    await store_secret(path, key)
    execute(path, "UPDATE alembic_version SET version_num = 'future'")
    for content, said in [(path.read_bytes(), "newer Chimein"), (b"notes\n" * 99, "Cannot open")]:
        path.write_bytes(content)
        with pytest.raises(StorageError, match=said):
            await read_all(path, key)
        assert path.read_bytes() == content
