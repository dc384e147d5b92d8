"""Finding the parts of chat Markdown that are not the author's own speech."""

import re
from collections.abc import Callable

LINK = re.compile(r"\b(?:(?:https?|ftp)://|www\.)[^\s<>]+", re.IGNORECASE)
CODE = re.compile(r"```.*?```|``[^`\n](?:[^`\n]|`(?!`))*+``|(?<!\\)`[^`\n]+`", re.DOTALL)

# ">>> " quotes the rest of the message. The space keeps faces such as ">.<" out.
_BLOCK_QUOTE = re.compile(r"^ {0,3}(?:>>> (?s:.*)|> .*)", re.MULTILINE)
# The lookarounds keep inch marks, as in 24", from opening or closing a quotation.
_QUOTATION = re.compile(r'(?<!\w)"(?!\s)[^"\n]{1,500}+(?<!\s)"(?!\w)|“[^“”\n]{1,500}+”')
_ANY_MARKUP = re.compile(r'[`>"“/]|[wW]\.')

BLANK = "\ufffc"


def own_words(text: str) -> str:
    """Blank out code, quotes and links, leaving every other character at its offset."""
    if not _ANY_MARKUP.search(text):
        return text
    return blank_out(text, CODE, _BLOCK_QUOTE, _QUOTATION, LINK)


def blank_out(text: str, *patterns: re.Pattern[str]) -> str:
    """Replace what each pattern matches with as many blanks, so that offsets stay the same."""
    for pattern in patterns:
        text = pattern.sub(lambda match: BLANK * len(match[0]), text)
    return text


def outside_code(
    text: str, prose: Callable[[str], str], code: Callable[[str], str] = lambda text: text
) -> str:
    """Rewrite the prose with one function, and the code, backticks included, with another."""
    parts, position = [], 0
    for match in CODE.finditer(text):
        parts += [prose(text[position : match.start()]), code(match[0])]
        position = match.end()
    return "".join([*parts, prose(text[position:])])


def mention_text(name: str, token: re.Match[str]) -> str:
    """`@name` in place of a platform's token, kept apart from any word that touched the token."""
    before, after = (
        token.string[token.start() - 1 : token.start()],
        token.string[token.end() : token.end() + 1],
    )
    return f"{' ' * before.isalnum()}@{name}{' ' * after.isalnum()}"


def without_markup(text: str) -> str:
    """Markdown as one line of plain words, for a model or an index to read."""
    text = re.sub(r"\[([^\[\]\n]*)\]\([^)\s\[]*+\)", r"\1", re.sub(r"```\w*", "", text))
    return " ".join(re.sub(r"`|\*\*|(?<!\w)\*(?=\w)|(?<=\w)\*(?!\w)", "", text).split())
