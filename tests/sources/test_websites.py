import gzip
from contextlib import asynccontextmanager
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer
from yarl import URL

from bot.sources.site_addresses import prefix_after_redirect, prefix_of
from bot.sources.websites import Crawl
from bot.workers.web_pages import UnreadablePage
from storage.documents.site_copy import SiteCopy

TYPES = {
    "txt": "text/plain",
    "xml": "application/xml",
    ".gz": "application/gzip",
    ".md": "text/plain",
}


def page(*links):
    return "<h1>Title</h1><p>Words.</p>" + "".join(f'<a href="{link}">x</a>' for link in links)


def sitemap(*paths, padding=0):
    places = "".join(f"<url><loc>ORIGIN{path}</loc></url>" for path in paths)
    return f"<urlset>{' ' * padding}{places}</urlset>"


@asynccontextmanager
async def serving(pages):
    async def handle(request):
        if (text := pages.get(request.path)) is None:
            raise web.HTTPNotFound
        if text.startswith("->"):
            raise web.HTTPFound(text[2:])
        data = text.replace("ORIGIN", str(request.url.origin())).encode()
        kind = "application/json" if text.startswith("{") else TYPES.get(request.path[-3:])
        body = gzip.compress(data) if request.path.endswith(".gz") else data
        return web.Response(body=body, content_type=kind or "text/html")

    (app := web.Application()).router.add_get("/{path:.*}", handle)
    async with TestServer(app) as server:
        yield server


async def names_read(pages, start="/docs/"):
    async with serving(pages) as server:
        address = str(server.make_url(start))
        await Crawl(address, SiteCopy(Path("copy"), prefix_of(address)), ["127.0.0.1"]).run()
    (copy := SiteCopy(Path("copy"), prefix_of(address))).refresh()
    return {passage.name for passage in copy.passages}


@pytest.mark.parametrize(
    "start", ["->/2.1/", "->/2.1/a", '<meta http-equiv="Refresh" content="0; url=../2.1/">']
)
async def test_the_site_is_wherever_its_address_leads(start):
    pages = {"/docs/": start, "/2.1/": page("a", "/1.0/"), "/2.1/a": page("./"), "/1.0/": page()}
    assert await names_read(pages) == {"index", "a"}


@pytest.mark.parametrize(
    ("reached", "prefix"),
    [
        ("https://a.example/docs/intro/", "https://a.example/docs/"),
        ("https://docs.example/", "https://docs.example/"),
        ("http://a.example/en/2.1/index.html", "http://a.example/en/2.1/"),
        ("http://a.example/2.1", "http://a.example/2.1/"),
    ],
)
def test_a_redirect_keeps_as_much_of_the_address_as_it_can(reached, prefix):
    assert prefix_after_redirect("http://a.example/docs/", URL(reached)) == prefix


@pytest.mark.parametrize(("name", "padding"), [("sitemap.xml", 6 * 2**20), ("sitemap.xml.gz", 0)])
async def test_a_large_or_packed_sitemap_is_read(name, padding):
    pages = {f"/docs/{name}": sitemap("/docs/a", "/docs/b", padding=padding)}
    assert await names_read(pages | {"/docs/a": page(), "/docs/b": page()}) == {"a", "b"}


async def test_a_pages_type_decides_whether_it_is_read_and_not_its_name():
    names = ["chat.postMessage", "x.php", "package.json"]
    pages = {"/docs/": page(*names, "data.json"), "/docs/data.json": "{}"}
    assert await names_read(pages | {f"/docs/{n}": page() for n in names}) == {"index", *names}


async def test_a_short_llms_txt_hides_nothing_and_doubles_nothing():
    pages = {
        "/docs/llms.txt": "- [a](ORIGIN/docs/a.md)",
        "/docs/a.md": "# A\nWords.",
        "/docs/sitemap.xml": sitemap("/docs/a/", "/docs/b/"),
        "/docs/a/": page(),
        "/docs/b/": page(),
    }
    assert await names_read(pages) == {"a.md", "b"}


async def test_a_site_with_no_text_is_a_failure():
    with pytest.raises(UnreadablePage, match="hold no text"):
        await names_read({"/docs/": '<div id="app"></div><script src="a.js"></script>'})
