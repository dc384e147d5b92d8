"""Queues, shedding and caps."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from unittest.mock import AsyncMock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.adapters.local import LocalOutlet
from bot.history import reading as history_reading
from bot.runtime.live import LiveDriver
from bot.workers import backlog
from bot.workers import fair_queue as turns
from bot.workers.fair_queue import FairQueue, WithheldError
from core.batching import Batcher
from core.clock import SystemClock
from core.conversation.events import Person, Server, Space, Visibility
from core.generators.base import Abilities, Written
from core.policy import policy
from core.policy.decisions import Reason
from tests.support import slack_server as slack
from tests.support.generators import Scripted
from tests.support.listening import Credulous
from tests.support.messages import ANN, BO, BOT, ROOM, message
from tests.support.running import connected, rows, until
from tests.support.stage import stage

ELSEWHERE = replace(ROOM, server="elsewhere")


async def served(asks, slots=1):
    """The places of the asks that are served, in order. All arrive while the first is."""
    queue, order = FairQueue(slots), []

    async def ask(place, server, reason):
        with suppress(WithheldError):
            async with queue.take(Server("test", server), reason):
                order.append(place)
                await asyncio.sleep(0)

    await asyncio.gather(*(ask(place, *each) for place, each in enumerate(asks)))
    assert not queue.waiting
    return order


async def test_servers_take_turns_mentions_first_and_unprompted_work_last():
    asks = [
        ("a", Reason.MENTION),
        ("c", Reason.SOCIAL),
        ("a", Reason.FOLLOW_UP),
        *[("a", Reason.MENTION)] * 2,
    ]
    assert await served([*asks, ("b", Reason.FOLLOW_UP)]) == [0, 5, 3, 4, 2, 1]


async def test_unprompted_work_is_shed_first_and_then_the_stalest(monkeypatch):
    monkeypatch.setattr(turns, "_MOST_FOR_ONE_SERVER", 2)
    mention = ("a", Reason.MENTION)
    assert await served([mention, mention, ("a", Reason.UNANSWERED), mention]) == [0, 1, 3]
    assert await served([mention, ("b", Reason.SOCIAL), *[mention] * 4]) == [0, 4, 5, 1]
    monkeypatch.setattr(turns, "_UNPROMPTED_SECONDS", 0)
    assert await served([mention] * 3 + [("b", Reason.SOCIAL)]) == [0, 1, 2]


@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from(Reason)), max_size=30),
    st.integers(1, 3),
)
def test_within_its_bounds_the_queue_serves_everybody_once(asks, slots):
    assert sorted(asyncio.run(served(asks, slots))) == list(range(len(asks)))


async def test_a_batch_has_room_for_the_quiet_server():
    batches = []

    async def work(items):
        batches.append(items)
        return items

    group = Batcher(work, 3)
    await asyncio.gather(*(group.submit(name, name[0]) for name in ("a1", "a2", "a3", "a4", "b1")))
    assert batches == [["a1", "b1", "a2"], ["a3", "a4"]]


async def test_a_flood_is_shed_and_counted_but_its_mention_and_its_neighbour_are_served(
    monkeypatch,
):
    monkeypatch.setattr(backlog, "_MOST_IN_CHANNEL", 40)
    monkeypatch.setattr(backlog, "_PRESSED_SERVER", 20)
    replies, clock = [], SystemClock()
    async with stage(listener=Credulous(), mode="help", burst_seconds=0) as room:
        driver = LiveDriver(
            room.services, LocalOutlet(BOT, clock, lambda reply, _: replies.append(reply))
        )

        def arrive(who, text, space=ROOM):
            async def translate():
                return [replace(message(who, text, space=space), time=clock.now())]

            return driver.receive_if_room(space.server, space.server, translate, "@chime" in text)

        async with driver.running():
            await arrive(BO, "is it down?")
            flood = [arrive(Person(str(n), f"raider{n}"), f"spam {n}") for n in range(100)]
            await asyncio.gather(
                *flood, arrive(ANN, "@chime help?"), arrive(ANN, "@chime hi?", ELSEWHERE)
            )
            await until(lambda: len(replies) == 2)
        count = room.services.health.registry.get_sample_value
    assert [reply.to.space for reply in replies] == [ELSEWHERE, ROOM]
    assert [count("chimein_shed_total", {"kind": kind}) for kind in ("message", "listening")] == [
        60,
        20,
    ]
    assert rows("SELECT count(*) FROM decisions WHERE outcome = 'shed'") == [
        (22,)
    ]  # Two were plans.


async def test_a_full_agenda_gives_up_a_question_for_a_mention_and_then_takes_no_more(monkeypatch):
    monkeypatch.setattr(policy, "_MOST_PLANNED", 1)
    async with stage(listener=Credulous(), mode="help") as room:
        lines = ((ANN, "is it down?"), (BO, "@chime hello?"), (Person("3", "cy"), "@chime and me?"))
        said = [await room.say(*line, space=replace(ROOM, channel=line[0].name)) for line in lines]
        assert list(map(room.outcome, said)) == ["shed", "waiting", "shed"]


async def test_scene_27_a_cap_holds_against_new_accounts_and_the_admins_are_told_once(engine):
    cap = {"server_replies_per_hour": 20, "staff_channel": "staff"}
    async with stage(**cap) as room:
        for n in range(300 if engine == "sqlite" else 30):
            await room.say(Person(str(n), f"new{n}"), "@chime hello?", after=1)
        dm = await room.say(
            ANN, "psst", space=replace(ROOM, channel="dm"), visibility=Visibility.DM
        )
        await room.wait()
        assert len(room.replies) == 20 and room.outcome(dm) == "server_limit"
        assert (await room.ask(ANN, "hello?", space=ELSEWHERE)).to.space == ELSEWHERE
        ((where, notice),) = room.told
        assert where == Space("test", "server", "staff") and "20 replies" in notice
    async with stage(start=600, **cap) as room:
        await room.say(BO, "@chime hello?")
        await room.wait()
        assert not room.replies and not room.told
        assert await room.ask(BO, "and now?", after=3600)


async def test_a_servers_tokens_run_out_for_the_day_and_it_is_told_once(slack_server, model_server):
    settings = {"generator": "endpoint", "endpoint": {"url": model_server.url, "model": "m"}}
    async with connected(slack_server, None, Credulous(), endpoint_tokens_per_day=10, **settings):
        for count in (1, 2, 3):
            await slack_server.say(slack.ANN, f"<@{slack.ME}> question {count}?")
            query = "SELECT outcome FROM decisions WHERE outcome = 'replied'"
            await until(lambda count=count, query=query: len(rows(query)) == count)
    answer, second, notice, third = (post["text"] for post in slack_server.posts)
    assert "Answer number 1" in answer and "10 tokens for today" in notice
    assert all("without it" in text for text in (second, third))
    assert len(model_server.posts) == 1 and len(rows("SELECT 1 FROM replies")) == 3


class Costly(Scripted):
    def __init__(self, **abilities):
        super().__init__()
        self.abilities = Abilities(**abilities)
        self.jokes = iter(("Mice", "Ladders", "Volcanoes", "Teapots", "Pirates", "Comets"))

    def generate(self, requests):
        return [Written(f"{next(self.jokes)}!", tokens=300_000) for _ in requests]


@pytest.mark.parametrize(("is_on_loopback", "answered"), [(False, 2), (True, 5)])
async def test_one_member_cannot_spend_the_days_tokens_and_loopback_has_no_cap(
    is_on_loopback, answered
):
    async with stage(Costly(is_on_loopback=is_on_loopback)) as room:
        texts = [(await room.ask(ANN, "tell me a joke")).text for _ in range(5)]
        assert [text.endswith("!") for text in texts] == [n < answered for n in range(5)]
        assert all("without it" in text for text in texts[answered:])
        assert (await room.ask(BO, "tell me a joke")).text.endswith("!")


@pytest.mark.parametrize("has_time", [True, False])
async def test_thanks_that_there_is_no_time_for_do_not_have_the_listener_read_the_room(has_time):
    async with stage(mode="follow") as room:
        await room.say(ANN, "how do I restart the print queue?")
        answer = await room.say(BO, "@ann run systemctl restart cups", after=20)
        thanks = message(ANN, "thanks, that worked!", 40, reply_to=answer.id)
        await room.driver.pipeline.receive(thanks, listen=has_time)
        assert len(await room.services.store.answers.of(ROOM.home)) == has_time
        assert len(await room.texts()) == 3


async def test_in_a_flood_history_is_searched_only_when_it_is_asked_for(monkeypatch):
    monkeypatch.setattr(backlog, "_PRESSED_SERVER", 0)
    async with stage(mode="follow") as room:
        searches = AsyncMock(wraps=room.services.history.find)
        monkeypatch.setattr(room.services.history, "find", searches)
        await room.say(BO, "the staging database is on port 5544")
        with room.services.shared.backlog.holding(ROOM.server, ROOM.channel):
            await room.ask(ANN, "how do I restart the print queue?")
            assert not searches.called
            reply = await room.ask(ANN, "what did bo say about the staging database?", after=3600)
    assert "5544" in reply.text


async def test_unread_history_is_read_once_a_flood_is_over(monkeypatch):
    monkeypatch.setattr(backlog, "_PRESSED_SERVER", 0)
    monkeypatch.setattr(history_reading, "_FIRST_WAIT_SECONDS", 0.01)

    def unread():
        return rows("SELECT 1 FROM messages WHERE record IS NULL")

    async with stage(mode="follow") as room:
        await room.driver.pipeline.receive(message(BO, "the mirror is down"), listen=False)
        with room.services.shared.backlog.holding(ELSEWHERE.server, ELSEWHERE.channel):
            room.driver.pipeline.history.reader.read_later(ROOM)
            await asyncio.sleep(0.5)
            assert unread()
        await until(lambda: not unread())
