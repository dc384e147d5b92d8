"""What the room and the console share on the web: their files, and who may reach them."""

import ipaddress
from collections.abc import Callable, Collection, Mapping

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from yarl import URL

from bot.pages.views import ASSETS

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}
_KINDS = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}


def file_routes(folder: str, page: str, *others: str) -> list[web.RouteDef]:
    """The files hold no data, so anybody may have them."""
    names: Mapping[str, str] = {folder: page} | {
        folder + name: name for name in ("icon.svg", "common.css", "common.js", *others)
    }

    async def file(request: web.Request) -> web.Response:
        text = (ASSETS / (name := names[request.path])).read_text(encoding="utf-8")
        return web.Response(text=text, content_type=_KINDS[name.split(".")[-1]], headers=HEADERS)

    return [web.get(path, file) for path in names]


def is_known_host(header: str, names: Collection[str], by_address: bool) -> bool:
    """Another name may be an attacker's, pointed at this machine. A numeric address cannot be."""
    host = _origin(f"http://{header}").host or ""
    return is_loopback(host) or host in names or bool(by_address and _address(host))


def guard(knows_host: Callable[[str], bool], cure: str, proxy: str = "") -> Middleware:
    """Refuses other sites' pages. `proxy` is where browsers think that they are."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        given, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not knows_host(given):
            raise web.HTTPForbidden(text=f"This server does not go by that name; {cure}.")
        own = [_origin(each) for each in (f"http://{given}", f"https://{given}", proxy) if each]
        # A browser names the origin of every socket, and of whatever is not a plain GET.
        is_plain = request.method in ("GET", "HEAD") and "Upgrade" not in request.headers
        is_own = (sender := _origin(origin or "")) in own and sender.host
        if not (is_own or (is_plain and origin is None)):
            raise web.HTTPForbidden(text="Only this server's own pages may use it.")
        return await handler(request)

    return check


def address_of(host: str, port: int) -> str:
    shown = "localhost" if host in ("0.0.0.0", "::") else host
    return str(URL.build(scheme="http", host=shown, port=port, path="/"))


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


def _origin(text: str) -> URL:
    try:
        return URL(text).origin()
    except ValueError:
        return URL()


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
