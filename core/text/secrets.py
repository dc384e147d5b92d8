"""Taking pasted secrets out of a message before anything else sees it."""

import re
from dataclasses import replace

from core.conversation.events import Content

REDACTED = "[secret]"

_WHOLE = re.compile(
    "|".join(
        (
            # A key that was pasted without its last line runs for as long as it looks like one.
            r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----(?:(?s:.){0,20000}?"
            r"-----END [A-Z0-9 ]{0,50}-----|(?:\s*+(?:[\w-]+: .*|[A-Za-z0-9+/=]{16,}))*)",
            r"\b(?:xox[a-z](?:\.xox[a-z])?|xapp)-[\w-]{10,}",
            r"(?<![\w-])[\w-]{23,28}\.[\w-]{6,7}\.[\w-]{27,}",  # Discord
            r"\b(?:gh[pousr]_|github_pat_|glpat-|hf_|npm_|pypi-|dop_v1_|dckr_pat_|whsec_)[\w-]{20,}",
            r"\bsk-(?=[\w-]{0,200}\d)[\w-]{20,}|\b[rs]k_(?:live|test)_\w{16,}|\bSG\.[\w-]{16,}\.[\w-]{16,}",
            r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b|\bAIza[\w-]{35}|\bya29\.[\w.-]{20,}",
            r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}",  # JSON web tokens
            r"\b\d{8,10}:AA[\w-]{33}|\bAGE-SECRET-KEY-\w{20,}",  # Telegram, age
        )
    )
)
_AFTER_A_LABEL = re.compile(
    "|".join(
        (
            r"(hooks\.slack\.com/\w+/|discord(?:app)?\.com/api/(?:v\d+/)?webhooks/)[\w/-]{20,}",
            r"(://[^\s:/@]{0,100}:)(?!\[secret\])[^\s/@]{1,200}(?=@)",
            r"(\b(?:Bearer|Authorization: \w+) )(?=[\w.~+/-]{0,200}\d)[\w.~+/=-]{16,}",
            r"((?:pass(?:word|wd|phrase)|secret|token|(?:api|access|private|secret|chimein)[_-]?key)"
            r"""["']?(?: ?[=:] ?| is )["']?)(?![$<{\[/~.]|\w+[.(\[]\w*[(\["'])"""
            r"""(?=[^\s"'`&,;]{0,200}\d)[^\s"'`&,;]{6,}""",
        )
    ),
    re.IGNORECASE,
)


def without_secrets(text: str) -> str:
    """It knows the usual formats and labels. A bare password looks like any other word."""
    text = _WHOLE.sub(REDACTED, text)
    return _AFTER_A_LABEL.sub(lambda match: match[match.lastindex or 0] + REDACTED, text)


def redacted(content: Content) -> Content:
    embeds = tuple(map(without_secrets, content.embeds))
    return replace(content, text=without_secrets(content.text), embeds=embeds)
