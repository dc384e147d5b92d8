"""Who may reach the room."""

import hmac

from bot.errors import SettingsError
from bot.pages.serving import is_known_host, is_loopback
from bot.settings.model import WebSettings


class Access:
    def __init__(self, settings: WebSettings) -> None:
        self._token = settings.token.get_secret_value() if settings.token else None
        self._names = {name.lower() for name in (settings.host, *settings.names)}
        if not self._token and not all(map(is_loopback, self._names)):
            raise SettingsError(
                "Other machines could reach the room, so it needs an access token; set "
                "CHIMEIN_WEB__TOKEN to a long secret, such as `openssl rand -hex 16` prints."
            )

    def knows_host(self, header: str) -> bool:
        return is_known_host(header, self._names, by_address=bool(self._token))

    def admits(self, token: str) -> bool:
        offered = token.strip().encode(errors="replace")
        return self._token is None or hmac.compare_digest(offered, self._token.encode())
