"""Fetching a page that a member has linked to, from public addresses only.

The address is judged when the socket is opened. So neither a redirect, nor a name that resolves
differently the second time, can lead inside the operator's network.
"""

import socket
from collections.abc import Collection, Mapping
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import NamedTuple

import aiohttp
from aiohappyeyeballs import AddrInfoType
from aiohttp.abc import AbstractResolver
from yarl import URL

from core.errors import ChimeinError

AGENT = "Chimein"
LARGEST_PAGE = 5 * 2**20
_MOST_REDIRECTS = 5
_ENDINGS = {"text/html": ".html", "application/xhtml+xml": ".html", "application/pdf": ".pdf"}
_HOLDS_AN_IPV4_ADDRESS = [ip_network(n) for n in ("::ffff:0:0/96", "64:ff9b::/96", "::/96")]


class UnreadablePage(ChimeinError):
    """The message does not hold the link."""


class PageTooLarge(UnreadablePage):
    pass


def is_public(address: str) -> bool:
    ip = ip_address(address.partition("%")[0])
    if isinstance(ip, IPv6Address):
        is_wrapped = any(ip in network for network in _HOLDS_AN_IPV4_ADDRESS)
        ip = IPv4Address(int(ip) & 0xFFFFFFFF) if is_wrapped else ip.sixtofour or ip
    is_local = isinstance(ip, IPv6Address) and ip.is_site_local
    return ip.is_global and not (ip.is_multicast or is_local)


class Page(NamedTuple):
    url: URL
    """After any redirect."""
    status: int
    headers: Mapping[str, str]
    ending: str = ""
    """The file ending that suits it."""
    data: bytes = b""


async def fetch_page(
    link: str, private_hosts: Collection[str] = (), resolver: AbstractResolver | None = None
) -> tuple[str, bytes]:
    """The file ending that suits it, and its bytes. The caller sets the time limit."""
    if (page := await request_page(link, private_hosts, resolver)).status != 200:
        raise UnreadablePage(f"it answered {page.status}")
    if not page.ending:
        raise UnreadablePage("it is not text")
    return page.ending, page.data


async def request_page(
    link: str,
    private_hosts: Collection[str] = (),
    resolver: AbstractResolver | None = None,
    headers: Mapping[str, str] | None = None,
    largest: int = LARGEST_PAGE,
) -> Page:
    """Only text, a PDF or a packed sitemap, with the status 200, has data."""
    listed = {host.lower() for host in private_hosts}
    try:
        url = URL(link)
        for _ in range(_MOST_REDIRECTS + 1):
            if url.scheme not in ("http", "https") or url.user or url.password:
                raise UnreadablePage("it is no plain web address")
            is_listed = bool(listed & {url.host, f"{url.host}:{url.port}"})
            connector = aiohttp.TCPConnector(
                resolver=resolver, socket_factory=None if is_listed else _public_socket
            )
            async with (
                aiohttp.ClientSession(connector=connector, headers={"User-Agent": AGENT}) as web,
                web.get(url, headers=headers, allow_redirects=False) as response,
            ):
                if response.status not in (301, 302, 303, 307, 308):
                    return await _content(response, largest)
                url = url.join(URL(response.headers.get("Location", "")))
    except (aiohttp.ClientError, OSError, ValueError) as error:
        is_private = isinstance(getattr(error, "os_error", None), _PrivateAddress)
        cause = "its address is private" if is_private else type(error).__name__
        raise UnreadablePage(cause) from None
    raise UnreadablePage("it redirects too often")


class _PrivateAddress(OSError):
    pass


def _public_socket(address: AddrInfoType) -> socket.socket:
    family, kind, protocol, _, place = address
    if not is_public(str(place[0])):
        raise _PrivateAddress
    return socket.socket(family, kind, protocol)


async def _content(response: aiohttp.ClientResponse, largest: int) -> Page:
    kind, data = response.content_type, bytearray()
    page = Page(response.url, response.status, response.headers)
    is_text = kind in _ENDINGS or kind.startswith("text/") or kind.endswith(("json", "xml"))
    is_packed = "gzip" in kind or response.url.name.endswith(".xml.gz")
    if response.status != 200 or not (is_text or is_packed):
        return page
    async for piece in response.content.iter_any():
        data += piece
        if len(data) > largest:
            raise PageTooLarge(f"it is over {largest >> 20} MB")
    return page._replace(ending=_ENDINGS.get(kind, ".txt" * is_text), data=bytes(data))
