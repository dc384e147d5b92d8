"""Files, images and links that come with a question."""

import gzip
import io
import socket

import pytest
from aiohttp import web
from aiohttp.abc import AbstractResolver
from PIL import Image, ImageDraw, ImageFont

from bot.cli.research.benchmarks.stand_ins.base import LoopbackServer
from bot.reply import materials
from bot.workers.web_pages import UnreadablePage, fetch_page, is_public
from tests.support.messages import ANN
from tests.support.running import connected, on_disk, rows, until
from tests.support.stage import endpoint_stage

ERROR = "FATAL: could not open relation quince_orders"
LOG = "\r\n".join(
    ERROR if n == 4321 else f"12:00:{n % 60:02} INFO served request {n} in {n % 9} ms"
    for n in range(9000)
)
PAGE = (
    "<html><nav>Home Pricing</nav><main><h1>Notes</h1><p>Version 4 drops the plum "
    "format.</p></main>"
)


class Site(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.visits = []
        self.app.router.add_get("/{page}", self._page)

    def link(self, page, host="wiki.test"):
        return f"http://{host}:{self.address.split(':')[1]}/{page}"

    async def _page(self, request):
        self.visits.append(request.host.split(":")[0] + request.path)
        if target := {"/away": self.link("notes", "inside.test"), "/loop": "/loop"}.get(
            request.path
        ):
            raise web.HTTPFound(target)
        size = 100_000 if request.path == "/huge" else 1
        return web.Response(text=PAGE * size, content_type="text/html")


class ToLoopback(AbstractResolver):
    async def resolve(self, host, port=0, family=socket.AF_INET):
        found = {"hostname": host, "host": "127.0.0.1", "port": port, "family": socket.AF_INET}
        return [found | {"proto": 0, "flags": 0}]

    async def close(self):
        return


@pytest.fixture
async def site(monkeypatch):
    monkeypatch.setattr(materials, "fetch_page", lambda *given: fetch_page(*given, ToLoopback()))
    async with Site() as server:
        yield server


def screenshot(text):
    image = Image.new("RGB", (700, 120), "white")
    ImageDraw.Draw(image).text((20, 40), text, "black", ImageFont.load_default(28))
    image.save(saved := io.BytesIO(), "PNG")
    return saved.getvalue()


async def reply_to_file(place, model_server, name, content, endpoint=None, **settings):
    async with connected(place.server, None, **model_server.settings(**endpoint or {}), **settings):
        await place.attach(place.ann, f"{place.bot} what went wrong here?", name, content)
        await until(lambda: rows("SELECT 1 FROM decisions WHERE outcome = 'replied'"))
        return place.on_screen[0], await place.run(place.ann, "why")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
async def test_the_one_error_in_a_long_log_reaches_the_model(place, model_server, encoding):
    content = f"password=hunter2hunter2\n{LOG}".encode(encoding)
    reply, why = await reply_to_file(place, model_server, "app.log", content, read_files=True)
    assert ERROR in model_server.prompt and "hunter2" not in model_server.prompt
    assert (
        "too long" in reply and "app.log" in why.replace("\\", "") and b"app.log" not in on_disk()
    )


@pytest.mark.parametrize(
    ("is_on", "content"),
    [(False, b"FATAL"), (True, gzip.compress(b"FATAL", mtime=0)), (True, b"x" * 11_000_000)],
    ids=["off", "binary", "too large"],
)
async def test_a_file_that_was_not_read_is_owned_up_to(place, model_server, is_on, content):
    reply, _ = await reply_to_file(place, model_server, "app.log", content, read_files=is_on)
    assert "opened that file" in reply and "FATAL" not in repr(model_server.posts)


async def test_an_image_goes_to_a_model_that_can_see(place, model_server):
    shot, sees = screenshot("Disk quota exceeded"), {"sees_images": True}
    reply, _ = await reply_to_file(place, model_server, "a.png", shot, sees, read_images=True)
    assert "data:image/jpeg;base64," in model_server.prompt and "see images" not in reply


async def test_any_other_model_gets_the_text_in_a_screenshot(place, model_server):
    await reply_to_file(
        place, model_server, "a.png", screenshot("Disk quota exceeded"), read_images=True
    )
    assert "Disk quota exceeded" in model_server.prompt and "base64" not in model_server.prompt


async def test_a_link_to_a_listed_host_is_read_as_its_main_text(site, model_server):
    async with endpoint_stage(
        model_server, read_links=True, private_link_hosts=["wiki.test"]
    ) as room:
        reply = await room.ask(ANN, f"summarise {site.link('notes')}.")
    assert "plum format" in model_server.prompt and "Pricing" not in model_server.prompt
    assert reply.text == "Answer number 1."


@pytest.mark.parametrize("settings", [{"private_link_hosts": ["wiki.test"]}, {"read_links": True}])
async def test_a_link_that_was_not_read_is_never_summarised(site, model_server, settings):
    async with endpoint_stage(model_server, {"large_model": False}, **settings) as room:
        reply = await room.ask(ANN, f"summarise {site.link('notes')}")
    assert "opened that link" in reply.text and not site.visits and not model_server.posts


async def test_a_large_model_is_told_that_a_link_was_not_read_and_so_is_the_asker(
    site, model_server
):
    async with endpoint_stage(model_server) as room:
        reply = await room.ask(ANN, f"summarise {site.link('notes')}")
    assert "You have not opened the link" in str(model_server.posts)
    assert "opened that link" in reply.text and not site.visits


@pytest.mark.parametrize(
    ("page", "cause"), [("away", "private"), ("loop", "too often"), ("huge", "over 5 MB")]
)
async def test_a_redirect_inwards_a_loop_and_a_huge_page_are_refused(site, page, cause):
    with pytest.raises(UnreadablePage, match=cause):
        await fetch_page(site.link(page), ["wiki.test"], ToLoopback())
    assert set(site.visits) == {f"wiki.test/{page}"}


async def test_a_private_address_is_refused_as_a_number_too(site):
    with pytest.raises(UnreadablePage, match="private"):
        await fetch_page(site.link("notes", "127.0.0.1"), [], ToLoopback())
    assert not site.visits


def test_which_addresses_are_public():
    private = "10.1.2.3 127.0.0.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 fe80::1%eth0 fd00::1"
    wrapped = "::ffff:10.0.0.1 64:ff9b::7f00:1 2002:a00:1::"
    assert not any(map(is_public, f"{private} {wrapped}".split()))
    assert all(map(is_public, ["1.2.3.4", "2a00::1", "::ffff:1.2.3.4"]))
