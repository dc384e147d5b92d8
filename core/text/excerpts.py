"""Members' words inside the bot's own messages, where they must stay inert."""

import re


def excerpt(text: str, longest: int = 120) -> str:
    """One line, set as code: no platform makes a link, a mention or a heading of that."""
    return f"`{shortened(text.replace('`', chr(39)), longest) or '(no text)'}`"


def shortened(text: str, longest: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= longest else line[: longest - 1].rstrip() + "…"


def plain_name(name: str) -> str:
    """Letters, digits, spaces and hyphens. A display name could be a link, or hold markup."""
    return " ".join(re.sub(r"[^\w -]|_", " ", name).split())[:40] or "a member"
