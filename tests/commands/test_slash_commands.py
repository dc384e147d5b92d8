"""Every command, on both platforms, through the real libraries."""

import json

import pytest

from bot.commands.catalogue import catalogue
from bot.commands.spec import Kind
from tests.support.communities import Slack
from tests.support.generators import Scripted
from tests.support.listening import Credulous
from tests.support.running import connected, rows, until

DOOR, CODE = "what is the door code for the lab?", "The door code for the lab is 4921."


def bot_in(place, generator=None, **settings):
    defaults = {"person_replies_per_minute": 99, "patience_seconds": 0}
    return connected(place.server, generator or Scripted(), Credulous(), **defaults | settings)


def some_arguments(place, command):
    by_kind = {
        Kind.MEMBER: place.mention(place.ann),
        Kind.CHANNEL: f"<#{place.faq}>",
        Kind.FILE: ("a.md", b"Hi."),
    }
    wanted = (p for p in command.parameters if p.required)
    return {p.name: by_kind.get(p.kind) or next(iter(p.choices), "1") for p in wanted}


async def test_a_member_can_use_their_commands_and_none_of_an_admins(place):
    async with bot_in(place):
        said = await place.say(place.bo, "hello")
        for command in catalogue(["icred"]):
            answers = [await place.run(place.bo, command.name, **some_arguments(place, command))]
            answers += (
                [await place.menu(place.bo, command.in_menu, said)] if command.in_menu else []
            )
            for answer in answers:
                assert answer.startswith("Only this server's admins") == command.for_admins
                assert "went wrong" not in answer, command.name
    assert not rows("SELECT 1 FROM audit UNION SELECT 1 FROM overrides") and not place.server.posts


async def test_a_configured_role_or_member_is_an_admin(place):
    named = {"discord": {"admin_roles": ["102"]}, "slack": {"admins": [place.bo]}}
    place.let_into_staff(place.bo)
    async with bot_in(place, **{place.server.platform: named[place.server.platform]}):
        assert "now off" in await place.run(place.bo, "set mode", value="off")


async def test_help_names_every_command_and_explains_one(place):
    async with bot_in(place):
        listing = await place.run(place.bo, "help")
        assert all(command.name.split()[-1] in listing for command in catalogue([]))
        assert "/chimein mute TIME" in await place.run(place.bo, "help", command="mute")


async def test_settings_apply_at_once_persist_and_are_audited(place):
    changes = {
        "mode": ("follow", "follow"),
        "shadow": ("on", "on"),
        "chattiness": ("0.8", "0.8"),
        "budget": ("0", "0 an hour"),
        "patience": ("5m", "300 s"),
        "quiet-hours": ("22:00-08:00 Europe/Berlin", "22:00-08:00 Europe/Berlin"),
        "persona": ("Talk like a pirate.", "`Talk like a pirate.`"),
        "generator": ("none", "none"),
        "staff-channel": (f"<#{place.faq}>", "#faq"),
    }
    async with bot_in(place, generator := Scripted(), other_generators=["none"]):
        for name, (value, shown) in changes.items():
            assert f"is now {shown} in #general" in await place.run(
                place.ann, f"set {name}", value=value
            )
        await place.ask(place.bo, "ahoy?")
        assert generator.requests[0].persona == "Talk like a pirate."
        assert "7 days on this server" in await place.run(place.ann, "set retention", value="7")
    async with bot_in(place, other_generators=["none"]):
        status = await place.run(place.ann, "status")
        audit = await place.run(place.ann, "audit")
    assert all(
        f"{name}: {shown} (from this channel)" in status for name, (_, shown) in changes.items()
    )
    assert "retention: 7 days (from this server)" in status
    assert "in #general: mode now follow" in audit and audit.count("\n") == 10


async def test_the_narrowest_layer_wins(place):
    async def patience():
        return next(
            s for s in (await place.run(place.ann, "status")).splitlines() if "patience" in s
        )

    layers = {"server": "this server", "gen*": "the pattern `gen*`", "here": "this channel"}
    async with bot_in(place):
        await place.run(place.ann, "set patience", value="99", where="inc-*")
        assert "0 s (from the config)" in await patience()
        for seconds, (where, origin) in enumerate(layers.items(), 1):
            await place.run(place.ann, "set patience", value=str(seconds), where=where)
            assert f"{seconds} s (from {origin})" in await patience()
        wider = await place.run(place.ann, "set patience", value="9", where="server")
        assert "Here it is 3 s, from this channel" in wider
        assert "Here it is 2 s" in await place.run(place.ann, "set patience", value="default")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("set chattiness", {"value": "7"}),
        ("set chattiness", {"value": "nan"}),
        ("set quiet-hours", {"value": "at night"}),
        ("set budget", {"value": "-1"}),
        ("set budget", {"value": "1", "where": "yonder"}),
        ("set retention", {"value": "0"}),
        ("mute", {"time": "soon"}),
        ("why", {"message": "that"}),
        ("answers save", {"question": "no answer?"}),
    ],
)
async def test_a_bad_argument_gets_the_usage(slack_server, name, arguments):
    async with bot_in(place := Slack(slack_server)):
        assert f"Usage: `/chimein {name} " in await place.run(place.ann, name, **arguments)
    assert not rows("SELECT 1 FROM overrides")


async def test_a_mute_binds_even_mentions_and_why_says_so(place):
    async with bot_in(place):
        await place.run(place.ann, "mute", time="1h", where="server")
        assert await place.ask(place.bo, "there?") is None
        assert "an admin has muted me" in await place.run(place.bo, "why")
        assert "still muted" in await place.run(place.ann, "unmute")
        await place.run(place.ann, "unmute", where="server")
        assert await place.ask(place.bo, "there?")


async def test_commands_are_answered_while_a_reply_is_being_written_and_can_stop_it(place):
    (generator := Scripted()).go.clear()
    async with bot_in(place, generator):
        await place.say(place.bo, f"{place.bot} a hard one?")
        await until(lambda: generator.requests)
        assert "Muted" in await place.run(place.ann, "mute", time="5m")
        generator.go.set()
    assert not place.server.posts


async def test_23_why_gives_the_cause_for_the_latest_or_a_given_message(place):
    async with bot_in(place, Scripted(ValueError())):
        aside = await place.say(place.bo, "just chatting")
        apology = await place.ask(place.bo, "is it up?")
        for answer in (
            await place.run(place.bo, "why"),
            await place.menu(place.bo, "Explain why", apology),
        ):
            assert "is it up?" in answer and "The generator raised ValueError" in answer
        assert "only when I am mentioned" in await place.run(
            place.bo, "why", message=place.link(aside)
        )


async def test_a_hush_silences_all_but_mentions(place):
    async with bot_in(place, mode="social"):
        await place.run(place.bo, "hush")
        await place.say(place.bo, "who knows a good film?")
        await until(lambda: rows("SELECT 1 FROM decisions WHERE outcome = 'hushed'"))
        reply = await place.ask(place.bo, "you?")
        await place.menu(place.bo, "Hush here", reply)
    assert len(place.server.posts) == 1
    assert rows("SELECT thread FROM hushes")[-1] == (reply.get("thread_ts", ""),)


async def test_an_ignored_member_is_neither_read_nor_answered_and_their_answers_go(place):
    async with bot_in(place):
        await place.menu(place.ann, "Save as answer", await place.say(place.bo, CODE))
        assert "1 answer" in await place.run(place.ann, "ignore", member=place.mention(place.bo))
        unread = await place.heard(place.bo, f"{place.bot} hello?")
        await place.run(place.ann, "unignore", member=place.mention(place.bo))
        assert "Source" not in place.text_of(await place.ask(place.bo, DOOR))
    assert len(place.server.posts) == 1 and (place.id_of(unread),) not in rows(
        "SELECT message_id FROM messages"
    )


async def test_retract_takes_back_a_reply_or_all_since_a_time(place):
    async with bot_in(place):
        ids = [place.id_of(await place.ask(place.bo, f"number {n}?")) for n in range(5)]
        await place.run(place.ann, "retract")
        await place.menu(place.ann, "Retract", place.server.posts[0])
        await place.run(place.ann, "retract", message=place.link(place.server.posts[1]))
        assert "no reply of mine" in await place.menu(
            place.ann, "Retract", await place.say(place.bo, "hi")
        )
        assert await place.run(place.ann, "retract", since="1h") == "Retracted 2 messages."
    assert place.server.retracted == [ids[n] for n in (4, 0, 1, 3, 2)]
    assert not set(ids) & {id for (id,) in rows("SELECT message_id FROM messages")}


async def test_reset_forgets_the_context(place):
    async with bot_in(place, generator := Scripted()):
        await place.say(place.bo, "the password is swordfish")
        await place.run(place.ann, "reset")
        await place.ask(place.bo, "what is it?")
    assert "swordfish" not in repr(generator.requests)


async def test_answers_are_saved_approved_listed_exported_and_dropped(place):
    async with bot_in(place, mode="help", unprompted_per_hour=0):
        asked = await place.say(place.ann, DOOR)
        answer = await place.say(place.bo, CODE, reply_to=asked)
        await place.say(place.ann, "thanks, that worked", reply_to=answer)
        assert "suggested" in await place.run(place.ann, "answers list")
        assert "Source" not in place.text_of(await place.ask(place.bo, DOOR))
        await place.run(place.ann, "answers approve", number="1")
        cited = await place.ask(place.ann, DOOR)
        assert "4921" in place.text_of(cited) and place.link(answer).strip("<>") in place.text_of(
            cited
        )
        assert len(cited["pinged"]) == 1

        await place.run(
            place.ann,
            "answers save",
            question="Where do I park?",
            answer="Park behind the library.",
        )
        assert "library" in place.text_of(await place.ask(place.bo, "where can I park?", place.faq))
        await place.run(place.ann, "answers export")
        assert [row["answer"] for row in json.loads(place.files["answers.json"])] == [
            CODE,
            "Park behind the library.",
        ]
        await place.run(place.ann, "answers drop", number="1")
        assert "no answer 1" in await place.run(place.ann, "answers approve", number="1")
        # It is no source any more, though it is still something that was said.
        assert "Source:" not in place.text_of(await place.ask(place.bo, DOOR))
        assert DOOR in await place.run(place.ann, "answers save", message=place.link(answer))
        await place.run(place.ann, "answers drop", number="3")
        await place.run(place.ann, "reset")
        assert "4921" not in place.text_of(await place.ask(place.bo, DOOR))


async def test_files_faq_channels_and_pins_are_sources(place):
    place.earlier(place.ann, f"{DOOR}\n{CODE}", place.faq)
    rule = place.earlier(place.ann, "Lunch is served at noon in the canteen.")
    async with bot_in(place):
        assert "damaged" in await place.run(place.ann, "sources add-file", file=("x.pdf", b"no"))
        await place.run(
            place.ann, "sources add-file", file=("p.md", b"# Parking\nPark behind the library.")
        )
        assert "I read 1 post" in await place.run(
            place.ann, "sources add-faq", channel=f"<#{place.faq}>"
        )
        assert "No source" in await place.run(
            place.ann, "sources try", question="when is lunch served?"
        )
        await place.pin(rule)
        await place.say(place.bo, "(after the pin)")
        for question, fact in {
            "where do I park?": "library",
            DOOR: "4921",
            "when is lunch served?": "noon",
        }.items():
            assert fact in await place.run(place.ann, "sources try", question=question)
        listing = await place.run(place.ann, "sources list")
        assert all(part in listing for part in ("p.md", "#faq", "1 pinned message"))
        for source in ("p.md", f"<#{place.faq}>"):
            await place.run(place.ann, "sources remove", source=source)
        await place.pin(rule, False)
        await place.say(place.bo, "(after the unpinning)")
        assert "None yet" in await place.run(place.ann, "sources list")


async def test_unanswered_questions_are_listed_and_sent_to_staff(place):
    async with bot_in(place, mode="help", staff_channel=place.faq):
        asked = await place.say(place.bo, "is the @everyone mirror down?")
        await until(lambda: place.server.posts)
        listing = await place.run(place.ann, "unanswered")
    for text in (listing, *place.said):
        assert "mirror down?" in text and place.link(asked).strip("<>") in text
    assert not place.server.posts[0]["pinged"]


async def test_the_report_shows_what_shadow_would_have_said(place):
    async with bot_in(place, mode="social", shadow=True, share_of_messages=1):
        await place.ask(place.ann, "there?")
        await place.say(place.bo, "who knows a good film?")
        await until(lambda: rows("SELECT 1 FROM decisions WHERE outcome = 'shadow'"))
        report = await place.run(place.ann, "report")
    assert "Replies: mention 1" in report and "social 1" in report and "2 times." in report
    assert len(place.server.posts) == 1


async def test_no_command_shows_or_changes_a_channel_that_the_caller_cannot_read(place):
    place.let_into_staff(place.bo)
    named = {"discord": {"admin_roles": ["102"]}, "slack": {"admins": [place.bo]}}
    async with bot_in(place, **{place.server.platform: named[place.server.platform]}):
        await place.run(place.bo, "set mode", at=place.staff, value="help")
        secret = await place.say(place.bo, "is the merger off?", place.staff)
        await until(lambda: rows("SELECT 1 FROM open_questions"))
        await place.menu(place.bo, "Save as answer", secret)
        for name in ("unanswered", "answers list", "audit"):
            assert "#staff" in await place.run(place.bo, name)
        for name in ("unanswered", "answers list", "audit", "report", "sources list", "status"):
            answer = await place.run(place.ann, name)
            assert "#staff" not in answer and "merger" not in answer
        assert "0 messages" in await place.run(place.ann, "report")
        assert "no answer 1" in await place.run(place.ann, "answers drop", number="1")
        for channel in (place.staff, {"discord": "999", "slack": "C999"}[place.server.platform]):
            hidden = place.link(secret).replace(f"/{place.staff}/", f"/{channel}/")
            for name, arguments in {
                "why": {"message": hidden},
                "retract": {"message": hidden},
                "answers save": {"message": hidden},
                "sources add-faq": {"channel": f"<#{channel}>"},
                "set mode": {"value": "off", "where": f"<#{channel}>"},
                "set staff-channel": {"value": f"<#{channel}>"},
            }.items():
                assert "no such channel or message" in await place.run(place.ann, name, **arguments)
