"""Who may reach the room."""

import hmac
import ipaddress

from yarl import URL

from bot.errors import SettingsError
from bot.settings.model import WebSettings


def is_loopback(host: str) -> bool:
    address = _address(host)
    return address.is_loopback if address else host.lower() == "localhost"


class Access:
    def __init__(self, settings: WebSettings) -> None:
        self._token = settings.token.get_secret_value() if settings.token else None
        self._names = {name.lower() for name in (settings.host, *settings.names)}
        if not self._token and not all(map(is_loopback, self._names)):
            raise SettingsError(
                "Other machines could reach the room, so it needs an access token; set "
                "CHIMEIN_WEB__TOKEN to a long secret, such as `openssl rand -hex 16` prints."
            )

    def knows_host(self, host_header: str) -> bool:
        """A name that it does not know may be an attacker's, pointed at this machine."""
        host = _url(f"http://{host_header}").host or ""
        return is_loopback(host) or host in self._names or bool(self._token and _address(host))

    @staticmethod
    def is_own_origin(origin: str, host_header: str) -> bool:
        given = _url(origin)
        is_web = given.scheme in ("http", "https")
        return is_web and given == _url(f"{given.scheme}://{host_header}")

    def admits(self, token: str) -> bool:
        offered = token.strip().encode(errors="replace")
        return self._token is None or hmac.compare_digest(offered, self._token.encode())


def _url(text: str) -> URL:
    try:
        return URL(text).origin()
    except ValueError:
        return URL()


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None
