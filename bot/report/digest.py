"""The digest that a replay's busiest day would have had."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date
from zoneinfo import ZoneInfo

from bot.pages.views import Seen, View
from bot.runtime.pipeline import Pipeline
from core.answering.message_quotes import MessageQuoter
from core.conversation.events import Space
from core.recaps.catch_up import catch_up
from core.search.message_records import StoredMessage, record_of

_MOST_LINES = 2000


async def sample_digest(recorded: Sequence[Seen], pipeline: Pipeline) -> View | None:
    zone = ZoneInfo(pipeline.services.settings.time_zone)
    days: defaultdict[tuple[Space, date], list[Seen]] = defaultdict(list)
    for seen in (seen for seen in recorded if not seen.message.in_private_thread):
        days[seen.message.space.parent, seen.message.time.astimezone(zone).date()].append(seen)
    if not (busiest := max(days.values(), key=len, default=[])[-_MOST_LINES:]):
        return None
    lines = [StoredMessage(seen.message, record_of(seen.message, seen.reading)) for seen in busiest]
    found = catch_up(lines, None, pipeline.outlet.me, await pipeline.services.listener.encoder())
    first = lines[0].message
    wording = MessageQuoter(first.time.astimezone(zone), "en", lambda space, key: None)
    text = wording.catch_up(found, first.time, is_personal=False)
    return (
        {"channel": first.space.channel, "messages": len(lines), "text": text}
        if found.lines
        else None
    )
