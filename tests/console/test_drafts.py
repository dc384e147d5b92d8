"""Drafts that wait for staff, on both platforms, through the real libraries."""

import asyncio

import pytest

from tests.support.console import SURE, UNKNOWN, UNSURE, left_alone, notice_of, supported
from tests.support.history import command
from tests.support.messages import ANN, BO, CY
from tests.support.running import rows, stored_text, until
from tests.support.sources import CACHE, CURE, exchange, helping, manual, trusting

OWN_WORDS = "Ask IT to open port 8443, then run `lantern restart`."


def replies(place):
    return [text for text in place.on_screen if not text.startswith(("Draft", "Unanswered"))]


async def test_an_unsure_answer_goes_to_staff_and_once_posted_serves_the_next_asker(place):
    async with supported(place):
        await left_alone(place, place.bo, UNSURE)
        notice = await notice_of(place)
        assert not replies(place) and "troubleshooting" in place.text_of(notice)
        assert {"Post", "Edit", "Show 2", "Dismiss"} <= set(place.buttons_under(notice))
        assert "Only this server's admins" in await place.press_under(place.bo, "Post", notice)
        assert "Posted in #general" in await place.press_under(place.ann, "Post", notice)
        await until(lambda: place.on_screen == replies(place))
        (posted,) = replies(place)
        assert "No questions" in await place.run(place.ann, "unanswered")

        await place.ask(place.ann, UNSURE)
        assert len(replies(place)) == 2 and ("8443" in posted) == ("8443" in replies(place)[1])
        assert "posted an answer" in await place.run(place.ann, "audit")


async def test_two_presses_at_once_post_once(place):
    place.make_admin(place.bo)
    async with supported(place):
        await left_alone(place, place.bo, UNSURE)
        await notice_of(place)
        both = (
            place.run(who, "answers post-draft", number="1") for who in (place.ann, place.bo) * 2
        )
        answers = await asyncio.gather(*both)
    assert sorted("Posted" in answer for answer in answers) == [False, False, False, True]
    assert len(replies(place)) == len(rows("SELECT 1 FROM answers")) == 1


async def test_a_draft_is_edited_in_a_form(place):
    async with supported(place):
        await left_alone(place, place.bo, UNSURE)
        assert "Source" in await place.open_form(place.ann, "Edit", await notice_of(place))
        assert "Only this server's admins" in await place.send_form(place.bo, "Not theirs.")
        assert "Posted" in await place.send_form(place.ann, OWN_WORDS)
        assert "lapsed" in await place.send_form(place.ann, OWN_WORDS)
        await place.ask(place.ann, UNSURE)
    assert ["Ask IT to open port 8443" in text for text in replies(place)] == [True, True]


async def test_another_result_is_shown_before_it_is_posted(place):
    async with supported(place):
        await left_alone(place, place.bo, UNSURE)
        first = await notice_of(place)
        await place.press_under(place.ann, "Show 2", first)
        second = await notice_of(place, showing="Result 1:")
        await until(lambda: len(place.on_screen) == 1)
        await place.press_under(place.ann, "Post", second)
    words = replies(place)[0].split()[3:8]
    assert " ".join(words) in " ".join(place.text_of(second).split())
    assert " ".join(words) not in " ".join(place.text_of(first).split())


@pytest.mark.parametrize(
    "how", ["answered", "deleted", "edited", "added to", "forgotten", "dismissed"]
)
async def test_a_draft_lapses_and_its_notice_goes(place, how):
    async with supported(place) as services:
        asked = await left_alone(place, place.bo, UNSURE)
        notice = await notice_of(place)
        await {
            "answered": lambda: place.say(place.ann, "set LANTERN_PROXY", reply_to=asked),
            "deleted": lambda: place.delete(asked),
            "edited": lambda: place.edit(asked, "never mind"),
            "added to": lambda: place.edit(asked, f"{UNSURE} EDIT: solved"),
            "forgotten": lambda: place.run(place.bo, "me forgetme"),
            "dismissed": lambda: place.press_under(place.ann, "Dismiss", notice),
        }[how]()
        await until(lambda: not any("Draft" in text for text in place.on_screen))
        assert "lapsed" in await place.run(place.ann, "answers post-draft", number="1")
        assert "No drafts" in await place.run(place.ann, "answers drafts")
        assert ("office network" in await stored_text(services)) == (
            how in ("answered", "added to", "dismissed")
        )
    assert not replies(place)


async def test_a_draft_whose_source_has_changed_is_not_posted(place):
    docs = manual(files="# Files\n\n## Can I get a deleted file back?\n\nYes, for 30 days.")
    async with supported(place, docs=[docs | {"servers": ["*"]}], review="all"):
        await left_alone(place, place.bo, SURE)
        notice = await notice_of(place, showing="30 days")
        (docs["folder"] / "files.md").write_text("# Files\n\n## Deleted files\n\nThey are gone.")
        while "gone" not in await place.run(place.ann, "sources try", question="deleted files"):
            pass
        assert "changed" in await place.press_under(place.ann, "Post", notice)
        await until(lambda: not place.on_screen)


async def test_every_unprompted_answer_can_be_reviewed_but_a_mention_never_waits(place):
    async with supported(place):
        await place.run(place.ann, "set review", value="all")
        await left_alone(place, place.bo, SURE)
        notice = await notice_of(place, showing="lantern restore")
        assert not replies(place)
        await place.press_under(place.ann, "Post", notice)
        await place.ask(place.bo, "how do I reset my key?")
    assert ["restore" in text for text in replies(place)] == [True, False]


async def test_no_draft_is_made_of_nothing_or_when_review_is_off(place):
    async with supported(place):
        await left_alone(place, place.bo, UNKNOWN)
        await place.run(place.ann, "set review", value="off")
        await left_alone(place, place.ann, UNSURE)
        await until(lambda: len(place.on_screen) == 2)
    assert all(text.startswith("Unanswered") for text in place.on_screen)
    assert not rows("SELECT 1 FROM reviews")


async def test_a_private_question_is_shown_only_to_those_who_can_read_it(place):
    place.let_into_staff(place.bo)
    async with supported(place, private_mode="help"):
        await left_alone(place, place.bo, UNSURE, place.staff)
        assert "office" not in place.text_of(await notice_of(place))
        for name in ("answers show-draft", "answers post-draft", "answers dismiss-draft"):
            assert "lapsed" in await place.run(place.ann, name, number="1")
        assert "No drafts" in await place.run(place.ann, "answers drafts")
        place.let_into_staff(place.ann)
        assert "office network" in await place.run(place.ann, "answers show-draft", number="1")


async def test_retracting_an_approved_answer_drops_its_saved_copy(place):
    async with supported(place):
        await left_alone(place, place.bo, UNSURE)
        await place.run(place.ann, "answers edit-draft", number="1", text=OWN_WORDS)
        assert rows("SELECT 1 FROM answers")
        assert "Retracted 1" in await place.run(place.ann, "retract")
    assert not rows("SELECT 1 FROM answers")


@pytest.mark.parametrize("review", ["unsure", "all"])
async def test_the_next_asker_gets_an_approved_answer_with_no_review(review, engine):
    async with helping(generator="none", review=review, share_of_messages=1) as room:
        await room.say(ANN, UNSURE)
        await room.wait()
        assert "Posted" in await command(room, f"answers edit-draft 1 {OWN_WORDS}", BO)
        await room.say(CY, "anyone know why nothing is uploading on our office network?", 4000)
        await room.wait()
        assert [reply.to.author for reply in room.replies] == [ANN, CY]
        assert "open port 8443" in room.replies[1].text
        assert "No drafts" in await command(room, "answers drafts")


@pytest.mark.parametrize("how", ["edit-draft 1 Restore it from the Bin.", "dismiss-draft 1"])
async def test_what_staff_settle_while_the_bot_waits_it_leaves_alone(how):
    async with helping(generator="none", share_of_messages=1) as room:
        asked = await room.say(ANN, SURE)
        await room.services.store.reviews.add(asked, [], room.clock.now())  # As the inbox does.
        await command(room, f"answers {how}", BO)
        await room.wait()
    assert [reply.text for reply in room.replies] == ["Restore it from the Bin."] * ("Bin" in how)


@pytest.mark.parametrize("is_edited", [False, True])
async def test_a_members_words_in_a_posted_draft_go_when_they_do(is_edited):
    async with trusting(BO, generator="none", review="all", share_of_messages=1) as room:
        await exchange(room)
        await room.say(CY, f"does anyone know {CACHE}", 4000)
        await room.wait()
        how = f"edit-draft 1 As ever: {CURE}" if is_edited else "post-draft 1"
        assert "Posted" in await command(room, f"answers {how}")
        await command(room, "me forgetme", BO)
        assert ".cache/build" not in await stored_text(room.services)
        assert any(room.posts[-1].id in text and "retracted" in text for _, text in room.told)


async def test_the_first_askers_question_goes_from_later_replies_when_they_do():
    async with helping(generator="none", share_of_messages=1) as room:
        await room.say(ANN, UNSURE)
        await room.wait()
        await command(room, f"answers edit-draft 1 {OWN_WORDS}", BO)
        assert "nothing uploads" in (await room.ask(CY, UNSURE, 4000)).text
        await command(room, "me forgetme", ANN)
        assert any(room.posts[-1].id in text and "retracted" in text for _, text in room.told)


async def test_a_crash_just_after_posting_does_not_lead_to_a_second_post(monkeypatch):
    async with helping(generator="none", share_of_messages=1) as room:
        await room.say(ANN, UNSURE)
        await room.wait()
        with monkeypatch.context() as patch:
            patch.setattr(room.services.store.reviews, "settle", None)
            assert "went wrong" in await command(room, "answers post-draft 1")
        await room.wait(3600)
        assert "lapsed" in await command(room, "answers post-draft 1") and len(room.replies) == 1


async def test_a_draft_that_is_posted_as_it_is_does_not_compete_with_its_own_section():
    async with helping(generator="none", share_of_messages=1) as room:
        await room.say(ANN, "anyone know how to get it running on a Mac?")
        await room.wait()
        await command(room, "answers post-draft 1", BO)
        await room.say(CY, "does anyone know how I get this running on a Mac?", 4000)
        await room.wait()
    assert ["brew install lantern" in reply.text for reply in room.replies] == [True, True]
