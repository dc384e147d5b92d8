"""Members' words inside the bot's own messages, where they must stay inert."""

import unicodedata


def excerpt(text: str, longest: int = 120) -> str:
    """One line, set as code: no platform makes a link, a mention or a heading of that."""
    return f"`{shortened(text.replace('`', chr(39)), longest) or '(no text)'}`"


def shortened(text: str, longest: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= longest else line[: longest - 1].rstrip() + "…"


def plain_name(name: str) -> str:
    """Letters, digits, spaces, hyphens and apostrophes. A name could be a link, or hold markup."""
    kept = "".join(c if is_of_a_word(c) or c in "-'’" else " " for c in name[:200])
    return " ".join(kept.split())[:40] or "a member"


def is_of_a_word(character: str) -> bool:
    """In many scripts a vowel is a mark on a letter, which `\\w` does not match."""
    return unicodedata.category(character)[0] in "LMN"
