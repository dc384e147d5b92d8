"""The Bolt app of one workspace, which takes only that workspace's events and commands.

Slack spreads an app's events over all its sockets, and sends them all to one URL, whichever
workspace they are from. What belongs to another workspace of the same app in this process is handed
over to it.
"""

import logging
import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from slack_bolt import BoltResponse
from slack_bolt.async_app import AsyncApp, AsyncBoltRequest
from slack_bolt.authorization import AuthorizeResult
from slack_bolt.middleware.async_builtins import AsyncRequestVerification
from slack_bolt.request.internals import extract_team_id
from slack_sdk.signature import Clock as SignatureClock
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.settings.model import WorkspaceSettings
from core.clock import Clock

_log = logging.getLogger(__name__)

Listener = Callable[[dict[str, Any], dict[str, Any]], Awaitable[None]]

_SERVED: dict[tuple[str, str], AsyncApp] = {}
"""By app and workspace."""


@contextmanager
def bolt_app(
    settings: WorkspaceSettings,
    client: AsyncWebClient,
    auth: AsyncSlackResponse,
    clock: Clock,
    on_event: Listener,
) -> Iterator[AsyncApp]:
    team, which_app, warned_of = auth["team_id"], _app_of(settings), set[str | None]()

    async def authorize() -> AuthorizeResult:
        return AuthorizeResult.from_auth_test_response(
            bot_token=client.token, auth_test_response=auth
        )

    # Bolt warns that `client` and `authorize` overrule a token, which is just what is meant.
    quiet = logging.getLogger("slack_bolt.chimein")
    quiet.setLevel(logging.ERROR)
    secret = settings.signing_secret.get_secret_value() if settings.signing_secret else ""
    verification = None
    if not settings.app_token:
        # A signature lasts five minutes, so by a wrong clock every one would be refused.
        verification = AsyncRequestVerification(secret, quiet)
        verification.verifier.clock = _SlacksClock(clock)
    app = AsyncApp(
        name="chimein",
        logger=quiet,
        client=client,
        authorize=authorize,
        signing_secret=secret,
        request_verification_enabled=False,
        before_authorize=verification,
    )

    @app.middleware
    async def by_workspace(
        request: AsyncBoltRequest, next_: Callable[[], Awaitable[None]]
    ) -> BoltResponse | None:
        if (origin := extract_team_id(request.body)) == team:
            await next_()
            return None
        if other := _SERVED.get((which_app, origin or "")):
            body = request.raw_body or request.body
            return await other.async_dispatch(
                AsyncBoltRequest(body=body, headers=request.headers, mode=request.mode)
            )
        if origin not in warned_of:
            warned_of.add(origin)
            _log.warning(
                "Ignoring Slack workspace %s, which has the same app as %s. Serve both from this "
                "process, under [slack.workspaces], or give each an app of its own.",
                origin,
                team,
            )
        return BoltResponse(status=200, body="")

    # Every type, because Bolt leaves an event with no listener unacknowledged and Slack resends it.
    app.event(re.compile(".*"))(on_event)

    @app.error
    async def on_error(error: Exception) -> None:
        _log.error("Could not read a Slack event.", exc_info=error)

    _SERVED[which_app, team] = app
    try:
        yield app
    finally:
        _SERVED.pop((which_app, team), None)


class _SlacksClock(SignatureClock):
    def __init__(self, clock: Clock) -> None:
        self._clock = clock

    def now(self) -> float:
        return self._clock.now().timestamp()


def _app_of(settings: WorkspaceSettings) -> str:
    """An app has one signing secret, and each of its app-level tokens holds its id."""
    credential = settings.app_token or settings.signing_secret
    text = credential.get_secret_value() if credential else ""
    return found[1] if (found := re.match(r"xapp-\d+-(A\w+)-", text)) else text
