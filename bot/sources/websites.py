"""Copying a documentation website: by its llms.txt, its sitemap, or the links under one prefix."""

import asyncio
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import PurePosixPath

import lxml.etree
import lxml.html
from protego import Protego
from yarl import URL

from bot.workers.web_pages import AGENT, Page, UnreadablePage, request_page
from storage.decoding import decode
from storage.documents.site_copy import CopiedPage, SiteCopy

MOST_PAGES, MOST_BYTES = 2000, 200 * 2**20
_MOST_SITEMAPS, _AT_ONCE, _SECONDS, _LONGEST_DELAY = 20, 4, 30, 10
_PAGE_ENDINGS = (".html", ".htm", ".md", ".mdx", ".pdf")
_NOT_PAGES = re.compile(
    r"/(?:_sources|_static|_modules|genindex[^/]*|py-modindex\.html|search\.html)(?:/|$)"
)
_MARKDOWN_LINK = re.compile(r"\]\(([^\s()]{1,500})\)")
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


def prefix_of(address: str) -> str:
    """The folder that holds the page at that address."""
    url = URL(address).with_query(None).with_fragment(None)
    is_file = url.name.endswith((*_PAGE_ENDINGS, ".txt", ".xml"))
    return str(url.parent if is_file else url).rstrip("/") + "/"


class Crawl:
    """One refresh. A page that fails keeps its last copy, and so does all if the site is down."""

    def __init__(self, address: str, copy: SiteCopy, private_hosts: Collection[str]) -> None:
        self._address, self._prefix, self._copy = address, prefix_of(address), copy
        self._private_hosts, self._robots = private_hosts, Protego.parse("")
        self._found: dict[str, CopiedPage] = {}
        self._size, self.failures, self.is_cut_short = 0, 0, False

    async def run(self) -> None:
        """Raises `UnreadablePage` if nothing could be read."""
        robots = await self._get(str(URL(self._prefix).with_path("/robots.txt")))
        if robots.status >= 500:
            raise UnreadablePage(f"its robots.txt answered {robots.status}")
        self._robots = Protego.parse(decode(robots.data))
        listed = await self._in_llms_txt() or await self._in_sitemaps()
        delay = min(self._robots.crawl_delay(AGENT) or 0, _LONGEST_DELAY)
        waiting, step = (
            listed or self._ours(URL(self._prefix), [self._address]) or [self._prefix],
            1 if delay else _AT_ONCE,
        )
        seen = set(waiting)
        while waiting and len(self._found) < MOST_PAGES and self._size < MOST_BYTES:
            some, waiting = waiting[:step], waiting[step:]
            for page in await asyncio.gather(*map(self._copied, some)):
                new = (
                    [link for link in page.links if link not in seen] if page and not listed else []
                )
                seen.update(new)
                waiting += new
            await asyncio.sleep(delay)
        self.is_cut_short = bool(waiting)
        if not any(page.file for page in self._found.values()):
            raise UnreadablePage("no page of it could be read, or its robots.txt forbids them")
        earlier = self._copy.pages if self.failures else {}
        await asyncio.to_thread(self._copy.keep, earlier | self._found)

    async def _in_llms_txt(self) -> list[str]:
        page = await self._listing(f"{self._prefix}llms.txt")
        links = _MARKDOWN_LINK.findall(decode(page.data)) if page and page.ending != ".html" else []
        return self._ours(URL(self._prefix), links)

    async def _in_sitemaps(self) -> list[str]:
        waiting = list(dict.fromkeys([f"{self._prefix}sitemap.xml", *self._robots.sitemaps]))
        links: list[str] = []
        parser = lxml.etree.XMLParser(resolve_entities=False)
        for _, address in zip(range(_MOST_SITEMAPS), waiting, strict=False):
            with suppress(lxml.etree.LxmlError):
                if address.startswith(str(URL(self._prefix).origin())) and (
                    page := await self._listing(address)
                ):
                    root = lxml.etree.fromstring(page.data, parser)
                    places = [(each.text or "").strip() for each in root.iter("{*}loc")]
                    (waiting if root.tag.endswith("sitemapindex") else links).extend(places)
        ours = self._ours(URL(self._prefix), links)
        return ours if len(ours) > 1 else []  # Some list only each version's front page.

    async def _listing(self, address: str) -> Page | None:
        if not self._robots.can_fetch(address, AGENT):
            return None
        if (page := await self._get(address)).status >= 500:
            raise UnreadablePage(f"it answered {page.status}")
        return page if page.data else None

    async def _copied(self, address: str) -> CopiedPage | None:
        if not self._robots.can_fetch(address, AGENT):
            return None
        before = self._copy.pages.get(address)
        try:
            page = await self._get(address, before.conditions if before else {})
        except UnreadablePage:
            page = None
        if page is None or page.status == 429 or page.status >= 500:
            self.failures += 1
            return before
        if page.status == 304 and before:
            self._found[address] = before
        elif page.data and self._ours(page.url, [str(page.url)]):
            self._size += len(page.data)
            self._found[address] = await asyncio.to_thread(self._kept, address, page)
        return self._found.get(address)

    def _kept(self, address: str, page: Page) -> CopiedPage:
        links, is_markdown = [], page.url.name.endswith((".md", ".mdx"))
        if page.ending == ".html":
            with suppress(lxml.etree.LxmlError):
                links = [each.get("href", "") for each in lxml.html.fromstring(page.data).iter("a")]
        ending = ".md" if is_markdown and page.ending == ".txt" else page.ending
        conditions = {
            ask: page.headers[given] for given, ask in _CONDITIONS.items() if given in page.headers
        }
        return CopiedPage(
            self._copy.write(address, ending, page.data), conditions, self._ours(page.url, links)
        )

    def _ours(self, base: URL, links: Iterable[str]) -> list[str]:
        """The pages under the prefix, each once."""
        found = []
        for link in links:
            with suppress(ValueError):
                url = base.join(URL(link.strip())).with_query(None).with_fragment(None)
                ending = PurePosixPath(url.name).suffix.lower()
                is_page = ending in _PAGE_ENDINGS or not ending[1:2].isalpha()
                if (
                    f"{url}/".startswith(self._prefix)
                    and is_page
                    and not _NOT_PAGES.search(url.path)
                ):
                    found.append(re.sub(r"(?<=/)index\.html?$", "", str(url)))
        return list(dict.fromkeys(found))

    async def _get(self, address: str, headers: Mapping[str, str] | None = None) -> Page:
        try:
            async with asyncio.timeout(_SECONDS):
                return await request_page(address, self._private_hosts, headers=headers)
        except TimeoutError:
            raise UnreadablePage(f"it took over {_SECONDS} s to answer") from None
