"""`search`, `catchup` and `backfill`"""

import asyncio
from datetime import datetime, timedelta

from bot.commands.call import NOT_FOUND, Call
from bot.commands.spec import ROOT, Command, Kind, Parameter, Refusal, UsageError
from bot.commands.values import counted, moment
from bot.history.messages import Reader
from bot.intake.deep_backfill import Progress
from core.answering.sureness import is_worth_showing
from core.conversation.events import Space
from core.search.message_results import shown_of, what_was_said
from core.search.results import messages_in, ranked
from core.text.language import language_of
from core.text.times import Period, past_period

_MOST_RESULTS, _LONGEST_RESULT = 8, 200
_IS_OFF = "I do not look back in this channel, as I am off here or an admin has turned recall off."


async def _search(call: Call, words: str) -> str:
    history, scope = call.pipeline.history, call.pipeline.scope
    channels = [
        channel
        for channel in await scope.channels(call.space)
        if await call.can_read(channel.channel) and await _is_on(call, channel)
    ]
    now = history.now(await call.rules())
    query, found = await history.search(_reader(call, channels), words, now)
    best = what_was_said(query, found)
    if query.has_subject:
        results = messages_in(ranked([], found, {"sounds_like_talk": 1.0}))
        groups = shown_of([r for r in results if is_worth_showing(r)], results, _MOST_RESULTS)
        best = [line for group in groups for line in group][:_MOST_RESULTS]
    if not (lines := await history.standing(best)):
        return "I find nothing about that in the channels that you can read."
    places = (line.message.space.channel for line in lines)
    quoter = await history.quoter(call.space, now, language_of(words) or "en", places)
    return "\n".join(quoter.quote(line.message, _LONGEST_RESULT, words) for line in lines)


async def _catch_up(call: Call, channel: str | None = None, since: str | None = None) -> str:
    space = await call.channel(channel) if channel else call.space.parent
    if not await call.can_read(space.channel):
        raise Refusal(NOT_FOUND)
    if not await _is_on(call, space):
        raise Refusal(_IS_OFF)
    history = call.pipeline.history
    now = history.now(await call.rules())
    period = Period(await _start(since, now), now + timedelta(minutes=1)) if since else None
    found, start = await history.catch_up(_reader(call, [space]), now, period)
    return (await history.quoter(call.space, now, "en")).catch_up(found, start)


async def _start(since: str, now: datetime) -> datetime:
    try:
        return moment(since, now)
    except UsageError:
        if period := (await asyncio.to_thread(past_period, since, now))[0]:
            return period.start
        raise UsageError("That is not a time; write it like 2h, yesterday or Monday.") from None


async def _is_on(call: Call, channel: Space) -> bool:
    is_here = channel == call.space.parent
    return await call.pipeline.scope.is_on(channel, call.visibility if is_here else None)


def _reader(call: Call, channels: list[Space]) -> Reader:
    """The caller, who can read all of `channels`."""
    ids = {channel.channel for channel in channels}
    return Reader(
        call.space,
        channels,
        lambda message: message.space.channel in ids and not call.is_shut_out_of(message),
        call.caller,
    )


async def _backfill(call: Call) -> str:
    deep = call.pipeline.deep_backfill
    if progress := deep.progress.get(call.server):
        if not progress.is_running:
            del deep.progress[call.server]
        return _reported(progress)
    every = [Space(*call.server, channel.id) for channel in await call.outlet.channels(call.server)]
    if not (channels := [channel for channel in every if await call.pipeline.scope.is_on(channel)]):
        raise Refusal("There is no channel here whose past I may read.")
    deep.start(call.server, channels)
    await call.audit("began reading the channels' past")
    days = counted((await call.rules()).retention_days, "day")
    return (
        f"I am reading the last {days} of {counted(len(channels), 'channel')}, and will answer "
        f"nothing in them. `/{ROOT} backfill` shows how far I am."
    )


def _reported(progress: Progress) -> str:
    state = "Still reading" if progress.is_running else "Finished"
    failed = f" {counted(progress.failed, 'channel')} could not be read in full; try again later."
    return (
        f"{state}: {progress.done:,} of {counted(progress.channels, 'channel')}, and "
        f"{counted(progress.read, 'message')}, of which I have stored {progress.added:,} as new."
        f"{failed * bool(progress.failed)}"
    )


COMMANDS = [
    Command(
        "search",
        "Find what was said, in any channel that you can read",
        _search,
        [Parameter("words", "A question, or some words", Kind.TEXT, required=True)],
        for_admins=False,
    ),
    Command(
        "catchup",
        "What you missed here",
        _catch_up,
        [
            Parameter(
                "since", "Such as 2h or yesterday. The default is when you last spoke", Kind.TEXT
            ),
            Parameter("channel", "Another channel that you can read", Kind.CHANNEL),
        ],
        for_admins=False,
    ),
    Command("backfill", "Read the channels' past, back to the retention limit", _backfill),
]
