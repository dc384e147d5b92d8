"""Markdown."""

import re
from collections import Counter
from itertools import pairwise

from markdown_it import MarkdownIt

from core.passages import Section
from core.text.markup import CODE, outside_code, without_markup
from storage.documents.headings import Heading, nested
from storage.documents.markdown_facts import with_facts_as_shown, with_steps_counted
from storage.documents.shortcodes import without_shortcodes
from storage.documents.site_markup import plain_markdown

_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)\n(.*?)\n\1[ \t]*\n", re.DOTALL)
_TITLE = re.compile(r"""^title\s*[:=]\s*["']?(.+?)["']?\s*$""", re.MULTILINE)
_OWN_ANCHOR = re.compile(r"\s*\{#([^}\s]+)\}$")
_COMMENT = re.compile(r"(?<!`)<!--.*?(?:-->|\Z)", re.DOTALL)
_UNSEEN = re.compile(r"!\[[^\[\]\n]*\]\([^)\n]*\)|</?(?:details|div|p|a|img)\b[^<>\n]*>")
_HTML_LINK = re.compile(r'<a [^<>]*href="(https?://[^"]+)"[^<>]*>([^<>]*)</a>')
_SUMMARY = re.compile(r"^[ \t]*(?:<details[^<>]*>\s*)?<summary>\s*(.*?)\s*</summary>", re.MULTILINE)
_BOLD_QUESTION = re.compile(
    r"^(?:\*\*|Q[:.] )(?:Q[:.]\** ?)?([^\n]{5,200}\?)\**[ \t]*$", re.MULTILINE
)
_LOCAL_LINK = re.compile(
    r"\[((?:[^\[\]`]|`[^`\n]{0,200}`){0,300})\]\((?!https?://|mailto:)(?:[^()\n]|\([^()\n]*\)){0,500}\)"
)
_CONTENTS = re.compile(
    r"(?P<lead>:\n\n?)?(?:^[ \t]*(?:[-*+]|\d+\.) \[[^\n]*\]\([^):\n]*\)[ \t]*\n)+", re.MULTILINE
)
"""A list of links to the manual's own pages. It stays only where a sentence leads up to it."""


def sections(text: str) -> list[Section]:
    title = ""
    if front := _FRONT_MATTER.match(text):
        title, text = next(iter(_TITLE.findall(front[2])), ""), text[front.end() :]
    text = _outside_blocks(plain_markdown(with_facts_as_shown(without_shortcodes(text))))
    tokens = MarkdownIt().parse(text)
    lines = with_steps_counted(text.split("\n"), tokens)
    found: list[tuple[Heading, str]] = []
    heading: Heading = (1, title, "")
    start, seen = 0, Counter[str]()
    for token, inline in pairwise(tokens):
        if token.type == "heading_open" and token.level == 0 and token.map:
            found.append((heading, "\n".join(lines[start : token.map[0]])))
            heading, start = _heading(int(token.tag[1]), inline.content, seen), token.map[1]
    found.append((heading, "\n".join(lines[start:])))
    return list(nested(found))


def _outside_blocks(text: str) -> str:
    lines, parts, start = re.split(r"(?<=\n)", text), [], 0
    for token in MarkdownIt().parse(text):
        if token.type in ("fence", "code_block") and token.map:
            first, end = token.map
            parts += [_as_shown("".join(lines[start:first])), *lines[first:end]]
            start = end
    return "".join([*parts, _as_shown("".join(lines[start:]))])


def _as_shown(prose: str) -> str:
    """FAQs often set their questions in bold, or as folds. Those count as headings."""
    prose = _CONTENTS.sub(lambda links: links[0] * bool(links["lead"]), _COMMENT.sub("", prose))
    prose = _SUMMARY.sub(r"\n###### \1\n", prose)
    prose = outside_code(
        _BOLD_QUESTION.sub(r"###### \1", prose),
        lambda part: _UNSEEN.sub("", _HTML_LINK.sub(r"[\2](\1)", part)),
    )
    # A link's label may hold code, but what looks like a link within code is none.
    masked = CODE.sub(lambda code: "`" + "x" * (len(code[0]) - 2) + "`", prose)
    parts, start = [], 0
    for link in _LOCAL_LINK.finditer(masked):
        parts += [prose[start : link.start()], prose[link.start(1) : link.end(1)]]
        start = link.end()
    return "".join([*parts, prose[start:]])


def _heading(level: int, source: str, seen: Counter[str]) -> Heading:
    """The anchor is the one that GitHub and most site builders would make."""
    own = _OWN_ANCHOR.search(source)
    title = without_markup(re.sub(r"</?\w+>", "", _OWN_ANCHOR.sub("", source)))
    slug = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
    anchor = f"{slug}-{seen[slug]}" if seen[slug] else slug
    seen[slug] += 1
    return level, title, own[1] if own else anchor
