"""Reading Slack's mrkdwn as Markdown, and splitting Markdown for Slack."""

import re
from collections.abc import Mapping

from core.formats.mrkdwn_writer import escape, to_mrkdwn
from core.text.markup import mention_text, outside_code, own_words
from core.text.splitting import SMALLEST_LIMIT, split_message

__all__ = [
    "escape",
    "split_for_slack",
    "tagged_ids",
    "to_markdown",
    "to_mrkdwn",
    "unlabelled_channel_ids",
    "user_ids",
]

_TOKEN = re.compile(r"<(?P<target>[^<>|]+)(?:\|(?P<label>[^<>]*))?>")
_USER = re.compile(r"<@([A-Z0-9]+)(?:\|[^<>]*)?>")
_BARE_CHANNEL = re.compile(r"<#([A-Z0-9]+)\|?>")
_QUOTE_MARK = re.compile(r"^((?:&gt;){3}|&gt;) ?", re.MULTILINE)


def _between(mark: str) -> re.Pattern[str]:
    edge, char = re.escape(mark), re.escape(mark[0])
    return re.compile(rf"(?<![\w{char}/]){edge}(?!\s)([^{char}\n]+)(?<!\s){edge}(?![\w{char}])")


_ONE_STAR, _ONE_TILDE = map(_between, "*~")


def user_ids(text: str) -> list[str]:
    return list(dict.fromkeys(_USER.findall(text)))


def tagged_ids(text: str) -> list[str]:
    """The users mentioned outside code and quotes."""
    return user_ids(own_words(_QUOTE_MARK.sub(_quote_mark, text)))


def unlabelled_channel_ids(text: str) -> list[str]:
    return list(dict.fromkeys(_BARE_CHANNEL.findall(text)))


def to_markdown(text: str, names: Mapping[str, str]) -> str:
    """`names` are those of people and channels, by id.

    Tokens are read before unescaping, so a typed "<@U1>" stays text.
    """

    def prose(part: str) -> str:
        part = _ONE_TILDE.sub(r"~~\1~~", _ONE_STAR.sub(r"**\1**", part))
        return _TOKEN.sub(lambda token: _render(token, names), part)

    def code(part: str) -> str:  # Slack makes links of addresses even in code.
        return _TOKEN.sub(lambda token: token["label"] or _render(token, names), part)

    text = outside_code(_QUOTE_MARK.sub(_quote_mark, text), prose, code)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def split_for_slack(text: str, limit: int) -> list[str]:
    """Markdown parts that each stay within `limit` bytes once escaping has made them longer."""
    room = limit
    while True:
        parts = split_message(text, room)
        longest = max((len(to_mrkdwn(part).encode(errors="replace")) for part in parts), default=0)
        if longest <= limit or room == SMALLEST_LIMIT:
            return parts
        room = max(room * limit // longest, SMALLEST_LIMIT)


def _quote_mark(match: re.Match[str]) -> str:
    return ">" * match[1].count(";") + " "


def _render(token: re.Match[str], names: Mapping[str, str]) -> str:
    target, label = token["target"], token["label"]
    if target.startswith("@"):
        return mention_text(escape(names.get(target[1:], "someone")), token)
    if target.startswith("#"):
        return f"#{label or escape(names.get(target[1:], 'channel'))}"
    if target.startswith("!subteam^"):
        return f"@&amp;{(label or 'group').lstrip('@')}"
    if target.startswith("!"):
        return label or "" if target.startswith("!date^") else f"@{target[1:]}"
    if target.startswith(("mailto:", "tel:")):
        return label or target.partition(":")[2]
    return f"[{label}]({target})" if label and label not in target else target
