"""Writing Markdown, as markdown-it parses it, in Slack's mrkdwn.

All text is escaped, so the only `<...>` tokens in the result are links to the web, and times.
"""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode as Node

# Chat is not a document: indented lines, "---" under a line, "<name>" and "\*" are meant as typed.
_PARSER = (
    MarkdownIt("commonmark", {"html": False})
    .enable(["table", "strikethrough"])
    .disable(["code", "lheading", "reference", "entity", "escape", "autolink"])
)
_MARKS = {"strong": "*", "em": "_", "s": "~"}
_WEB_ADDRESS = re.compile(r"https?://[^\s|<>]+")
_TIME = re.compile(r"&lt;t:(\d{1,10}):F&gt;")
_WIDEST_PADDING = 40


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def to_mrkdwn(markdown: str) -> str:
    return _blocks(Node(_PARSER.parse(markdown)).children, markdown.split("\n"))


def _blocks(nodes: Sequence[Node], lines: Sequence[str]) -> str:
    """Blocks are set apart by an empty line only where they were in `lines`, the source."""
    parts = [_block(node, lines) for node in nodes[:1]]
    for _, node in pairwise(nodes):
        above = "".join(lines[node.map[0] - 1 : node.map[0]]) if node.map else ""
        parts += ["\n" if above.strip(" \t>") else "\n\n", _block(node, lines)]
    return "".join(parts)


def _block(node: Node, lines: Sequence[str]) -> str:
    match node.type:
        case "fence":
            # Slack would show a language's name as code. Anything longer was code on that line.
            first = f"{node.info.strip()}\n" if " " in node.info.strip() else ""
            return f"```\n{escape(first + node.content).rstrip()}\n```"
        case "heading":
            return f"*{_inline(node.children, inside='strong')}*"
        case "blockquote":
            return "\n".join(f"&gt; {line}" for line in _blocks(node.children, lines).split("\n"))
        case "bullet_list" | "ordered_list":
            return _blocks(node.children, lines)
        case "list_item":
            mark = f"{node.info}{node.markup}" if node.info else "•"
            indent = "    " * (node.level // 2)
            return f"{indent}{mark} {_blocks(node.children, lines)}"
        case "table":
            return _table(node)
        case "hr":
            return "---"
    return _inline(node.children)


def _inline(nodes: Sequence[Node], inside: str = "") -> str:
    return "".join(_span(node, inside) for node in nodes)


def _span(node: Node, inside: str) -> str:
    if node.type in _MARKS:
        # "__init__" is a name far more often than it is bold.
        mark = "__" if node.markup == "__" else "" if node.type == inside else _MARKS[node.type]
        return f"{mark}{_inline(node.children, inside)}{mark}"
    if node.type == "code_inline":
        return f"{node.markup}{escape(node.content)}{node.markup}"
    if node.type in ("link", "image"):
        label, url = escape(_plain(node)), str(node.attrs.get("href") or node.attrs.get("src", ""))
        is_web = _WEB_ADDRESS.fullmatch(url)
        return f"<{escape(url)}|{label or escape(url)}>" if is_web else f"[{label}]({escape(url)})"
    if node.type.endswith("break"):
        return "\n"
    return _inline(node.children, inside) if node.children else _with_times(escape(node.content))


def _with_times(text: str) -> str:
    def date(stamp: re.Match[str]) -> str:
        plain = f"{datetime.fromtimestamp(int(stamp[1]), UTC):%Y-%m-%d %H:%M} UTC"
        return f"<!date^{stamp[1]}^{{date_long}} {{time}}|{plain}>"

    return _TIME.sub(date, text)


def _plain(node: Node) -> str:
    if node.children:
        return "".join(map(_plain, node.children))
    return " " if node.type.endswith("break") else node.content


def _table(node: Node) -> str:
    """Slack has no tables. In a code block the columns at least line up."""
    rows = [
        [_cell(cell) for cell in row.children] for part in node.children for row in part.children
    ]
    widths = [min(max(map(len, column)), _WIDEST_PADDING) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lined_up = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    return "```\n" + escape("\n".join(lined_up)) + "\n```"


def _cell(cell: Node) -> str:
    links = (str(node.attrs["href"]) for node in cell.walk() if node.type == "link")
    return " ".join((_plain(cell), *links))
