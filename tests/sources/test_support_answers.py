"""What a support answer holds, whom it is for, and what the room can make of it."""

import asyncio
import subprocess
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from bot.adapters.demo import DEMO_DOCS
from core.conversation.events import Reaction
from core.generators.base import NoGenerator
from core.text.phrases import Phrase
from tests.support.history import command
from tests.support.messages import ANN, BO, CY, ROOM, at
from tests.support.running import connected, rows, run, until
from tests.support.sources import CACHE, CURE, DONT_KNOW, KEY, exchange, helping, manual, trusting
from tests.support.stage import stage

INSTALLING = """# Installing Teapot

## With a script

Teapot can be installed with a script, even if you have nothing else.

### On Windows

Run `setup.ps1` in PowerShell.

### On Linux

Run `setup.sh` in a shell.

## With apt

If you have apt, you can install Teapot with `apt install teapot`.
"""


async def test_the_section_for_the_askers_platform_wins():
    async with helping(docs=manual(install=INSTALLING)) as room:
        assert "setup.ps1" in (await room.ask(ANN, "how do I install teapot on Windows?")).text


@pytest.mark.parametrize(
    "asked",
    [
        "morning all! long weekend, my laptop was stolen on a train, ugh. how do I reset my key?",
        "how do I resett my key",
        "¿cómo puedo restablecer mi clave?",
    ],
)
async def test_the_question_is_found_in_chat_in_typos_and_in_another_language(asked):
    async with helping() as room:
        assert "How do I reset my key?" in (await room.ask(ANN, asked)).text


async def test_two_questions_get_two_answers_and_a_new_subject_may_follow_with_and():
    async with helping() as room:
        text = (await room.ask(ANN, f"{KEY} and can I get a deleted file back?")).text
        assert "key reset" in text and "**Can I get a deleted file back?**\n> Yes" in text
        assert "5 GB" in (await room.ask(ANN, "and how much space do I get?", after=10)).text


@pytest.mark.parametrize(
    ("call", "how"),
    [("^", ""), ("can you answer this?", "thread"), ("help her out please", "reply")],
)
async def test_called_to_a_question_it_answers_the_one_who_asked(call, how):
    async with helping() as room:
        asked = await room.say(ANN, KEY)
        where = {"thread": {"space": ROOM.thread_from(asked.id)}, "reply": {"reply_to": asked.id}}
        await room.say(BO, f"@chime {call}", 10, **where.get(how, {}))
        await room.wait()
    (reply,) = room.replies
    assert (reply.to.id, reply.addressee, reply.source.name) == (asked.id, ANN, "account.md")


async def test_unsure_it_shows_the_closest_sections_and_never_meets_a_mention_with_silence():
    async with helping() as room:
        near = await room.ask(ANN, "can two teams pool their space?")
        assert not near.cited and "- `account.md` › How much space do I get?\n> " in near.text
        assert (await room.ask(ANN, "what is the capital of Peru?")).text == DONT_KNOW
        assert "Ask me" in (await room.ask(ANN, "it has been raining here all week")).text


async def test_a_disputed_answer_is_acknowledged_reopened_and_reported():
    async with helping(staff_channel="staff") as room:
        await room.ask(ANN, KEY)
        await room.say(ANN, "that's wrong", 10)
        await room.wait()
        assert room.replies[-1].text == Phrase.REOPENED.in_language("en")
        assert "marked wrong" in room.told[-1][1] and KEY in await command(room, "unanswered")
        assert (await room.ask(BO, KEY)).source  # A member cannot remove a source.
        await room.say(BO, "thanks, that worked", 10)
        for number in (1, 2):
            await room.ask(CY, f"is there an invoice for order {number}?")
        report = await command(room, "report")
    assert "**4 questions**: 0 answered by people, 1 by me, and 3 left open" in report
    assert "1 marked helpful, and 1 marked wrong" in report
    assert report.count("is there an invoice") == 1 and "and 1 like it" in report


async def test_what_staff_mark_wrong_is_not_given_to_that_question_again(engine):
    async with helping(sources={"trusted": [CY.id]}) as room:
        await room.ask(ANN, KEY)
        for person, is_given in ((BO, True), (CY, False)):
            await room.driver.receive(
                Reaction(ROOM, room.posts[0].id, at(room.seconds), person, "👎")
            )
            assert bool((await room.ask(ANN, "how can I reset the key")).source) is is_given
        assert (await room.ask(ANN, "how much space do I get?")).source


async def test_an_admin_marks_an_answer_wrong_from_its_menu(place):
    docs = [{"folder": DEMO_DOCS, "servers": ["*"]}]
    async with connected(place.server, NoGenerator(), docs=docs):
        answer = await place.ask(place.bo, KEY)
        assert "open again" in await place.menu(place.bo, "Mark as wrong", answer)
        assert "not give that answer" in await place.menu(place.ann, "Mark as wrong", answer)
    assert rows("SELECT verdict FROM given_answers") == [("barred",)]


async def test_a_repeated_question_is_pointed_to_where_it_was_solved():
    async with helping() as room:
        _, answer = await exchange(room)
        await room.say(ANN, "that worked, thanks", 30, reply_to=answer.id)
        reply = await room.ask(CY, CACHE)
    assert f"message {answer.id}" in reply.text and CURE not in reply.text and not reply.source


def test_init_suggests_help_in_shadow_for_documents():
    said = run("init", "--yes", "--platform", "discord", "--docs", "https://docs.example/m/")
    assert (
        "--mode help --shadow" in said
        and 'site = "https://docs.example/m/"' in Path("config.toml").read_text()
    )


class Site:
    def __init__(self, listing):
        self.asked, self.is_down = [], False
        self.pages = {
            "/robots.txt": "User-agent: *\nDisallow: /docs/drafts",
            "/docs/": '<h1>Home</h1><a href="cache.html">a</a>'
            '<a href="drafts/x.html">b</a><a href="/blog/">c</a>',
            "/docs/cache.html": '<nav>Menu</nav><h1 id="clear">Clearing the build cache</h1>'
            "<p>Run <code>make clean</code>.</p>",
            "/docs/drafts/x.html": "<h1>Secret</h1>",
        }
        places = [
            f"{{origin}}{path}" for path in ("/docs/", "/docs/cache.html", "/docs/drafts/x.html")
        ]
        if listing == "sitemap.xml":
            self.pages["/docs/sitemap.xml"] = (
                "<urlset>" + "".join(f"<url><loc>{p}</loc></url>" for p in places) + "</urlset>"
            )
        elif listing == "llms.txt":
            self.pages["/docs/llms.txt"] = "\n".join(f"- [page]({p})" for p in places[1:])

    async def handle(self, request):
        page, tag = self.pages.get(request.path), f'"{hash(self.pages.get(request.path))}"'
        status = (
            503
            if self.is_down
            else 404
            if page is None
            else 304
            if request.headers.get("If-None-Match") == tag
            else 200
        )
        self.asked.append((request.path, status))
        kind = {"txt": "text/plain", "xml": "application/xml"}.get(request.path[-3:], "text/html")
        text = page.replace("{origin}", str(request.url.origin())) if status == 200 else None
        return web.Response(status=status, text=text, content_type=kind, headers={"ETag": tag})

    def server(self):
        (app := web.Application()).router.add_get("/{path:.*}", self.handle)
        return TestServer(app)


@pytest.mark.parametrize("listing", ["sitemap.xml", "llms.txt", "links"])
async def test_a_website_is_a_source_and_keeps_its_last_good_copy(listing):
    async with (site := Site(listing)).server() as server:
        address = str(server.make_url("/docs/"))
        settings = {
            "mode": "help",
            "docs": [{"site": address, "servers": ["*"]}],
            "private_link_hosts": ["127.0.0.1"],
        }
        async with stage(**settings) as room:
            reply = await room.ask(ANN, CACHE)
            assert "`make clean`" in reply.text and f"({address}cache.html#clear)" in reply.text
            (library,) = room.services.sources.libraries.configured
            await library.fetch(["127.0.0.1"])
            assert ("/docs/cache.html", 304) in site.asked
        site.is_down = True
        async with stage(start=999, **settings) as room:
            await room.services.sources.libraries.configured[0].fetch(["127.0.0.1"])
            assert "make clean" in (await room.ask(BO, CACHE)).text
            assert "The last refresh failed" in await command(room, "sources list")
    assert not any("drafts" in path or "blog" in path for path, _ in site.asked)


@pytest.mark.parametrize("hosts", [[], ["127.0.0.1"]])
async def test_an_admin_adds_a_site_unless_its_address_is_private(hosts, tmp_path):
    async with (
        (site := Site("links")).server() as server,
        trusting(private_link_hosts=hosts) as room,
    ):
        await command(room, f"sources add-site {(address := server.make_url('/docs/'))}")
        while "still being read" in (listed := await command(room, "sources list")):  # noqa: ASYNC110
            await asyncio.sleep(0.1)
        assert ("private_link_hosts" in listed, bool(site.asked)) == (not hosts, bool(hosts))
        assert bool((await room.ask(ANN, CACHE)).source) == bool(hosts)
        await command(room, f"sources remove {address}")
        assert not (await room.ask(BO, CACHE)).source and not list(tmp_path.rglob("*.html"))


async def test_a_git_repository_is_a_source_and_follows_its_commits():
    def commit(text):
        Path("repo/docs/cache.md").write_text(f"# Clearing the build cache\n\n{text}")
        git = ["git", "-C", "repo", "-c", "user.name=a", "-c", "user.email=a@example.org"]
        for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "docs"]):
            subprocess.run([*git, *step], check=True)

    Path("repo/docs").mkdir(parents=True)
    commit("Run `make clean`.")
    docs = {"git": str(Path("repo").absolute()), "path": "docs", "servers": ["*"]}
    async with stage(mode="help", docs=[docs]) as room:
        assert (await room.ask(ANN, CACHE)).source.name == "cache.md"
        commit("Run `make distclean`.")
        (library,) = room.services.sources.libraries.configured
        library.next_fetch = 0
        await until(lambda: "distclean" in str(library.index.passages))
        assert "distclean" in (await room.ask(BO, CACHE)).text
