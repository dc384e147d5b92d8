"""Turning the Markdown of MkDocs, Docusaurus, MDX, GitBook, MyST and Notion into plain Markdown.

A note or a warning becomes a paragraph with a bold label. Tabs are kept, between the marks of
`core.passages`, so that an answer can show the one that suits the asker.
"""

import re
from collections.abc import Iterator, Sequence
from textwrap import dedent

from core.passages import END_OF_TABS, tab_mark
from core.text.markup import outside_code

_DEEPEST = 8
_FENCE = re.compile(r"([ \t>]*)(`{3,}|~{3,}) *(\{?[\w+#.-]*\}?)([^`]*)")
_INDENTED = re.compile(r'( *)(?:(?:!!!|\?\?\?\+?) *([\w-]+)[\w -]*|===[!+]?) *(?:"(.*)")? *')
_COLONS = re.compile(r"\s*(?::{3,}|/{3}) *(?:\{?([\w-]+)\}?[ |]*\[?(.*?)\]?)? *")
_HINT = re.compile(r"""\s*(?:\{% *hint +style=["'](\w+)["'].*%\}|> *\[!(\w+)\][+-]?.*)""")
_TAB = re.compile(r"\s*(?:\{% *tab |<(?:TabItem|Tab) )")
_TAB_LABEL = re.compile(r"""(label|title|value)=\{?["']([^"']*)""")
_TABS_END = re.compile(r"\s*(?:\{% *endtabs *%\}|</Tabs>)\s*")
_EMBED = re.compile(r"""\{% *embed +url=["']<?([^"'<>]+)[^%]*%\}""")
_UNSEEN_LINE = re.compile(
    r"""\s*(?:import .* from ["'].*|import ["'].*|export (?:const|default) .*|-+8<-+.*|\[TOC\]"""
    r"|\([\w-]+\)=|\*\[[^\]]+\]:.*)\s*"
)
_TAGS = (
    "mark|span|u|font|small|center|figure|figcaption|iframe|video|source|picture|aside|section|abbr"
)
_UNSEEN = re.compile(
    rf"</?(?:{_TAGS})\b[^<>]{{0,600}}>|\{{%[^{{}}]{{0,600}}%\}}|\{{/\*.{{0,600}}?\*/\}}"
    r"|<[A-Z][a-z]\w*(?:\s[^<>]{0,600})?/>|^ *</?[A-Z][a-z]\w*(?:\s[^<>]{0,600})?> *$"
    r"|\{(?:: *| *\.)[\w.#-][^{}]{0,100}\}|:(?:material|fontawesome|octicons|simple)-[\w-]+:"
    r"|\{[a-z:]{2,20}\}$",
    re.MULTILINE,
)
_ROLE = re.compile(r"\{(?:ref|doc|term)\}`([^`<]+?) *(?:<[^`]*>)?`")
_STYLES = {"b": "**", "strong": "**", "i": "*", "em": "*", "kbd": "`", "code": "`", "br": " "}
_STYLE = re.compile(rf"</?({'|'.join(_STYLES)}) ?/?>")
_DEFINITION = re.compile(r"^ *\[([^\[\]^\n]{1,200})\]:\s+<?([^\s<>]+)>?(?: +[\"'(].*)?$", re.M)
_REFERENCE = re.compile(r"\[([^\[\]\n]{1,200})\](?:\[([^\[\]\n]{0,200})\]|(?![(:\[]))")
_NOT_NOTES = {"tab-set", "grid", "card", "code-group", "div", "toctree", "figure", "image"}
_MYST_CODE = {"{code}", "{code-block}", "{code-cell}", "{sourcecode}"}


def plain_markdown(text: str) -> str:
    targets = {name.casefold(): url for name, url in _DEFINITION.findall(text)}
    parts, prose = [], list[str]()
    for line, is_code in [*_converted(text.split("\n"), 0), ("", True)]:
        if is_code:
            parts += [_inline("\n".join(prose), targets)] * bool(prose) + [line]
        prose = [] if is_code else prose
        prose += [] if is_code else [line]
    return "\n".join(parts[:-1])


def _converted(lines: Sequence[str], depth: int) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is code."""
    place = 0
    while place < len(lines):
        line, place = lines[place], place + 1
        may_nest = depth < _DEEPEST and len(line) < 500
        if fence := _FENCE.fullmatch(line):
            end = _closing(lines, place, fence[2])
            yield from _fenced(fence, lines[place:end], depth)
            place = end + 1
        elif may_nest and (block := _INDENTED.fullmatch(line)) and (block[2] or block[3]):
            end = _end_of_indent(lines, place, len(block[1]))
            body = _converted(dedent("\n".join(lines[place:end])).split("\n"), depth + 1)
            opening = _label(block[2], block[3]) if block[2] else tab_mark(block[3])
            is_last = not (block[2] or "".join(lines[end : end + 1]).lstrip().startswith("==="))
            for own, is_code in [(opening, False), ("", False), *body, *_tabs_end(is_last)]:
                yield (block[1] + own if own else ""), is_code
            place = end
        else:
            yield from ((each, False) for each in (_prose_line(line) if may_nest else [line]))


def _prose_line(line: str) -> list[str]:
    if colons := _COLONS.fullmatch(line):
        kind = colons[1] or "div"
        is_tab = kind in ("tab", "tab-item")
        return ["", tab_mark(colons[2]) if is_tab else _label(kind, colons[2]), ""]
    if hint := _HINT.fullmatch(line):
        return ["", _label(hint[1] or hint[2], ""), ""]
    if _TAB.match(line):
        labels = dict(_TAB_LABEL.findall(line))
        label = labels.get("label") or labels.get("title") or labels.get("value", "")
        return ["", tab_mark(label), "", line.partition(">")[2].strip()]
    if _TABS_END.fullmatch(line):
        return ["", END_OF_TABS, ""]
    return [] if _UNSEEN_LINE.fullmatch(line) else [line.replace("</TabItem>", "")]


def _fenced(fence: re.Match[str], body: Sequence[str], depth: int) -> Iterator[tuple[str, bool]]:
    indent, marks, language, more = fence.groups()
    is_directive = language.startswith("{") and language.endswith("}")
    if is_directive:
        body = [line for line in body if not re.match(r"\s*:[\w-]+:", line)]
    if language in _MYST_CODE:
        language = more.strip()
    elif (is_directive or language == "mdx-code-block") and depth < _DEEPEST:
        if language != "{toctree}":
            yield from (
                (line, False) for line in (_label(language.strip("{}"), more) * is_directive, "")
            )
            yield from _converted(body, depth + 1)
        return
    if title := re.search(r"""title=["']([^"'`]+)""", more):
        yield from ((line, False) for line in (f"{indent}`{title[1]}`:", ""))
    code = (re.sub(r"\s*(?:#|//) \(\d+\)!$", "", line) for line in body)
    yield from (
        (line, True) for line in (f"{indent}{marks}{language.strip('{.')}", *code, indent + marks)
    )


def _closing(lines: Sequence[str], start: int, marks: str) -> int:
    for place in range(start, len(lines)):
        bare = lines[place].strip(" \t>")
        if bare.startswith(marks) and not bare.strip(marks[0]):
            return place
    return len(lines)


def _end_of_indent(lines: Sequence[str], start: int, indent: int) -> int:
    deeper = (" " * (indent + 2), " " * indent + "\t")
    ends = (
        n for n in range(start, len(lines)) if lines[n].strip() and not lines[n].startswith(deeper)
    )
    return next(ends, len(lines))


def _label(kind: str, title: str | None) -> str:
    if kind in _NOT_NOTES:
        return ""
    title = (title or "").strip().replace("**", "")
    has_title = title and title.lower() != kind.lower()
    return f"**{kind.capitalize()}: {title}**" if has_title else f"**{kind.capitalize()}:**"


def _tabs_end(is_last: bool) -> list[tuple[str, bool]]:
    return [("", False), *[(END_OF_TABS, False), ("", False)] * is_last]


def _inline(prose: str, targets: dict[str, str]) -> str:
    def linked(link: re.Match[str]) -> str:
        target = targets.get((link[2] or link[1]).casefold())
        return f"[{link[1]}]({target})" if target else link[0]

    def shown(part: str) -> str:
        return _STYLE.sub(lambda tag: _STYLES[tag[1]], _UNSEEN.sub("", _EMBED.sub(r"\1", part)))

    prose = _ROLE.sub(r"\1", _DEFINITION.sub("", prose))
    return outside_code(_REFERENCE.sub(linked, prose) if targets else prose, shown)
