import asyncio
from dataclasses import replace

import pytest

from bot.runtime.services import live_database
from bot.settings import Settings
from core.conversation.events import Content
from storage.contexts import ContextStore
from storage.messages import MessageRepository
from tests.support.messages import ANN, BO, ROOM, at, message

THREAD = replace(ROOM, thread="root")


@pytest.fixture
async def repository(engine):
    async with live_database(Settings()) as database:
        yield MessageRepository(database)


@pytest.fixture
def store(repository):
    return ContextStore(repository, messages=3, spaces=10)


@pytest.fixture
def texts(store, repository):
    async def in_memory_and_after_restart(space=ROOM):
        stores = (store, ContextStore(repository, messages=3, spaces=10))
        kept, reread = [[m.text for m in (await s.context(space)).messages] for s in stores]
        assert kept == reread
        return kept

    return in_memory_and_after_restart


async def test_the_context_rolls(store, texts):
    for n in range(5):
        await store.add(message(ANN, str(n)))
    assert await texts() == ["2", "3", "4"]


async def test_nothing_crosses_between_platforms_servers_or_channels(store, texts):
    spaces = [ROOM, *(replace(ROOM, **{part: "x"}) for part in ("platform", "server", "channel"))]
    for n, space in enumerate(spaces):
        assert await store.add(message(ANN, str(n), space=space, id="same"))
    await store.delete(ROOM, "same", at(1))
    assert [await texts(space) for space in spaces] == [[], ["1"], ["2"], ["3"]]


@pytest.mark.parametrize("root_space", [ROOM, THREAD], ids=["from a message", "forum post"])
async def test_a_thread_keeps_its_opening_message_and_follows_its_edits(store, texts, root_space):
    root = message(ANN, "opening", space=root_space, id="root")
    await store.add(root)
    for n in range(5):
        await store.add(message(BO, str(n), space=THREAD))
    await store.revise(replace(root, content=Content("opening, edited")), at(1))
    assert await texts(THREAD) == ["opening, edited", "2", "3", "4"]


async def test_a_root_that_arrives_after_its_thread_still_opens_it(store, texts):
    await store.add(message(BO, "leaf", space=THREAD))
    await store.add(message(ANN, "opening", id="root"))
    assert await texts(THREAD) == ["opening", "leaf"]


async def test_neither_a_repeat_nor_a_late_delivery_brings_a_message_back(store, texts):
    first, late = message(ANN, "first"), message(ANN, "late")
    assert await store.add(first) and not await store.add(first)
    for said in (first, first, late):
        await store.delete(ROOM, said.id, at(1))
    assert not await store.add(first) and not await store.add(late)
    assert await texts() == []


async def test_a_deleted_message_is_kept_out_of_a_shared_commit_and_no_other_is(store, texts):
    spaces = [ROOM, *(replace(ROOM, **{part: "x"}) for part in ("platform", "server", "channel"))]
    await store.delete(ROOM, "same", at(1))
    said = [message(ANN, str(n), space=space, id="same") for n, space in enumerate(spaces)]
    assert await asyncio.gather(*map(store.add, said)) == [False, True, True, True]
    assert [await texts(space) for space in spaces] == [[], ["1"], ["2"], ["3"]]


async def test_an_overtaken_edit_is_ignored(store, texts):
    said = message(ANN, "one")
    await store.add(said)
    await store.revise(replace(said, content=Content("three")), at(3))
    await store.revise(replace(said, content=Content("two")), at(2))
    assert await texts() == ["three"]


async def test_a_quiet_channel_leaves_memory_and_is_read_back(store):
    await store.add(message(ANN, "x" * 40_000, id="long"))
    before = await store.context(ROOM)
    for n in range(10):
        await store.context(replace(ROOM, channel=str(n)))
    after = await store.context(ROOM)
    assert after is not before and after.messages == before.messages
    assert len(after.messages[0].text) < len((await store.find(ROOM, "long")).text) == 40_000
