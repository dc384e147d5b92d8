"""The time as one platform keeps it, whatever this host's clock says.

A message's age, the start of a catch-up and every budget compare a platform's times with "now". So
"now" is learnt from the platform too, and is carried forward by the monotonic clock, which never
jumps. A message always arrives some time after its stamp, so the quickest arrival is the best
guide.
"""

import logging
import time
from collections.abc import Callable
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_log = logging.getLogger(__name__)

TOLERANCE_SECONDS = 5.0
"""Within this the host's own clock is used, since it is the finer of the two."""
_SAMPLE_LASTS_SECONDS = 3600


class PlatformClock:
    def __init__(self, name: str, on_skew: Callable[[str, float], None]) -> None:
        self._name, self._on_skew = name, on_skew
        self._offset: float | None = None
        """The platform's time, less the monotonic clock's."""
        self._sample_expires = 0.0
        self._reported = 0.0
        on_skew(name, 0.0)

    def note_login(self, stamp: datetime | None, arrived: float) -> None:
        """From the `Date` of a response. It serves until the first message arrives."""
        if stamp and self._offset is None:
            self._offset = stamp.timestamp() - arrived

    def note_arrival(self, stamp: datetime, arrived: float, may_go_back: bool = True) -> None:
        """`stamp` is a new message's own time, and `arrived` is by the monotonic clock."""
        offset = stamp.timestamp() - arrived
        has_expired = may_go_back and arrived > self._sample_expires
        if self._offset is None or offset > self._offset or has_expired:
            self._offset, self._sample_expires = offset, arrived + _SAMPLE_LASTS_SECONDS

    def now(self) -> datetime:
        host = time.time()
        skew = 0.0 if self._offset is None else host - self._offset - time.monotonic()
        skew = skew if abs(skew) > TOLERANCE_SECONDS else 0.0
        if abs(skew - self._reported) > TOLERANCE_SECONDS:
            self._report(skew)
        return datetime.fromtimestamp(host - skew, UTC)

    def _report(self, skew: float) -> None:
        self._reported = skew
        self._on_skew(self._name, round(skew, 1))
        if skew:
            _log.warning(
                "%s: %s The bot goes by the platform's time.", self._name, skew_in_words(skew)
            )


def skew_in_words(skew: float) -> str:
    return (
        f"This host's clock is {abs(skew):,.0f} s {'ahead of' if skew > 0 else 'behind'} the "
        "platform's; turn on time synchronisation (NTP)."
    )


def date_of(header: str | None) -> datetime | None:
    """The time in an HTTP `Date` header."""
    try:
        return parsedate_to_datetime(header or "").replace(tzinfo=UTC)
    except ValueError:
        return None
