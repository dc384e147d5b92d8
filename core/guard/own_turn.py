"""Cutting a reply down to the bot's own turn."""

import re
from collections.abc import Iterable

from core.prompts.escaping import labels_for
from core.prompts.request import Request
from core.text.markup import BLANK, CODE

_THINKING = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)|\A.*?(?<!`)</think>", re.DOTALL)
_LIST = re.compile(r"(?<=:\n)(?:[^\n:]{1,40}: [^\n]{1,40}(?<![.!?])(?:\n|$)){2,}")
"""Lines of "name: value" that a colon leads into."""
_TEMPLATE_MARK = re.compile(r"<[|｜]|</s>|<(?:start|end)_of_turn>|\[/?INST\]")
_TIME = r"(?:\[[\d: APM]{4,11}\] ?)?"
_TO_WHOM = r"(?: ?(?:\(?to|->|→) [^:\n]{1,60}| \([^)\n]{1,30}\))?"


def own_turn(text: str, request: Request) -> str:
    """Drop the model's thinking, the label on its own line, and all from another's label on."""
    labels = labels_for(request.names, request.speaker)
    mine = ["assistant", "bot", *(known.get(request.speaker) for known in (request.names, labels))]
    others = [
        n for known in (request.names, labels) for p, n in known.items() if p != request.speaker
    ]
    text = _THINKING.sub("", text).strip()
    text = re.sub(rf"^{_label(mine)}\s*", "", text, flags=re.IGNORECASE)
    asker = re.escape(request.names.get(request.addressee, BLANK))
    prose = text = re.sub(rf"^@{asker}[:,]\s+", "", text, flags=re.IGNORECASE)
    for spared in (CODE, _LIST):
        prose = spared.sub(lambda match: BLANK * len(match[0]), prose)
    new_turn = re.compile(
        rf"(?:^[ \t>#]*|(?<=[.!?]) +)(?:{_label([*mine, *others, 'user', 'human'])}"
        rf"|\([^():\n]{{1,90}}: \")",
        re.IGNORECASE | re.MULTILINE,
    )
    cuts = (new_turn.search(prose), _TEMPLATE_MARK.search(prose))
    text = text[: min((cut.start() for cut in cuts if cut), default=len(text))].strip()
    return text[1:-1] if re.fullmatch(r'"[^"]*"', text) else text


def _label(names: Iterable[str | None]) -> str:
    name = "|".join(re.escape(name) for name in names if name and name.strip())
    return rf"{_TIME}(?:[*\[@]*(?:{name})[*\]]*{_TO_WHOM}[:：]\**(?=\s|$)|<(?:{name})>)"
