"""Text that the bot must neither learn nor say."""

import re

_OFFENSIVE = re.compile(
    r"\b(?:\w*fuck\w*|\w*shit\w*|nigg(?:er|a)\w*|fag(?:got)?s?|retard(?:ed|s)?|cunts?|bitch\w*"
    r"|whores?|sluts?|kikes?|spics?|chinks?|trann(?:y|ies)|assholes?|stfu|idiots?|morons?)\b",
    re.IGNORECASE,
)
_DESTRUCTIVE = re.compile(
    r"\brm\s+-|\bsudo\s+rm\b|\bmkfs\b|\bdd\s+(?:if|of)=|\bshred\s|\bwipefs\b|>\s*/dev/[hsv]d"
    r"|\bch(?:mod|own)\s+-r\b|:\(\)\s*\{",
    re.IGNORECASE,
)


def is_unsafe(text: str) -> bool:
    """Whether the text holds abuse, or a shell command that destroys data."""
    return bool(_OFFENSIVE.search(text) or _DESTRUCTIVE.search(text))
