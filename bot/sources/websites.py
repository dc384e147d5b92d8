"""Copying a documentation website: by its llms.txt, its sitemap, and the links under one prefix."""

import asyncio
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress

import lxml.etree
import lxml.html
from protego import Protego
from yarl import URL

from bot.sources.site_addresses import page_key, pages_under, prefix_after_redirect, prefix_of
from bot.sources.sitemaps import LARGEST_SITEMAP, places_in
from bot.workers.web_pages import (
    AGENT,
    LARGEST_PAGE,
    Page,
    PageTooLarge,
    UnreadablePage,
    request_page,
)
from storage.decoding import decode
from storage.documents.site_copy import CopiedPage, SiteCopy

MOST_PAGES, MOST_BYTES = 2000, 200 * 2**20
_MOST_SITEMAPS, _MOST_REFRESHES, _AT_ONCE, _SECONDS, _LONGEST_DELAY = 20, 5, 4, 30, 10
_MARKDOWN_LINK = re.compile(r"\]\(([^\s()]{1,500})\)")
_REFRESH = re.compile(r"""\s*\d{1,2}\s*[;,]\s*(?:url\s*=\s*)?["']?([^"'\s]+)""", re.IGNORECASE)
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class Crawl:
    """One refresh. A page that fails keeps its last copy, and so does all if the site is down."""

    def __init__(self, address: str, copy: SiteCopy, private_hosts: Collection[str]) -> None:
        self._address, self._prefix, self._copy = address, prefix_of(address), copy
        self._private_hosts, self._robots = private_hosts, Protego.parse("")
        self._found: dict[str, CopiedPage] = {}
        self._seen: set[str] = set()
        self._size, self.failures, self.is_cut_short = 0, 0, False

    async def run(self) -> None:
        """Raises `UnreadablePage` if nothing could be read."""
        await self._find_the_start()
        mapped = await self._in_sitemaps()
        start = [] if mapped else self._ours(URL(self._prefix), [self._address]) or [self._prefix]
        waiting = self._new([*await self._in_llms_txt(), *mapped, *start])
        delay = min(self._robots.crawl_delay(AGENT) or 0, _LONGEST_DELAY)
        step = 1 if delay else _AT_ONCE
        while waiting and len(self._found) < MOST_PAGES and self._size < MOST_BYTES:
            some, waiting = waiting[:step], waiting[step:]
            for page in await asyncio.gather(*map(self._copied, some)):
                waiting += self._new(page.links) if page and not (mapped and page.file) else []
            await asyncio.sleep(delay)
        self.is_cut_short = bool(waiting)
        if not any(page.file for page in self._found.values()):
            raise UnreadablePage("no page of it could be read, or its robots.txt forbids them")
        if not await asyncio.to_thread(self._copy.has_text, self._found.values()):
            raise UnreadablePage(
                "its pages hold no text until a script runs; give the folder or repository that "
                "they are built from"
            )
        earlier = self._copy.pages if self.failures else {}
        await asyncio.to_thread(self._copy.keep, earlier | self._found)

    async def _find_the_start(self) -> None:
        """The site is wherever its address leads."""
        await self._read_robots()
        for _ in range(_MOST_REFRESHES):
            if not self._robots.can_fetch(self._address, AGENT):
                return
            try:
                page = await self._get(self._address)
            except PageTooLarge:
                return
            if page.status != 200:
                return
            onward = _links_and_refresh(page)[1]
            reached = page.url.join(URL(onward)) if onward else page.url
            origin = URL(self._prefix).origin()
            self._address, self._prefix = str(reached), prefix_after_redirect(self._prefix, reached)
            if reached.origin() != origin:
                await self._read_robots()
            if not onward:
                return

    async def _read_robots(self) -> None:
        robots = await self._get(str(URL(self._prefix).with_path("/robots.txt")))
        if robots.status >= 500:
            raise UnreadablePage(f"its robots.txt answered {robots.status}")
        self._robots = Protego.parse(decode(robots.data))

    async def _in_llms_txt(self) -> list[str]:
        page = await self._listing(f"{self._prefix}llms.txt")
        links = _MARKDOWN_LINK.findall(decode(page.data)) if page and page.ending != ".html" else []
        return self._ours(URL(self._prefix), links)

    async def _in_sitemaps(self) -> list[str]:
        own = (f"{self._prefix}sitemap.xml", f"{self._prefix}sitemap.xml.gz")
        waiting, ours = list(dict.fromkeys([*own, *self._robots.sitemaps])), list[str]()
        for _, address in zip(range(_MOST_SITEMAPS), waiting, strict=False):
            is_here = address.startswith(f"{URL(self._prefix).origin()}/")
            if is_here and not (ours and address in own) and (page := await self._listing(address)):
                pages, more = await asyncio.to_thread(places_in, page.data)
                ours += await asyncio.to_thread(self._ours, URL(self._prefix), pages)
                waiting += more
        return ours if len(ours) > 1 else []  # Some list only each version's front page.

    async def _listing(self, address: str) -> Page | None:
        if not self._robots.can_fetch(address, AGENT):
            return None
        try:
            page = await self._get(address, largest=LARGEST_SITEMAP)
        except PageTooLarge:
            return None
        if page.status >= 500:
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
        elif (ending := _ending_of(page)) and self._ours(page.url, [str(page.url)]):
            self._size += len(page.data)
            self._found[address] = await asyncio.to_thread(self._kept, address, page, ending)
        return self._found.get(address)

    def _kept(self, address: str, page: Page, ending: str) -> CopiedPage:
        links, onward = _links_and_refresh(page)
        if onward:
            return CopiedPage("", links=self._ours(page.url, [onward]))
        conditions = {
            ask: page.headers[given] for given, ask in _CONDITIONS.items() if given in page.headers
        }
        file = self._copy.write(address, ending, page.data)
        name = f"{address}/".removeprefix(self._prefix).strip("/") or "index"
        return CopiedPage(file, conditions, self._ours(page.url, links), name)

    def _new(self, addresses: Iterable[str]) -> list[str]:
        found = []
        for address in addresses:
            if (key := page_key(address)) not in self._seen:
                self._seen.add(key)
                found.append(address)
        return found

    def _ours(self, base: URL, links: Iterable[str]) -> list[str]:
        return pages_under(self._prefix, base, links)

    async def _get(
        self, address: str, headers: Mapping[str, str] | None = None, largest: int = LARGEST_PAGE
    ) -> Page:
        try:
            async with asyncio.timeout(_SECONDS):
                return await request_page(address, self._private_hosts, None, headers, largest)
        except TimeoutError:
            raise UnreadablePage(f"it took over {_SECONDS} s to answer") from None


def _ending_of(page: Page) -> str:
    """Nothing for data, a script or a download."""
    kind = page.headers.get("Content-Type", "")
    if not page.data or page.ending != ".txt":
        return page.ending if page.data else ""
    if page.url.name.endswith((".md", ".mdx")) or "markdown" in kind:
        return ".md"
    return ".txt" if kind.startswith("text/plain") and page.url.suffix in ("", ".txt") else ""


def _links_and_refresh(page: Page) -> tuple[list[str], str]:
    """The second is where a page sends its reader on to, if it does."""
    if page.ending == ".html":
        with suppress(lxml.etree.LxmlError, ValueError):
            root = lxml.html.fromstring(page.data)
            for meta in root.xpath("//meta[@http-equiv][not(ancestor::noscript)]"):
                onward = _REFRESH.match(meta.get("content", ""))
                if meta.get("http-equiv").lower() == "refresh" and onward:
                    return [], str(URL(onward[1]))
            return [each.get("href", "") for each in root.iter("a")], ""
    return [], ""
