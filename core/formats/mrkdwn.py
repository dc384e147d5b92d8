"""Slack's mrkdwn to Markdown, and back."""

import re
from collections.abc import Mapping

from core.text.markup import mention_text, outside_code, own_words
from core.text.splitting import SMALLEST_LIMIT, split_message

_TOKEN = re.compile(r"<(?P<target>[^<>|]+)(?:\|(?P<label>[^<>]*))?>")
_USER = re.compile(r"<@([A-Z0-9]+)(?:\|[^<>]*)?>")
_QUOTE_MARK = re.compile(r"^((?:&gt;){3}|&gt;) ?", re.MULTILINE)
_MARKDOWN_LINK = re.compile(r"\[([^\[\]\n|]{1,200})\]\((https?://[^\s()|]{1,2000})\)")
_HEADING = re.compile(r"^#{1,6} +(\S.*)$", re.MULTILINE)
_BULLET = re.compile(r"^( *)[*-] ", re.MULTILINE)
_LANGUAGE = re.compile(r"^```[\w+#.-]{1,20}(?=\n)")


def _between(mark: str) -> re.Pattern[str]:
    edge, char = re.escape(mark), re.escape(mark[0])
    return re.compile(rf"(?<![\w{char}/]){edge}(?!\s)([^{char}\n]+)(?<!\s){edge}(?![\w{char}])")


_ONE_STAR, _TWO_STARS, _ONE_TILDE, _TWO_TILDES = map(_between, ("*", "**", "~", "~~"))


def user_ids(text: str) -> list[str]:
    return list(dict.fromkeys(_USER.findall(text)))


def tagged_ids(text: str) -> list[str]:
    """The users mentioned outside code and quotes."""
    return user_ids(own_words(_QUOTE_MARK.sub(_quote_mark, text)))


def to_markdown(text: str, names: Mapping[str, str]) -> str:
    """Tokens are read before unescaping, so a typed "<@U1>" stays text."""

    def prose(part: str) -> str:
        part = _ONE_TILDE.sub(r"~~\1~~", _ONE_STAR.sub(r"**\1**", part))
        return _TOKEN.sub(lambda token: _render(token, names), part)

    def code(part: str) -> str:  # Slack makes links of addresses even in code.
        return _TOKEN.sub(lambda token: token["label"] or _render(token, names), part)

    text = outside_code(_QUOTE_MARK.sub(_quote_mark, text), prose, code)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def to_mrkdwn(text: str) -> str:
    """Escaping comes first, so the only tokens in the result are links to the web."""

    def prose(part: str) -> str:
        part = _ONE_STAR.sub(r"_\1_", _BULLET.sub(r"\1• ", part))
        part = _HEADING.sub(r"*\1*", _TWO_STARS.sub(r"*\1*", part))
        return _MARKDOWN_LINK.sub(r"<\2|\1>", _TWO_TILDES.sub(r"~\1~", part))

    return outside_code(escape(text), prose, lambda part: _LANGUAGE.sub("```", part))


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def split_for_slack(text: str, limit: int) -> list[str]:
    """Markdown parts that each stay within `limit` once escaping has made them longer."""
    room = limit
    while True:
        parts = split_message(text, room)
        longest = max((len(to_mrkdwn(part)) for part in parts), default=0)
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
        return f"#{label or 'channel'}"
    if target.startswith("!subteam^"):
        return f"@&amp;{(label or 'group').lstrip('@')}"
    if target.startswith("!"):
        return label or "" if target.startswith("!date^") else f"@{target[1:]}"
    if target.startswith(("mailto:", "tel:")):
        return label or target.partition(":")[2]
    return f"[{label}]({target})" if label and label not in target else target
