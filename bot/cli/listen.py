"""`chimein listen`"""

import json
from typing import TYPE_CHECKING

from bot.cli.histories import ChannelOption, DatesOption, LogFile, history_in, with_progress
from bot.cli.options import ConfigOption, JsonOption, start_up
from core.listening.purposes import LIKELY

if TYPE_CHECKING:
    from core.conversation.events import Message
    from core.listening.reading import Reading


def listen(
    file: LogFile = None,
    channel: ChannelOption = None,
    dates: DatesOption = None,
    as_json: JsonOption = False,
    config: ConfigOption = None,
) -> None:
    """Show who is talking to whom in a chat log."""
    from bot.runtime.services import load_listener
    from core.listening.following import follow

    settings = start_up(config, quiet=True)
    shown = None
    with history_in(file, channel, dates) as history, with_progress(history) as (events, meter):
        for message, reading in follow(meter.over(events), load_listener(settings)):
            if as_json:
                print(_for_programs(message, reading))
            else:
                print(_for_people(message, reading, message.space.channel != shown))
                shown = message.space.channel


def _for_programs(message: "Message", reading: "Reading") -> str:
    return json.dumps(
        {
            "id": message.id,
            "channel": message.space.channel,
            "reply_to": reading.reply_to,
            "addressee": reading.addressee and reading.addressee.name,
            "confidence": round(reading.confidence, 2),
            "purposes": _likely_purposes(reading),
        }
    )


def _likely_purposes(reading: "Reading") -> dict[str, float]:
    found = reading.purposes.items()
    return {purpose: round(chance, 2) for purpose, chance in found if chance >= LIKELY}


def _for_people(message: "Message", reading: "Reading", is_new_channel: bool) -> str:
    from bot.adapters.terminal.screen import printable

    to = reading.addressee.name if reading.addressee else "the room"
    notes = [f"{reading.confidence:.0%}"]
    if reading.reply_to:
        notes.append(f"replies to {reading.reply_to} in conversation {reading.conversation}")
    else:
        notes.append("opens a conversation")
    if reading.wants_reply >= 0.5:
        notes.append("wants a reply")
    notes += [
        purpose.replace("_", " ")
        for purpose in _likely_purposes(reading)
        if purpose != "wants_reply"
    ]
    if not reading.is_trusted:
        notes.append("guesses are not acted on in this language")
    heading = f"-- {printable(message.space.channel)}\n" if is_new_channel else ""
    who = f"[{message.id}] {message.author.name} -> {to} ({', '.join(notes)})"
    return f"{heading}{printable(who)}\n      {printable(message.content.full_text)}"
