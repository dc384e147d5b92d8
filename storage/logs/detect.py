"""Choosing a reader by a file's first lines."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from core.conversation.events import MessageEvent
from storage.logs import irc, transcript
from storage.logs.lines import NotALogError, read_lines

_LINES_TO_SNIFF = 50


def read_log(path: Path) -> Iterator[MessageEvent]:
    """Stream the events of a transcript or an IRC log, in the file's order."""
    lines = read_lines(path)
    head = list(islice(lines, _LINES_TO_SNIFF))
    if not head:
        return
    if head[0][1].startswith("{"):
        yield from transcript.read(path, chain(head, lines))
    elif any(irc.recognises(text) for _, text in head):
        yield from irc.read(path, chain(head, lines))
    else:
        raise NotALogError(
            f"{path} is not a chat log that Chimein reads; give a transcript (one JSON object "
            "a line) or an IRC log with lines like '[12:30] <nick> text'."
        )
