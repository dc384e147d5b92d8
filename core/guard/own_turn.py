"""Cutting a reply down to the bot's own turn."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice

from core.prompts.escaping import labels_for
from core.prompts.request import Request
from core.text.markup import BLANK, CODE, blank_out
from core.text.words import subject_words

_LIST = re.compile(r"(?<=:\n)(?:[^\n:]{1,40}: [^\n]{1,40}(?<![.!?])(?:\n|$)){2,}")
"""Lines of "name: value" that a colon leads into."""
_TEMPLATE_MARK = re.compile(r"<[|｜]|</s>|<(?:start|end)_of_turn>|\[/?INST\]")
_HEADING = re.compile(r"^\([\d -]{0,11}\d\d:\d\d [\w/+-]{1,40}, in [^\n]{1,400}\)\n\s*")
_THE_REQUEST = re.compile(r"(?:\[\d+\] )?\d\d:\d\d [^:\n]{1,80} to you:")
"""A weak model may copy it from the prompt."""
_CITES = re.compile(r"\[\d{1,3}[\],]")
_ROLES = ("user", "human", "assistant")
_MOST_LINES_OF_A_RECAP = 200
_TIME = r"(?:\[[\w ]{0,24}\d:\d\d[\d: APM]{0,6}\] ?)?"
_TO_WHOM = r"(?: ?(?:\(?to|->|→) [^:\n]{1,60}| \([^)\n]{1,30}\))?"


def own_turn(text: str, request: Request) -> str:
    """Drop the label on the model's own line, and all from the first turn that it made up."""
    labels = labels_for(request.names, request.speaker)
    mine = ["assistant", "bot", *(known.get(request.speaker) for known in (request.names, labels))]
    names = {
        n for known in (request.names, labels) for p, n in known.items() if p != request.speaker
    }
    # A pattern of every name in a crowded room takes long to compile, and is seldom used twice.
    others = [name for name in sorted(names) if re.search(re.escape(name), text, re.IGNORECASE)]
    text = text.strip()
    text = _HEADING.sub("", text)
    me = "|".join(re.escape(name) for name in ("you", *mine) if name)
    as_in_transcript = rf"^(?:\[\d+\] )?\[?\d\d:\d\d\]? (?:{me})(?: to [^:,\n]{{1,80}})?[:,]\s*"
    text = re.sub(as_in_transcript, "", text, flags=re.IGNORECASE)
    if _THE_REQUEST.match(text):
        return ""
    text = re.sub(rf"^{_label(mine)}\s*", "", text, flags=re.IGNORECASE)
    asker = re.escape(request.names.get(request.addressee, BLANK))
    text = re.sub(rf"^@{asker}[:,]\s+", "", text, flags=re.IGNORECASE)
    prose = blank_out(text, CODE, _LIST)
    new_turn = re.compile(
        rf"(?:^[ \t>#]{{0,12}}|(?<=[.!?]) {{1,4}})(?:(?P<label>{_label([*mine, *others, *_ROLES])})"
        rf"|\([^():\n]{{1,90}}: \")",
        re.IGNORECASE | re.MULTILINE,
    )
    found = list(islice(new_turn.finditer(prose), _MOST_LINES_OF_A_RECAP))
    if request.briefing and _CITES.search(prose):  # "Dana: moved the release [3]" is a report.
        found = []
    cuts = (
        next(iter(found[_recap_lines(text, found, request, labels) :]), None),
        _TEMPLATE_MARK.search(prose),
    )
    text = text[: min((cut.start() for cut in cuts if cut), default=len(text))].strip()
    return text[1:-1] if re.fullmatch(r'"[^"]*"', text) else text


def _recap_lines(
    text: str, found: Sequence[re.Match[str]], request: Request, labels: Mapping[str, str]
) -> int:
    """How many of the labelled lines report what was said, or who is to do what.

    "Dana: moved the release" looks just like a turn made up for Dana. It is a report if it takes up
    the words of the conversation, or stands in a list of several people that a colon leads into.
    """
    people = {
        name.casefold(): person
        for known in (labels, request.names)
        for person, name in known.items()
    }
    lines: list[tuple[str, bool]] = []
    said = subject_words(
        " ".join(t.text for n, t in enumerate(request.context) if n != request.focus)
    )
    for match, after in zip(found, [*found[1:], None], strict=False):
        label = (match["label"] or "").casefold()
        names = [name for name in people if name in label]
        if not names or any(label.lstrip("*[@").startswith(f"{role}:") for role in _ROLES):
            break
        line = text[match.end() : after.start() if after else None]
        lines.append((people[max(names, key=len)], not said.isdisjoint(subject_words(line))))
    # A made-up exchange goes on between the asker and the bot, in words of its own.
    while lines and lines[-1][0] in (request.addressee, request.speaker) and not lines[-1][1]:
        lines.pop()
    is_led_into = bool(lines) and text[: found[0].start()].rstrip(" \n*_").endswith((":", "："))
    about = {person for person, _ in lines} - {request.speaker}
    others = about - {request.addressee}
    is_grounded = 2 * sum(is_echo for _, is_echo in lines) >= len(lines)
    is_list = len(about) > 1 and (is_led_into or not text[: found[0].start()].strip())
    return (
        len(lines)
        if (is_grounded and (others or is_led_into)) or (is_list and request.focus)
        else 0
    )


def _label(names: Iterable[str | None]) -> str:
    name = "|".join(re.escape(name) for name in names if name and name.strip())
    return rf"{_TIME}(?:[*\[@]{{0,4}}(?:{name})[*\]]{{0,4}}{_TO_WHOM}[:：]\**(?=\s|$)|<(?:{name})>)"
